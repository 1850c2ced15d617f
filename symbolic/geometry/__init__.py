"""Metrics, curvature and Lie algebras."""
