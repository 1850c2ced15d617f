"""`egregium recheck`: a report's proofs are checked from its folder alone."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from claims import check_text
from egregium import verify
from egregium.verify.cli.app import app
from egregium.verify.model.options import Options
from egregium.verify.run import recheck
from typer.testing import CliRunner

CLAIMS = """
title = "Private title"
says = "Private abstract"

[symbols]
x = "real"
y = "real"
p = "positive"
private_symbol = "real"

[define]
g = "poincare_ball([x, y])"
private_definition = "x^7"

[[claim]]
id = "private-id"
where = "Private section"
says = "Private sentence"
check = "scalar(g) == -2"

[[claim]]
id = "kink"
check = "abs(x - y) == x - y"
assume = ["x >= y"]

[[claim]]
id = "solved"
check = "integrate(1/r, r, 1, p) <= flow(field([p], [-1]), 0, 1)[0]"

[[claim]]
id = "false"
check = "x < 1000000"
expect = "refuted"
"""
PROVED = ["private-id", "kink", "solved"]


@pytest.fixture(scope="module")
def report():
    return check_text(CLAIMS, exact_only=True)


@pytest.fixture(scope="module")
def written(report, tmp_path_factory):
    return report.write(tmp_path_factory.mktemp("report"))


@pytest.fixture
def folder(written, tmp_path):
    """A copy in another place. The claim file is long gone."""
    return shutil.copytree(written, tmp_path / "copy")


def command(folder):
    done = CliRunner().invoke(app, ["recheck", str(folder)], catch_exceptions=False)
    return done.exit_code, " ".join(done.output.split())


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def objections(folder):
    return {name: objection for name, objection in verify.recheck(folder).items() if objection}


def test_a_copy_is_accepted_by_another_process(folder):
    """Its sets have another order, and its counters other values."""
    done = subprocess.run(
        [sys.executable, "-c", "from egregium.verify.cli.app import app; app()", "recheck", "."],
        cwd=folder, env={**os.environ, "PYTHONHASHSEED": "random"}, capture_output=True, text=True,
    )  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr
    assert "accepts 3 of 3 proofs" in done.stdout


def test_from_python(report, folder):
    assert verify.recheck(str(folder)) == dict.fromkeys(PROVED)
    assert report["false"].certificate is None and report["false"].record["certificate"] is None
    for name in PROVED:
        assert report[name].certificate == (folder / report[name].record["certificate"]).read_text(encoding="utf-8")


def test_no_tactic_and_no_search_runs(folder):
    content, files = recheck._read(folder), set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_globals.get("__name__", "")))
    try:
        found = [recheck._objection(content, k, Options(exact_only=True)) for k in range(len(PROVED))]
    finally:
        sys.setprofile(None)
    assert found == [None] * len(PROVED)
    assert "egregium.symbolic.kernel.solutions" in files
    barred = "symbolic.tactics", "verify.search", "verify.engine", "numeric"
    assert [name for name in files if name.startswith(tuple(f"egregium.{part}" for part in barred))] == []


def test_a_certificate_holds_the_statement_and_nothing_else_from_the_file(report):
    assert "private" not in "".join(report[name].certificate for name in PROVED).lower()
    statement = json.loads(report["private-id"].certificate)["statement"]
    assert (statement["check"], statement["define"]) == ("scalar(g) == -2", {"g": "poincare_ball([x, y])"})
    assert [name for name, _ in statement["symbols"]] == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("private-id", "== -2", "== -3"), ("private-id", "poincare_ball", "cigar"), ("kink", "x >= y", "x >= 0")],
)
def test_a_changed_statement_is_rejected(name, old, new, report, folder):
    edit(folder / "report.json", old, new)
    assert "about another statement" in objections(folder)[name]
    edit(folder / report[name].record["certificate"], old, new)
    code, output = command(folder)
    assert code == 1 and f"rejected {name}: " in output and "accepts 2 of 3" in output
    assert "about another statement" not in output


def test_a_refutation_that_is_called_proved_is_rejected(report, folder):
    record = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    for borrowed, cause in ((None, "no certificate"), (report["kink"].record["certificate"], "another statement")):
        record["claims"][-1].update(verdict="proved", certificate=borrowed)
        (folder / "report.json").write_text(json.dumps(record), encoding="utf-8")
        assert cause in objections(folder)["false"]


@pytest.mark.parametrize(("text", "cause"), [(None, "not a file"), ("{", "not JSON"), ("[]", "not a certificate")])
def test_a_damaged_certificate_costs_only_its_own_proof(text, cause, report, folder):
    path = folder / report["kink"].record["certificate"]
    path.unlink() if text is None else path.write_text(text)
    found = objections(folder)
    assert list(found) == ["kink"] and cause in found["kink"]


def test_a_report_from_before_certificates_gets_advice(report, folder):
    record = json.loads((folder / "report.json").read_text(encoding="utf-8"))
    for claim in record["claims"]:
        if name := claim.pop("certificate"):
            (folder / name).unlink()
    (folder / "report.json").write_text(json.dumps(record), encoding="utf-8")
    code, output = command(folder)
    assert code == 1 and output.count("it has no certificate: check the claim file again") == len(PROVED)


def test_each_of_several_suites_is_rechecked(tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.toml").write_text('[[claim]]\nid = "c"\ncheck = "pi > 3"')
    arguments = ["check", *map(str, sorted(tmp_path.glob("*.toml"))), "--exact-only", "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    assert command(tmp_path / "out") == (0, "accepted one: c accepted two: c The kernel accepts 2 of 2 proofs.")
    edit(tmp_path / "out" / "two" / "report.json", "pi > 3", "pi > 4")
    code, output = command(tmp_path / "out")
    assert code == 1 and output.startswith("accepted one: c rejected two: c")


@pytest.mark.parametrize("text", [None, "{", "[]", '{"generator": "Egregium", "conventions": {}, "claims": [{}]}'])
def test_a_folder_without_a_report_exits_2(text, tmp_path):
    if text:
        (tmp_path / "report.json").write_text(text)
    code, output = command(tmp_path)
    assert code == 2 and "is not a report" in output
    with pytest.raises(verify.InputError):
        verify.recheck(tmp_path)
