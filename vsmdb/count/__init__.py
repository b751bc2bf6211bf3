"""Tokens to counts: a file for each kind of space."""
