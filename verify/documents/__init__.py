"""Checking the displayed mathematics of a document: each step is read in several ways, and judged by the kernel."""
