"""Backslashes in double-quoted TOML strings."""

import tomllib

import pytest
from claims import check_text
from egregium.verify import InputError
from egregium.verify.readers import document


@pytest.mark.parametrize("quotes", ['"', '"""'])
@pytest.mark.parametrize(
    ("statement", "word"),
    [
        (r'check = "2*\nu == 2*u"', r"\nu"),
        (r'check = "\nx == 1"', r"\nx"),
        (r'assume = ["x > 0", "\rho > 0"]', r"\rho"),
        (r'let = { k = "\tr(A)" }', r"\tr"),
        (r'says = "The angle \theta"', r"\theta"),
        (r'says = "One\ntwo \frac12"', r"\frac"),
        (r'SAYS = "Here \nabla f = 0"', r"\nabla"),
        (r'says = "The viscosity\nu_0"', r"\nu"),
        (r'says = "The norm $\nrm{x}$"', r"\nrm"),
        (r'where = "\beta"', r"\beta"),
        (r'where = "C:\new"', r"\new"),
        (r'unchecked = "It needs runs\net.pt"', r"\net"),
        (r'weights = "C:\new\table.pt"', r"\new"),
        (r'networks.f.weights = "runs\t1.pt"', r"\t"),
    ],
)
def test_latex_and_paths_are_refused_at_their_place(statement, word, quotes):
    line = statement.replace('"', quotes)
    with pytest.raises(InputError, match="single quotes") as caught:
        document.read(f'# "\\beta" in a comment\n{line}\n')
    error = caught.value
    assert (error.line, error.text) == (2, line) and f"of {word} is" in error.message
    assert line[error.column :].startswith(word)


@pytest.mark.parametrize(
    "text",
    [
        r'says = "line one\nLine two\nother"',
        r'because = "line one\nLine two"',
        r'says = "line one\nline two\n\nin which\r\nevery use\t1"',
        r'says = "\\theta, \"nu\" and \u03b8"',
        r"says = '\theta and \nu'",
        "says = '''\n\"\\frac\"\n'''",
        'says = """\nu is\n\theta \\\n  nu"""',
        r'check = "x +\n y ==\n1"',
    ],
)
def test_deliberate_escapes_and_real_line_breaks_are_read(text):
    assert document.read(text) == tomllib.loads(text)


def test_a_claim_file_gets_the_line_of_each():
    with pytest.raises(InputError) as caught:
        check_text('says = """\nFirst\n\\theta"""\n[symbols]\nu = "real"\n[[claim]]\nid = "c"\ncheck = "2*\\nu == 1"')
    assert [mistake.line for mistake in caught.value.mistakes] == [3, 8]
