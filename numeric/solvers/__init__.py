"""Differential equations, integrals and limits of jets."""
