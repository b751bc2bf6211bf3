"""Weights to dense vectors: the truncated SVD, subwords, and folding in keys after a fit."""
