"""The import rules that keep the two routes independent."""

import ast
import doctest
import importlib
import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "symbolic": ("egregium.numeric", "egregium.verify", "torch"),
    "numeric": ("egregium.symbolic", "egregium.verify", "sympy", "flint"),
}


def imports(path):
    package = ".".join(["egregium", *path.relative_to(ROOT).parts[:-1]])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_route_imports_nothing_of_the_other(package):
    found = [name for path in (ROOT / package).rglob("*.py") for name in imports(path)]
    assert found
    assert [name for name in found if name.startswith(FORBIDDEN[package])] == []


def test_the_forms_of_one_route_do_not_use_the_other():
    for name, other in (("exact", "numeric"), ("numeric", "symbolic")):
        for path in (ROOT / "verify" / "words").glob(f"{name}*.py"):
            assert not [found for found in imports(path) if found.startswith(f"egregium.{other}")]


@pytest.mark.parametrize("module", ["egregium.symbolic", "egregium.verify.run.runner"])
def test_importing_does_not_load_torch(module, tmp_path):
    subprocess.run(
        [sys.executable, "-c", f"import sys, {module}; assert 'torch' not in sys.modules"], check=True, cwd=tmp_path
    )


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [path.parent for name in ("symbolic", "numeric", "verify") for path in (ROOT / name).rglob("__init__.py")]
    assert set(listed) == {"egregium", *(".".join(["egregium", *folder.relative_to(ROOT).parts]) for folder in folders)}


@pytest.mark.parametrize(
    "name",
    [
        "symbolic.interop.metric",
        "symbolic.interop.expressions",
        "symbolic.interop.zero",
        "symbolic.catalogue",
        "verify.run.live",
    ],
)
def test_the_examples_in_docstrings(name):
    outcome = doctest.testmod(importlib.import_module(f"egregium.{name}"))
    assert outcome.attempted and not outcome.failed
