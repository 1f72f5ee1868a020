"""Restaurants and drivers from a spreadsheet: every row is checked, and then the good ones are put."""
