"""Rational points that satisfy the equalities of a domain exactly."""
