"""The console: pages for support, finance and operations, over payments-api."""
