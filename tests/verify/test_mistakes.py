"""Bad input: every mistake at once, quick refusals, and no outcome but a suite or a located error."""

import re
import tempfile
from pathlib import Path

import pytest
from claims import HEADER, check_text, claim_file
from egregium.verify import InputError
from egregium.verify.model.options import Options
from egregium.verify.readers import loader
from egregium.verify.vocabulary import WORDS
from hypothesis import given, settings
from hypothesis import strategies as st

MANY = """titel = "t"
[symbols]
x = "postive"
y = "(1, 0)"
A = { shape = [0] }
[define]
g = "metric([x, y], dx^2 + z*dy^2)"
[networks.net]
role = "feld"
coords = ["x"]
[[claim]]
id = "a"
chek = "rici(g) == foo + 2*bar"
[[claim]]
id = "b"
check = "ricci(g) == 0"
expect = "refutted"
[[claim]]
id = "b"
check = "det(A) + net[0] == x + y"
[[claim]]
id = "d"
check = "x == (1"
assume = ["q > 0"]
[[table]]
title = "t"
claims = ["a"]
"""


def mistakes(text):
    with pytest.raises(InputError) as caught:
        check_text(text, exact_only=True)
    return caught.value.mistakes


def test_every_mistake_is_reported_once_and_none_follows_from_another():
    expected = [
        (1, "did you mean title"), (3, "did you mean positive"), (4, "empty"), (5, "whole number"), (7, "z is not declared"),
        (9, "did you mean field"), (13, "did you mean check"), (13, "did you mean ricci"), (13, "foo"), (13, "bar"),
        (17, "did you mean refuted"), (19, "used twice"), (23, "not closed"), (24, "q is not declared"),
    ]  # fmt: skip
    found = mistakes(MANY)
    assert len(found) == len(expected), str(found[0])
    for line, cause in expected:
        assert any(own.line == line and cause in own.message for own in found), (line, cause, str(found[0]))
    assert all(own.described().endswith("^") for own in found)
    assert "    rici(g) == foo + 2*bar\n" + " " * 23 + "^" in str(found[0])


def test_several_faults_of_toml():
    found = mistakes('title = Mine\n[[claim]]\nid = “a”\nsays = "\\alpha"\ncheck = "1 == 1"\n')
    assert [own.line for own in found] == [1, 3, 4]
    assert "single quotes" in found[2].message


@pytest.mark.parametrize(
    "text",
    [
        claim_file("9^9^9^9 == 1"),
        claim_file("(" * 5000 + "x" + ")" * 5000 + " == x"),
        claim_file("eye(1000) == 0"),
        claim_file("1e999999999 == 1"),
        "x = 1e99999999999999999999999",
        "x = " + "[" * 100_000,
        "a" + ".a" * 100_000 + " = 1",
        "#" * 5_000_001,
        claim_file("1 == 1", "[symbols]\nT = { shape = [32, 32, 32, 32] }"),
        claim_file("a0 == 1", "[define]\n" + "".join(f'a{k} = "a{k + 1} + a{k + 1}"\n' for k in range(90))),
        claim_file(
            "x0 == 1", '[symbols]\nx7000 = "real"\n' + "".join(f'x{k} = "(x{k + 1}, oo)"\n' for k in range(7000))
        ),
        "".join(f'[[claim]]\nid = "{k}"\ncheck = "z == 0"\n' for k in range(3000)),
    ],
    ids=lambda text: str(len(text)),
)
def test_a_file_past_a_limit_is_refused(text):
    assert 0 < len(mistakes(text)) <= 100


def loads_or_is_located(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "c.toml")).write_text(text, encoding="utf-8", errors="replace")
        try:
            assert loader.load(path, Options(exact_only=True)).claims
        except InputError as error:
            assert all(own.file and own.line and own.message for own in error.mistakes)


NAMES = [
    "x",
    "y",
    "t",
    "p",
    "A",
    "u",
    "f",
    "sphere",
    "shear",
    "net",
    "dx",
    "pi",
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "'ij->ji'",
    "[x, y]",
]
expressions = st.recursive(
    st.sampled_from(NAMES),
    lambda inner: (
        st.builds("{}({})".format, st.sampled_from([*WORDS, "u", "x", ""]), st.lists(inner, max_size=4).map(", ".join))
        | st.builds("{}{}{}".format, inner, st.sampled_from([*"+-*/^@ =", ", "]), inner)
        | st.builds("{}[{}]".format, inner | st.just(""), inner)
    ),
    max_leaves=6,
)
values = st.sampled_from(
    ["1", "-1", "0.5", "nan", "inf", "true", "1979-05-27", '""', '"x"', '"\\u0000"', '"ⁿ"', '"(x, y"', "[]", "[[]]", "[1, 'x']", "{}",
     "{ a = 1 }", "[{}]", "{ of = 1 }", "{ of = ['u'] }", "{ shape = 'x' }", "{ range = '(u, 1)' }", "'(A, net)'"]
)  # fmt: skip
WHOLE = f"""title = "t"
[conventions]
ricci_sign = 1
riemann_slots = "lijk"
{HEADER}time = "t"
weights = "w.pt"
[experiments.run]
seeds = 1
like = "run"
[[claim]]
id = "c"
where = "here"
each = {{ k = [1, 2] }}
let = {{ v = "k*x" }}
assume = ["x > 0"]
check = "order(v/m, m) == ricci(sphere)[0, 0]"
repair = "v == v"
expect = "holds"
[[table]]
title = "t"
claims = ["c"]
at = {{ x = 1 }}
[[figure]]
id = "f"
title = "f"
claims = ["c"]
rows = ["metric"]
""".split("\n")


@settings(max_examples=150)
@given(expressions, expressions | st.text("xy01.e+-*/^()[],='²√θ∂ \\", max_size=12))
def test_any_expression(left, right):
    loads_or_is_located(claim_file(f"{left} == {right}"))


@settings(max_examples=150)
@given(
    st.dictionaries(st.integers(0, len(WHOLE) - 1), values | st.sampled_from(WHOLE) | st.text(max_size=5), max_size=3)
)
def test_any_file(changes):
    def changed(line, new):
        return new if new in WHOLE else re.sub("= .*", lambda _: f"= {new}", line)

    loads_or_is_located("\n".join(changed(line, changes[k]) if k in changes else line for k, line in enumerate(WHOLE)))
