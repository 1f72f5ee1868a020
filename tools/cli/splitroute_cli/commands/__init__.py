"""The subcommands. Each module lists its own in `COMMANDS`, and imports late so that `--help` is quick."""
