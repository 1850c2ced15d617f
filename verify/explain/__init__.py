"""Hints and reproducers for refuted claims."""
