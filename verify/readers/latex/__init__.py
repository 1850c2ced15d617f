"""LaTeX mathematics, by our own grammar: tokens, items, formulas, and their translation to the claim language."""
