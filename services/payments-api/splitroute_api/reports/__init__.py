"""Reports on the books, as pages and as files, and the closing of periods."""
