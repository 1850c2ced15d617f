"""Checking a whole suite, in worker processes."""
