"""Improper integrals: their rules, and the tables that those use."""
