"""Reference values for other people: citations and the export."""
