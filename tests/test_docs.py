"""Every example in the documentation runs. A page's examples share a folder, in the order in which they stand.

A block whose first line is a comment with a file's name is saved as that file. In a console block, each line after a
command must be in its output, and the exit code is 0 unless an `echo $?` follows.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from claims import check_text
from egregium.symbolic.core.functions import ELEMENTARY
from egregium.symbolic.kernel.certificate import RULES
from egregium.verify.cli.app import app
from egregium.verify.proofs.certificate import replay
from egregium.verify.proofs.domain import domain_in_words
from egregium.verify.readers.statements import claim_of
from typer.testing import CliRunner

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SOURCE = ("symbolic", "numeric", "verify", "soundness", "benchmarks", "tests")
IN_A_REPORT = {"subset/", "interrupted/", "figures/", "reproduce/ID.py"}


def blocks(page):
    return re.findall(r"```(toml|python|console|latex)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def executed(command):
    program, *arguments = shlex.split(command)
    if program == "egregium":
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return done.exit_code, done.output
    prefix = {"python": [], "pytest": ["-m", "pytest"]}[program]
    done = subprocess.run([sys.executable, *prefix, *arguments], capture_output=True, encoding="utf-8")
    return done.returncode, done.stdout


def session(text):
    code = 0
    for command, *expected in (part.strip().split("\n") for part in re.split(r"(?m)^\$ ", text)[1:]):
        if command == "echo $?":
            assert [str(code)] == expected
            code = 0
            continue
        assert code == 0
        code, output = executed(command)
        assert [line for line in expected if line.strip().removesuffix("...") not in output] == [], output
    assert code == 0


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.stem)
def test_the_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, text in blocks(page):
        if name := re.match(r"[#%] (\w+\.(?:toml|py|tex))\n", text):
            Path(name[1]).write_text(text, encoding="utf-8")
            assert re.search(rf"\$ .*{name[1]}|{name[1]}:", page.read_text(encoding="utf-8")), "saved and never used"
        elif language == "toml":
            assert [name for name, found in check_text(text).items() if not found.met] == []
        elif language == "python":
            assert "assert" in text
            exec(text, {})
        else:
            session(text)


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], (
                anchor
            )


def test_every_source_path_exists():
    """A path may be given from any folder on the way to it."""
    paths = [path for name in SOURCE for path in (ROOT / name, *(ROOT / name).rglob("*"))]
    known = [f"/{path.relative_to(ROOT).as_posix()}{'/' * path.is_dir()}" for path in paths]
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        named = set(re.findall(r"`([\w/]+(?:\.py|/\w+\.toml|/))[` ]", text)) - IN_A_REPORT
        assert [name for name in named if not any(own.endswith(f"/{name}") for own in known)] == [], page.name
        assert named or page.stem != "architecture"


def section(title):
    return (ROOT / "docs" / "kernel.md").read_text(encoding="utf-8").split(f"\n## {title}\n")[1].split("\n## ")[0]


def test_the_rules_are_those_of_the_kernel():
    assert sorted(re.findall(r"(?m)^\| `(\w+)` \|", section("Rules"))) == sorted(RULES)


def test_every_function_has_its_axioms():
    assert set(re.findall(r"`(\w+)`", section("Axioms"))) == set(ELEMENTARY)


def test_the_certificate_shown_is_accepted():
    content = json.loads(re.search(r"```json\n(.*?)```", section("Certificates"), re.DOTALL)[1])
    replay(content, claim := claim_of(content["statement"]))
    assert domain_in_words(claim) == ["x real"]


def test_a_proved_claim_names_its_certificate_and_the_command(tmp_path, monkeypatch):
    report = check_text('[[claim]]\nid = "c"\ncheck = "sqrt(4) == 2"', exact_only=True)
    monkeypatch.chdir(report.write(tmp_path))
    for name in ("report.html", "report.md", "report.tex"):
        assert re.search(r"Certificate.*proofs.*c\..*json.*egregium.*recheck", Path(name).read_text(encoding="utf-8"))
    command = re.search(r"`(egregium recheck.*?)`", Path("report.md").read_text(encoding="utf-8"))[1]
    assert executed(command) == (0, "  accepted  c\nThe kernel accepts 1 of 1 proofs.\n")
