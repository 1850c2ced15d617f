"""A step as a claim: its quantities, their shapes, and the operators on them."""
