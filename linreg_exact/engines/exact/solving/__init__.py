"""From cross-products to a solution: in balls at any precision, and in rationals where balls cannot decide."""
