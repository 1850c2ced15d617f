"""Measurements of the verdicts: claims whose truth is known by construction, and mutants of Egregium's own formulas."""
