"""Certified values of flows, by Taylor series in ball arithmetic. Witnesses rest on them, and no proof does."""
