"""Rank tests and ridge regression, for many columns at once."""
