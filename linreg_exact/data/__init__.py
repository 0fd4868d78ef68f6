"""Columns that hold their values exactly, and the files and frames that they come from."""
