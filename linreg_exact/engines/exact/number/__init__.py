"""`Real`, a number that gives as many correct digits as are asked for, and the distributions on it."""
