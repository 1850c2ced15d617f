"""Algorithms as a paper prints them, for use from Python."""
