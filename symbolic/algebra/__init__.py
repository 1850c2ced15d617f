"""Linear algebra on terms, and readable forms of them."""
