"""From a statement to its evidence and its verdict."""
