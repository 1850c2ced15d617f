"""Truncated Taylor series, and arithmetic on them."""
