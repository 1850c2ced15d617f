"""Arrays of every size: the normal form of their entries, and the rules for it."""
