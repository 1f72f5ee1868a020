"""One module for each part of the console. Each has `add_to(site)`."""
