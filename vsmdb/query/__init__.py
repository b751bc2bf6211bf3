"""Answers from weights and vectors."""
