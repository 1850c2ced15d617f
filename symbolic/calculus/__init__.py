"""Integrals, limits, matrix exponentials and flows in closed form."""
