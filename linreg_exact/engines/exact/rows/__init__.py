"""Per-row results: any row as a `Real`, or every row as its nearest double."""
