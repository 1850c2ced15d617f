import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest
from claims import claim_file
from egregium.verify.cli import pytest_plugin

MORE = '[[claim]]\nid = "wrong"\ncheck = "x == 2*x"\n[[claim]]\nid = "prose"\nunchecked = "It is prose."\n'


def pytest_in(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-rs", "--assert=plain", "--egregium-exact-only", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_claim_files_are_collected_and_a_failure_shows_the_witness(tmp_path, monkeypatch):
    monkeypatch.delenv("EGREGIUM_DEBUG")
    (tmp_path / "claims_a.toml").write_text(claim_file("x == x") + MORE)
    (tmp_path / "other.toml").write_text(claim_file("x == 1"))
    output = pytest_in(tmp_path, "-n", "2")
    assert "1 failed, 1 passed, 1 skipped" in output
    assert "refuted: At x = 1, the left side is 1 and the right side is 2." in output and "It is prose." in output


def test_named_files_and_documents_with_a_selection_and_a_file_with_a_mistake(tmp_path):
    (tmp_path / "paper.toml").write_text(claim_file("x == x") + MORE)
    (tmp_path / "bad.toml").write_text(claim_file("rici(sphere) == 0"))
    (tmp_path / "paper.tex").write_text(r"\[ c = (a + b)^2 = a^2 + 2ab + b^2 = a^2 - 2ab + b^2 \]")
    files = "paper.toml", "bad.toml", "paper.tex"
    output = pytest_in(tmp_path, *files, "-k", "not wrong", "--continue-on-collection-errors")
    assert "1 failed, 2 passed, 2 skipped, 1 deselected, 1 error" in output
    assert "did you mean ricci" in output and "paper.tex:1: suspect" in output


def test_on_pytest_6_the_hook_takes_its_arguments_and_refuses_only_claim_files(tmp_path, monkeypatch):
    monkeypatch.delattr(pytest, "version_tuple")
    hook = runpy.run_path(pytest_plugin.__file__)["pytest_collect_file"]
    parent = SimpleNamespace(session=SimpleNamespace(isinitpath=lambda path: False))
    assert hook(path=tmp_path / "test_other.py", parent=parent) is None
    with pytest.raises(pytest.UsageError, match="pytest 7"):
        hook(path=tmp_path / "claims_a.toml", parent=parent)
