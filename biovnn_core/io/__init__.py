"""A file to a table, and a table to a file. Nothing here knows any biology."""
