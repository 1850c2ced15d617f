"""A certificate's steps in a few lines: the kinds of argument that it uses, in the order in which it ends each."""

from __future__ import annotations

import json

_MOST = 6
# The rules that only pass a goal on, or that every proof ends with, are left to the count of steps.
PHRASES = {
    rule: phrase
    for rules, phrase in {
        "ring_identity": "Expand over a common denominator, and see that a difference is zero",
        "normal_form": "Bring an expression to a normal form",
        "elimination equation": "Solve an assumed equality for a symbol, and substitute",
        "ideal_membership": "Write a difference as a combination of the assumed equalities",
        "equal_parts equal_term known_zeros": "Replace a part by one that equals it",
        "fundamental_theorem": "Evaluate an integral by an antiderivative, which is checked by differentiating",
        "limits_of_primitive": "Evaluate an improper integral by the limits of an antiderivative",
        "standard_integral": "Take an integral from the table of standard ones",
        "affine_change standard_change": "Change the variable of an integral",
        "linearity": "Integrate term by term",
        "subintervals": "Split an integral's interval",
        "uniqueness": "Check that a formula solves the differential equation and its initial values, whose solution is unique",
        "picard_lindelof": "Use the flow that the Picard–Lindelöf theorem gives, with its differential equation",
        "instance": "Apply a statement about all smooth functions to the maps at hand",
        "generalisation": "Treat some parts as free symbols",
        "cases branches parameter_cases flat_or_not": "Distinguish cases by a sign",
        "orders": "Distinguish the orders in which the symbols can stand",
        "change_of_variable": "Change a variable",
        "sum_of_products": "Write an expression as a sum of products whose signs are known",
        "signs found_signs": "Read a sign off the signs of the factors",
        "descartes": "Apply Descartes' rule of signs",
        "real_roots": "Locate the real roots of a polynomial",
        "discriminant": "Take the sign of a quadratic from its discriminant",
        "larger_square equal_powers": "Compare powers of two expressions",
        "axiom exponential angle": "Use a standard bound on an elementary or special function",
        "monotonicity": "Bound an expression by its value at one point and the sign of its derivative",
        "enclosure": "Subdivide a box, and bound the expression on each part by interval arithmetic",
        "asymptotic_expansion": "Read a limit off an asymptotic expansion",
        "standard_series": "Take a sum from the table of standard series",
        "telescoping": "Sum a telescoping series",
        "full_rank": "Use the formulas for a matrix of full rank",
        "penrose_conditions": "Identify a pseudo-inverse by the Penrose conditions",
        "entries": "Argue for general entries, whatever the size",
        "equal_indices": "Distinguish equal from different indices",
        "whole_numbers": "Use that no whole number lies between 0 and 1",
        "summation": "Take the sign of a sum from those of its terms",
        "contraction": "Multiply a known equation by a term, and sum over an index",
        "invertible_factor": "Cancel an invertible matrix",
        "definite_form": "Use that a matrix is positive semidefinite or definite",
        "determinants": "Use the product rule or Sylvester's identity for determinants",
        "exponentials": "Use the laws of exponentials of matrices that commute",
        "induction": "Argue by induction on an integer",
    }.items()
    for rule in rules.split()
}


def outline(certificate: bytes) -> tuple[list[str], int]:
    """The lines, and the number of steps. If there are too many lines, those of the commonest rules are left out."""
    rules = [step["rule"] for step in json.loads(certificate).get("steps", ())]
    phrases = [PHRASES[rule] for rule in rules if rule in PHRASES]
    ordered = [*dict.fromkeys(reversed(phrases))][::-1]
    kept = sorted(ordered, key=phrases.count)[:_MOST]
    counts = {phrase: phrases.count(phrase) for phrase in ordered if phrase in kept}
    return [phrase + f" ({count} times)" * (count > 1) + "." for phrase, count in counts.items()], len(rules)
