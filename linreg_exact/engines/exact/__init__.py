"""The exact engine: sums with no rounding, and numbers that yield as many correct digits as are asked for."""
