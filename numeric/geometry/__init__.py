"""Curvature of metrics, maps and flows, from jets."""
