"""Reads a CSV or XLSX file, as people save them, into rows by column name."""
