"""R's number formats and printed tables."""
