"""Text and formulas as Markdown, MathML and LaTeX source, in which a user's text stays text."""
