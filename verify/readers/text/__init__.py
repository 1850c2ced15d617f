"""The claim language: grammar, names, shapes and words."""
