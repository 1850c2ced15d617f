"""Slips in Egregium's formulas, kernel, conditions and language, each with the test that must notice it.

`python -m soundness.mutants --help`.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
_COPIED = ("symbolic", "numeric", "verify", "tests", "soundness", "docs")
_PYTEST = """
import pathlib, sys, egregium, hypothesis, pytest
if pathlib.Path(egregium.__file__).resolve().parent != pathlib.Path.cwd().resolve():
    sys.exit(9)
hypothesis.settings.register_profile("unshrunk", phases=["explicit", "generate"])
hypothesis.settings.load_profile("unshrunk")
sys.exit(pytest.main(["-q", "-x", "-p", "no:cacheprovider", *sys.argv[1:]]))
"""
_SECONDS, _OUT_OF_TIME = 90, 10
_OUTCOMES = {
    0: "SURVIVED",
    1: "killed",
    _OUT_OF_TIME: "NOT RUN: out of time",
    9: "NOT RUN: the copy is not what gets imported",
}


class Mutant(NamedTuple):
    name: str
    file: str
    old: str
    new: str
    test: str


def _word(word: str) -> str:
    return f"tests/verify/test_words.py::test_a_true_and_a_false_claim[{word}]"


def _in(file: str, *rows: tuple[str, str, str, str]) -> list[Mutant]:
    return [Mutant(name, file, old, new, test) for name, old, new, test in rows]


_TEXTBOOK = "tests/symbolic/test_laws.py::test_the_textbook_agrees"
_AGREE = "tests/verify/test_words.py::test_the_routes_agree_on_generated_metrics"
_DENSE = "tests/verify/test_soundness.py::test_the_routes_agree_where_nothing_is_symmetric"
_ZERO = "tests/symbolic/test_zero.py::test_an_identity_and_its_neighbour"
_UNSOUND = "tests/symbolic/test_zero.py::test_the_prover_alone_proves_nothing_false"
_BALLS = "tests/symbolic/test_zero.py::test_a_wide_ball_holds_every_value"
_SEARCH = "tests/verify/test_search.py::test_the_witness_is_where_the_claim_fails"
_LIES = "tests/verify/test_liars.py::test_a_tactic_that_lies_proves_nothing_false[coverage.Coverage.__call__]"
_EQUALITIES = "tests/verify/test_equalities.py::test_the_rules_check_their_hypotheses"
_RULE = "tests/symbolic/test_premises.py::test_a_rule_proves_nothing_false"
_SIGNS = "tests/symbolic/test_premises.py::test_the_rules_for_signs_prove_nothing_false"
_COVERS = "tests/symbolic/test_premises.py::test_a_comparison_covers_the_whole_domain"
_ALONE = "tests/verify/test_verdicts.py::test_the_prover_alone_proves_no_false_claim"
_EXISTS = "tests/verify/test_existence.py::test_a_word_keeps_its_conditions"
_CONTINUOUS = "tests/verify/test_existence.py::test_a_term_has_the_conditions_of_its_operations"
_TYPED = "tests/verify/test_language.py::test_as_people_type_it"
_REFUSED = "tests/verify/test_language.py::test_a_mistake_is_named_with_its_line"

_FORMULAS = [
    *_in("symbolic/geometry/curvature.py",
        ("Christoffel: a sign", "(_MINUS_HALF, c)", "(_HALF, c)", _TEXTBOOK),
        ("Christoffel: a lost ½", "[(_HALF, b)] if a is c", "[(1, b)] if a is c", _TEXTBOOK),
        ("Riemann: an index", "first[p][b][m], self.christoffel(p, a, k)", "first[p][b][m], self.christoffel(p, b, k)",
            _TEXTBOOK),
        ("Riemann: the sign", "((1, i, j), (-1, j, i))", "((-1, i, j), (1, j, i))", _TEXTBOOK),
        ("Ricci: the other trace", "signed_riemann(p, p, i, j)", "signed_riemann(p, i, p, j)", _TEXTBOOK),
        ("Scalar: a lost 2", "1 if i == j else 2", "1", _TEXTBOOK),
    ),
    *_in("symbolic/algebra/minors.py", ("Inverse: a cofactor's sign", "(-1) ** (p + q)", "1", _TEXTBOOK)),
    *_in("symbolic/geometry/tensors.py",
        ("Einstein: a lost ½", "(HALF * self.scalar.item())", "self.scalar.item()", _word("einstein")),
        ("Weyl: the dimension", "(2 * n - 2)", "(2 * n)", _DENSE),
        ("Lie derivative: a transpose", "matmul(g, gradient(f, coords))", "matmul(g, gradient(f, coords).T)", _DENSE),
        ("Lie derivative: a sign", "coords) + einsum(\"ijk,k->ij\"", "coords) - einsum(\"ijk,k->ij\"", _DENSE),
        ("Covariant derivative: a sign", "else result - change", "else result + change", _DENSE),
    ),
    *_in("symbolic/core/derivatives.py",
        ("Chain rule: a lost inner derivative", "derivative(args[0]) * inner[0]", "derivative(args[0])", _DENSE),
        ("Power rule: a lost exponent", "* item.exponent * inner[0]", "* inner[0]", _DENSE),
    ),
    *_in("symbolic/algebra/differential.py", ("Quotient rule: a sign", "(-n, Ratio(", "(n, Ratio(",
        "tests/symbolic/test_geometry.py::test_each_named_metric_has_its_known_curvature")),
    *_in("symbolic/tactics/solving/equations.py",
        ("Flow: a sign", "room ** (1 / (1 - n))", "room ** (1 / (n - 1))",
            "tests/verify/test_verdicts.py::test_proved"),
    ),
    *_in("symbolic/calculus/flows.py",
        ("Product integral: the order", 'if later == "right":', 'if later == "neither":',
            "tests/symbolic/test_api.py::test_a_product_integral_keeps_its_order"),
    ),
    *_in("symbolic/geometry/homogeneous.py",
        ("Homogeneous Ricci: a lost ½", "raised, low) * HALF", "raised, low)", _DENSE),
        ("Homogeneous Ricci: the mean curvature's sign", "- drift - drift.T", "+ drift + drift.T", _DENSE),
    ),
    *_in("symbolic/core/balls.py",
        ("Balls: a sign from the middle", "return 1 if value > 0", "return 1 if centre(value) > 0", _BALLS),
        ("Balls: an odd power", "arb(0) if exponent % 2 == 0 else -top", "arb(0)", _BALLS),
    ),
    *_in("verify/search/guided/line_search.py",
        ("Search: no turning points", "self._mark(diff(switch.term, self._name), False)", "pass", _SEARCH),
    ),
    *_in("numeric/geometry/tensors.py",
        ("Christoffel: an index", 'einsum("ilj->lij", dg)', 'einsum("ijl->lij", dg)', _AGREE),
        ("Christoffel: a lost ½", "            * 0.5\n", "            * 1.0\n", _AGREE),
        ("Riemann: a sign", '+ einsum("pjk,lip->lijk"', '- einsum("pjk,lip->lijk"', _AGREE),
        ("Ricci: the other trace", '"ppij->ij"', '"pipj->ij"', _DENSE),
        ("Weyl: the dimension", "((n - 1) * (n - 2))", "(n * (n - 2))", _DENSE),
        ("Lie derivative: an index", '"kj,ki->ij"', '"kj,ik->ij"', _DENSE),
        ("Divergence: a lost ½", "self.g.gradient(self.size)) * 0.5", "self.g.gradient(self.size))", _DENSE),
    ),
    *_in("numeric/jets/functions.py",
        ("Chain rule: a lost factorial", " / math.factorial(k)", "", "tests/numeric/test_jets.py::test_each_function"),
    ),
    *_in("numeric/jets/taylor.py",
        ("Chain rule: an index", "* offset[monomial[-1]]", "* offset[monomial[0]]",
            "tests/numeric/test_jets.py::test_composition"),
    ),
    *_in("numeric/solvers/ode.py",
        ("Flow: a lost start time", "rate(start + span * Jet", "rate(span * Jet", _DENSE),
    ),
    *_in("numeric/homogeneous.py",
        ("Homogeneous Ricci: a lost ½", 'einsum("ikj->kij", low)) * 0.5', 'einsum("ikj->kij", low))', _DENSE),
        ("Homogeneous Ricci: an index", '"pij,ipk->jk"', '"pji,ipk->jk"', _DENSE),
    ),
]  # fmt: skip

_KERNEL = [
    *_in("symbolic/kernel/theorem.py",
        ("A theorem answers any problem", "answer.problem is problem or answer.problem == problem", "True", _LIES),
        ("A look-alike is a theorem", "type(answer) is Theorem and ", "", _LIES),
        ("Anything makes a theorem", "if self.seal is not _SEAL:", "if False:", _LIES),
        ("A rule that fails gives a theorem", "if result is None or result is False:",
            "result = result or True\n    if False:", _RULE),
    ),
    *_in("verify/proofs/certificate.py",
        ("A certificate needs no last step", 'raise Rejected("the last step is missing")', "pass",
            "tests/verify/test_certificates.py::test_with_the_conclusion_left_unproved"),
    ),
    *_in("verify/run/recheck.py",
        ("A certificate serves any record", "if shown.get(key) != value:", "if False:",
            "tests/verify/test_recheck.py::test_a_refutation_that_is_called_proved_is_rejected"),
    ),
    *_in("symbolic/kernel/rings/angles.py",
        ("Zero test: the addition theorem's sign", '-1 if family == "sin" else 1', "1", _ZERO),
    ),
    *_in("symbolic/kernel/rings/radicals.py",
        ("Zero test: √x² is x", "absolute = ring.mul(self._factor_sign(position), poly)", "absolute = poly", _UNSOUND),
    ),
    *_in("symbolic/kernel/goals.py",
        ("ring_identity: zero is positive", " or 0 not in SIGNS[goal.relation]", "", _RULE),
        ("each_term: one will do", "all(ask(goal.about(goal.relation, item))",
            "any(ask(goal.about(goal.relation, item))", _RULE),
        ("impossible: without a contradiction", "return ask(absurd(goal.known))", "return True", _RULE),
        ("equal_term: it need not be equal", ' and ask(goal.about("==", item - other))', "", _RULE),
        ("equal_term: it need not exist", "exists(goal, ask, other) and ", "", _RULE),
        ("lemmas: without a proof", " and ask(goal.about(relation, t))", "", _RULE),
        ("cases: no zero", '[Condition(item, ">"), Condition(item, "==")]', '[Condition(item, ">")]', _RULE),
        ("cases: no negative one", '(Condition(-item, ">"), *rest)', "rest", _RULE),
        ("equation: it need not be a fact", " if item in _zeros(goal.known) else None", "", _RULE),
        ("sum_of_products: a square is positive", 'relation == ">=" or ask(goal.about("!=", factor.args[0]))', "True",
            _RULE),
        ("sum_of_products: an odd power", " and factor.exponent % 2 == 0", "", _RULE),
    ),
    *_in("symbolic/kernel/equalities.py",
        ("elimination: a slope that may be zero", "exists(goal, ask, *brought) and ", "", _EQUALITIES),
        ("equal_parts: they need not be equal", "for part, other in changes.items())))", "for part, other in ())))",
            _EQUALITIES),
        ("ideal_membership: zero is positive", 'goal.relation in ("==", ">=") and ', "", _EQUALITIES),
        ("Equalities: a weak inequality is one", 'if fact.relation == "=="}', 'if fact.relation in ("==", ">=")}',
            _EQUALITIES),
    ),
    *_in("symbolic/kernel/analysis.py",
        ("exponential: a negative scale", "return _is_positive(scale) and ask(", "return ask(", _RULE),
        ("angle: a whole turn", "_is_positive(scale) and all(map(ask, premises))",
            "_is_positive(scale) and ask(premises[0])", _RULE),
        ("equal_powers: a root's sign", "* (degree % 2 == 0)", "* 0", _RULE),
        ("monotonicity: a pole on the way", "return smooth, growth", "return [], growth", _UNSOUND),
        ("monotonicity: the value at the anchor", "return smooth, growth", "return smooth, growth[1:]", _RULE),
        ("monotonicity: one side only", "for side in (1, -1):", "for side in (1,):", _RULE),
        ("monotonicity: not apart after all", "(not apart or follows(", "(True or follows(", _RULE),
        ("enclosure: an end of the box", "else above).as_integer_ratio())",
            "else above).as_integer_ratio()) + fmpq(side, 99)", _RULE),
    ),
    *_in("symbolic/kernel/signs.py",
        ("signs: one allowed sign will do", "value) <= SIGNS[goal.relation]", "value) & SIGNS[goal.relation]", _SIGNS),
        ("factor_of_fact: the others are positive", "factor.facts.signs(ask, ratio, skipped=factor.position)",
            "_POSITIVE", _SIGNS),
        ("descartes: a closed end", "[each[0]] * (not start.strict)", "[]", _SIGNS),
        ("real_roots: a root in the range", "if not all(high is not None and root > high for root, _ in rest):",
            "rest = []\n        if False:", _SIGNS),
        ("discriminant: real roots", "if 1 in (excess := facts", "if 2 in (excess := facts", _SIGNS),
        ("larger_square: equal squares", "else a) | (excess & _ZERO)", "else a)", _SIGNS),
        ("axiom: outside its interval", "if -1 in (inside := ", "if 2 in (inside := ", _SIGNS),
    ),
    *_in("symbolic/kernel/comparisons.py",
        ("instance: the domain names the function", "names.isdisjoint(stated) and ", "", _COVERS),
        ("continuity: a strict relation passes to limits", 'claim.relation in ("==", ">=")', "True", _COVERS),
        ("continuity: our formula's conditions", " or ask(obligation))", " or True)", _COVERS),
        ("continuity: no kink is flat", "return not flat or ask(", "return True or ask(", _COVERS),
        ("interior_point: on the boundary", '[replace(c, relation=">") for c in concave]', "[]", _RULE),
        ("interior_point: a fact that is not concave", "assumable) for c in others)", "assumable) for c in ())", _RULE),
    ),
    *_in("symbolic/kernel/solutions.py",
        ("fundamental_theorem: any primitive", "diff(primitive, path.variable.name) - item,", "item - item,", _RULE),
        ("uniqueness: any start", "Goal((*starts,)", "Goal((*starts[:0],)", _RULE),
        ("uniqueness: any slope", "Goal((*slopes,)", "Goal((*slopes[:0],)", _RULE),
        ("uniqueness: any barrier", "along(growth) * room for room, growth in barriers]",
            "along(growth) * room for room, growth in ()]", _RULE),
        ("uniqueness: no blow-up", "path.throughout([*before, *shown, ", "path.throughout([*before, ",
            "tests/symbolic/test_api.py::test_a_flow_carries_the_condition_that_it_exists"),
    ),
    *_in("symbolic/kernel/limits/__init__.py",
        ("asymptotic_expansion: a large term is dropped", "others[m] = c", "pass",
            "tests/symbolic/test_premises.py::test_an_infinite_limit_does_not_exist"),
    ),
]  # fmt: skip

_EXISTENCE = [
    *_in("symbolic/core/conditions.py",
        ("A reciprocal exists at 0", 'Condition(base, "!=") if exponent < 0 else None', "None", _EXISTS),
        ("A negative root exists at 0", '">" if exponent < 0 else ">="', '">="', _EXISTS),
        ("A function has no domain", "Condition(*own.domain(item.args[-1])) if own and own.domain else None", "None", _CONTINUOUS),
        ("log|x| exists at 0", 'Condition(item.args[0].args[0], "!=")', "None", _CONTINUOUS),
        ("A path: a pole between the ends", 'term=first * last, relation=">"', "term=first * last", _EXISTS),
        ("A path: a lost end", ", replace(condition, term=last))", ",)", _EXISTS),
        ("A path: every condition is straight", "if not line(condition.term, name):", "if False:", _EXISTS),
        ("A substitution drops the conditions", "tuple(c.substituted(substitution) for c in self.conditions)", "()",
            _EXISTS),
        ("Our formula's conditions are facts", "condition.role in (Role.GIVEN, Role.EXISTS)", "True",
            "tests/verify/test_existence.py::test_a_proof_may_not_assume_what_only_our_formula_needs"),
    ),
    *_in("verify/words/exact.py",
        ("An argument's conditions are lost", "self.need(closed.conditions)", "pass", _EXISTS),
        ("A solved form's conditions are lost", "[*self._needed, *closed.conditions]", "self._needed", _EXISTS),
        ("A singular metric has curvature", "self._geometries[g].minors.block_determinants", "()", _EXISTS),
        ("A kink has a derivative", ", *smoothness(closed, names, node in self._derived)]", "]",
            "tests/verify/test_existence.py::test_a_derivative_leaves_out_a_kink"),
    ),
    *_in("verify/words/scalars/exact.py",
        ("log exists everywhere", "route.need(Condition(*domain(entry)) for entry in argument.flat)", "pass", _EXISTS),
        ("A negative base has every power", '[Condition(base, ">="), ', "[", _EXISTS),
    ),
    *_in("symbolic/algebra/matrices.py",
        ("A singular matrix has an inverse", 'Condition(determinant(block), "!=")', 'Condition(ONE, "!=")', _EXISTS),
    ),
    *_in("verify/words/calculus/exact.py",
        ("An integrand need not exist", "path.throughout(body.conditions)", "()", _EXISTS),
    ),
    *_in("verify/words/geometry/exact.py", ("Parallel vectors span a plane", '[Condition(area, "!=")]', "[]", _EXISTS)),
    *_in("verify/words/homogeneous/exact.py", ("An expanding flow ends", ', Condition(constant, ">")]', "]", _EXISTS)),
]  # fmt: skip

_LANGUAGE = [
    *_in("verify/readers/text/grammar.lark",
        ("A power binds to the left",
            "?power: indexed (POWER exponent)?\n?exponent: (PLUS | MINUS) exponent -> signed\n         | power",
            "?power: indexed | power POWER exponent\n?exponent: (PLUS | MINUS) exponent -> signed\n         | indexed", _TYPED),
        ("A difference binds to the right", "product ((PLUS | MINUS) product)*", "product ((PLUS | MINUS) sum)?",
            _TYPED),
        ("A quotient binds to the right", "signed ((TIMES | OVER | MATMUL) signed)*",
            "signed ((TIMES | OVER | MATMUL) product)?", _TYPED),
        ("2e-3 is 2e minus 3", "([eE][+-]?[0-9]+)?", "([eE][0-9]+)?", _TYPED),
    ),
    *_in("verify/readers/text/parser.py",
        ("≤ is <", '"≤⩽", "<="', '"≤⩽", "<"', _TYPED),
        ("∂u/∂y is turned over", r"diff(\1, \2)", r"diff(\2, \1)", _TYPED),
    ),
    *_in("verify/readers/text/elaborate.py",
        ("A minus sign is lost in a sum", 'tree.negative(t) if sign == "-" else t', "t", _TYPED),
        ("A decimal is a float", "Fraction(syntax.text)", "Fraction(float(syntax.text))", _TYPED),
        ("A second prime is lost", "function.variables * (len(name) - len(stem))", "function.variables", _TYPED),
        ("let does not reach a network", "{name: self._variable(name, bound) for name in names}", "{}",
            "tests/verify/test_readings.py::test_let_reaches_a_bare_function_or_network"),
    ),
    *_in("verify/readers/text/operators.py",
        ("A minus sign is lost in an exponent", "return tree.negative(value) if", "return value if", _TYPED),
        ("1/2x has one reading", "if len(factors) > 1:", "if False:", _REFUSED),
        ("x(1 - y)^2 squares x too", "[*rest, arithmetic.power(base, ",
            "[arithmetic.power(arithmetic.product([*rest, base]), ", _TYPED),
        ("A matrix product is turned", "matmul(left, value)", "matmul(value, left)", _TYPED),
    ),
    *_in("verify/readers/text/ranges.py", ("A closed range is open", 'bracket in "[]"', "False", _ALONE)),
    *_in("verify/proofs/comparison.py", ("< is >", 'right - left if "<" in relation.relation else ', "", _TYPED)),
    *_in("verify/words/limits/__init__.py",
        ("Trait: a limit reaches its point", "approached=True", "approached=False",
            "tests/verify/test_existence.py::test_a_binder_says_where_its_body_is_used"),
        ("Trait: an extrapolated limit can refute", "Traits(Method.LIMIT", "Traits(Method.FORMULA",
            "tests/verify/test_verdicts.py::test_an_extrapolated_limit_refutes_nothing"),
    ),
    *_in("verify/words/scalars/__init__.py",
        ("Trait: abs is smooth", '"abs", Smoothness.KINKS', '"abs", Smoothness.SMOOTH',
            "tests/verify/test_hints.py::test_a_hint"),
    ),
    *_in("verify/words/measurements/__init__.py",
        ("Trait: a measurement is a formula", "Traits(Method.MEASUREMENT", "Traits(Method.FORMULA", _word("order")),
    ),
    *_in("verify/model/tree.py",
        ("Trait: a sum hides its terms' errors", "Error.ROUNDING | Error.OPERANDS", "Error.ROUNDING",
            "tests/verify/test_search.py::test_a_divisor_is_examined_inside_a_sum"),
    ),
]  # fmt: skip


def _true(kind: str) -> str:
    return f"tests/verify/test_every_size.py::test_the_true_claims_are_proved[{kind}]"


def _false(kind: str) -> str:
    return f"tests/verify/test_every_size.py::test_the_twins_are_not_proved[{kind}]"


_EVERY_SIZE = [
    *_in("symbolic/kernel/tensors/algebra.py",
        ("Faulhaber's formula lacks its divisor", "own / (exponent + 1)", "own", _true("sums")),
        ("A skew matrix is symmetric", "head.symmetries = ((sign,", "head.symmetries = ((1,", _true("hypotheses")),
    ),
    *_in("symbolic/kernel/tensors/matrices.py",
        ("The inverse of a product keeps its order", "for own in factors[::-1]", "for own in factors", _false("inverses")),
        ("An inverse has the same determinant", "1 / det(algebra, found)", "det(algebra, found)", _false("determinants")),
        ("The derivative of an inverse lacks its sign", "changes[0], found), -ONE)", "changes[0], found), ONE)",
            _false("derivatives")),
        ("Jacobi's formula lacks its transpose", '"ij,ji->"', '"ij,ij->"', _false("derivatives")),
        ("The derivative of expm needs no commuting", 'raise NoClosedForm("the derivative of expm(A)',
            'NoClosedForm("the derivative of expm(A)', _false("matrix-functions")),
    ),
    *_in("symbolic/kernel/tensors/products.py",
        ("The power rule keeps its exponent", "base, exponent - 1)", "base, exponent)", _false("derivatives")),
    ),
    *_in("symbolic/kernel/tensors/rules.py",
        ("A semidefinite form is definite", "strict = algebra.definite[head] and", "strict =", _false("inequalities")),
        ("Induction needs no start", ", start, step]", ", step]", _false("sums")),
        ("Induction needs no step", ", start, step]", ", start]", _false("sums")),
    ),
    *_in("verify/words/arrays/indexed.py",
        ("vec stacks the rows", '"aji,ij->a"', '"aij,ij->a"', _true("blocks")),
        ("det of kron swaps its exponents", "for arg in node.args[::-1]", "for arg in node.args", _false("blocks")),
    ),
    *_in("verify/words/sums/indexed.py",
        ("A sum lacks its last term", "last - first + 1", "last - first", _true("sums")),
    ),
]  # fmt: skip

MUTANTS = [*_FORMULAS, *_KERNEL, *_EXISTENCE, *_LANGUAGE, *_EVERY_SIZE]


def run(tests: Sequence[str], mutant: Mutant | None = None) -> int:
    """pytest's exit code in a copy of the tree, which is imported in place of the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "egregium")
        for name in _COPIED:
            shutil.copytree(ROOT / name, copy / name)
        for name in ("__init__.py", "pyproject.toml"):
            shutil.copy(ROOT / name, copy)
        if mutant:
            source = (copy / mutant.file).read_text(encoding="utf-8")
            (copy / mutant.file).write_text(source.replace(mutant.old, mutant.new), encoding="utf-8")
        environment = {**os.environ, "PYTHONPATH": folder, "OMP_NUM_THREADS": "1"}
        command = [sys.executable, "-c", _PYTEST, *tests]
        try:
            return subprocess.run(
                command, cwd=copy, env=environment, capture_output=True, timeout=_SECONDS * len(tests)
            ).returncode
        except subprocess.TimeoutExpired:
            return _OUT_OF_TIME


def main() -> int:
    parser = argparse.ArgumentParser(description="Check that the tests notice each slip in a fixed list.")
    parser.add_argument("only", nargs="?", default="", help="a part of the names or files of the mutants to run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    chosen = [mutant for mutant in MUTANTS if args.only in f"{mutant.file} {mutant.name}"]
    if not chosen or run(sorted({mutant.test for mutant in chosen})):
        print("No mutant has that name, or the tests fail without any mutant.")
        return 2
    killed = 0
    with ThreadPoolExecutor(args.jobs) as pool:
        for mutant, code in zip(chosen, pool.map(lambda mutant: run([mutant.test], mutant), chosen), strict=True):
            print(f"{_OUTCOMES.get(code, f'NOT RUN: pytest exits {code}')}: {mutant.file}, {mutant.name}", flush=True)
            killed += code == 1
    print(f"{killed} of {len(chosen)} mutants killed.")
    return int(killed < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
