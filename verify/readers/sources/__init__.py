"""A document's source, LaTeX or Markdown, to its prose and its displays. TeX is never run."""
