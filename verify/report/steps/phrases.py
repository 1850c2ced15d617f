"""What each rule of the kernel does, as a sentence with slots for its terms."""

PHRASES = {
    rule: phrase
    for rules, phrase in {
        "ring_identity": "[{vanished}Both sides work out to {value}|{vanished}Both sides work out to the same expression|Expanding shows that {identity}{others}|The difference vanishes, since both of its parts reduce to {common}{others}|The difference expands to zero for any values of {unknowns}|The difference expands to zero]",
        "equation elimination": "Substitute from [{equalities}|the known equalities][, which leaves {next}]",
        "ideal_membership": "The difference of the sides[ of {goal}] is a combination of [{equalities}|the known equalities]",
        "equal_parts": "Replace [{0} by {1}|some parts by terms that equal them]",
        "lemmas": "First show [{added}|a lemma]",
        "fundamental_theorem limits_of_primitive": "[Differentiating confirms the antiderivative {0}|An antiderivative is confirmed by differentiating][, so {goal}]",
        "standard_integral": "The table of standard integrals gives [{goal}|an integral]",
        "affine_change standard_change": "A change of variable gives [{goal}|an integral]",
        "linearity": "Integrating term by term gives [{goal}|an integral]",
        "subintervals parameter_cases": "Evaluate [{goal}|an integral]",
        "uniqueness": "The system[ {goal}][, with {start},] has [the unique solution {solution}|a unique solution in closed form], as differentiating confirms",
        "picard_lindelof": "By the Picard–Lindelöf theorem, the system[ {goal}] has a smooth flow, of which only that equation is used",
        "instance": "Show it with any smooth maps in place of the given ones",
        "generalisation": "Treat [{arguments}|some parts] as free[, which leaves {next}]",
        "cases branches": "Distinguish [the cases {added}|cases by a sign]",
        "orders": "Distinguish the orders of [{arguments}|the symbols], and let each stand for its excess over the one before",
        "change_of_variable": "Take [{0} as the new {1}|a new variable][, which leaves {next}]",
        "sum_of_products": "[Rewritten as {squares}, this|Rewritten, this] is a sum of squares, or of products whose signs are known",
        "signs": "[{contradiction}The known facts contradict each other|{goal} follows from the signs of the factors|This follows from the signs of the factors][ of {factored}][, by {means}][, given {hypotheses}]",
        "equal_powers": "Compare the powers of degree {1} of the sides[ of {goal}]",
        "exponential": "The exponential is increasing, so it is enough to show [{next}|this for the exponents]",
        "angle": "The cosine is 1 at only one angle in the range, which gives [{goal}|the equation]",
        "monotonicity": "By the mean value theorem, [{goal}|this] follows from the value at [{0} = {1}|one point] and the sign of the derivative",
        "enclosure": "Interval arithmetic on a subdivision of the domain shows [{goal}|this]",
        "asymptotic_expansion": "An asymptotic expansion gives [{goal}|a limit]",
        "standard_series": "The table of standard series gives [{goal}|a sum]",
        "telescoping": "The sum telescopes[: {goal}]",
        "full_rank": "Use the formulas for a matrix of full rank",
        "penrose_conditions": "Identify a pseudo-inverse by the Penrose conditions",
        "entries": "Write the sides in index notation for every size[, with {laws}]",
        "equal_indices": "Distinguish [{0} equal to {1} from the other cases|equal from different indices]",
        "whole_numbers": "No whole number lies between 0 and 1[, so distinguish {added}]",
        "summation": "[Summing {summand} over its indices gives {added}|A sum has the sign of its terms, so {added}]",
        "contraction": "Multiply a known equation by a term and sum over an index[: {added}]",
        "invertible_factor": "Cancel an invertible matrix[, which leaves {next}]",
        "definite_form": "A semidefinite matrix has no negative form[, so {added}]",
        "determinants": "By the product rule or Sylvester's identity, [{added}|relate the determinants]",
        "exponentials": "Use the laws of exponentials of matrices that commute",
        "induction": "Argue by induction on {0}[, from {1}]",
    }.items()
    for rule in rules.split()
}  # fmt: skip
"""A slot is an argument by its position, or a method of `_Slots` in lines.py. [a|b] is the first choice whose terms are short enough.

The other rules only pass a goal on, or settle a condition of existence.
"""

MEANS = {
    "discriminant": "a quadratic's discriminant",
    "real_roots": "locating a polynomial's roots",
    "larger_square": "comparing squares",
    "axiom": "a function's standard bounds",
}
"""The rules that find the sign of a factor where the facts do not state it."""
