"""A case, its quantities and their exact values; fixture files and the catalogue of them."""
