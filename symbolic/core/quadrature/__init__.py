"""Enclosures of integrals and infinite sums."""
