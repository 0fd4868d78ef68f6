"""Sums over the rows with no rounding. This is the only part of a fit that touches every row."""
