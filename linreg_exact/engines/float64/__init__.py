"""The float64 engine: doubles throughout, with compensated sums and products where digits would cancel."""
