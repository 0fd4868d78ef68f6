"""R's formula grammar, its terms, and the design matrix that they describe."""
