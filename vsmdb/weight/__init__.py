"""Counts to weights: the formulas in sql/weights, as views, as single rows and as a whole matrix."""
