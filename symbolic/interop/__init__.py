"""SymPy objects in and out."""
