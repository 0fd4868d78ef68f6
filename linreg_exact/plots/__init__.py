"""Figures of a fit. They need the `plot` extra."""
