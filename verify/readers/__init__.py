"""Reading and checking claim files."""
