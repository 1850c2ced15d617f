"""The guided search, which reads from the formulas of a claim where to look. `explorer.py` is its entry point."""
