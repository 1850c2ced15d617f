"""The rules of the layout: what may import what, and how large a folder may be."""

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
LAYERS = [
    "model",
    "words",
    "papers",
    "vocabulary",
    "schema",
    "proofs",
    "search",
    "engine",
    "processes",
    "readers",
    "report",
    "explain",
    "documents",
    "run",
    "cli",
]
"""Each part of verify imports only those before it."""
SYMBOLIC_LAYERS = ["core", "validated", "kernel", "algebra", "calculus", "geometry", "interop", "tactics"]
MOST_FILES = 12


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


def test_the_evaluations_of_a_word_share_no_mathematics():
    others = {"exact": ["numeric"], "numeric": ["symbolic"], "textbook": ["numeric", "symbolic"]}
    for kind, packages in others.items():
        files = [path for path in (ROOT / "verify").rglob("*.py") if kind in (path.stem, path.parent.name)]
        files = [path for path in files if path.is_relative_to(ROOT / "verify" / "words") or "papers" in path.parts]
        assert len(files) > 8
        for name in (name for path in files for name in imports(path)):
            assert not name.startswith(tuple(f"egregium.{package}" for package in packages))
            assert not name.startswith("egregium.verify") or not (others.keys() - {kind}) & {*name.split(".")[3:-1]}


def test_imports_in_verify_run_one_way():
    for path in set((ROOT / "verify").rglob("*.py")) - {ROOT / "verify" / "__init__.py"}:
        own = LAYERS.index(path.relative_to(ROOT / "verify").parts[0].removesuffix(".py"))
        used = {name.split(".")[2] for name in imports(path) if name.startswith("egregium.verify.")}
        assert used <= set(LAYERS[: own + 1]), path


@pytest.mark.parametrize("own", range(len(SYMBOLIC_LAYERS)), ids=SYMBOLIC_LAYERS)
def test_imports_in_symbolic_run_one_way(own):
    found = {name for path in (ROOT / "symbolic" / SYMBOLIC_LAYERS[own]).rglob("*.py") for name in imports(path)}
    assert {name.split(".")[2] for name in found if name.startswith("egregium.")} <= set(SYMBOLIC_LAYERS[: own + 1])


def test_the_kernel_stands_on_flint_alone():
    paths = [path for part in ("core", "kernel") for path in (ROOT / "symbolic" / part).rglob("*.py")]
    libraries = {name.partition(".")[0] for path in paths for name in imports(path)}
    assert libraries - sys.stdlib_module_names == {"egregium", "flint", "numpy"}


def test_a_folder_has_a_dozen_modules_at_most():
    folders = [path.parent for name in ("symbolic", "numeric", "verify") for path in (ROOT / name).rglob("__init__.py")]
    assert [folder for folder in folders if len(list(folder.glob("[!_]*.py"))) > MOST_FILES] == []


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
        "symbolic.metric",
        "symbolic.expressions",
        "symbolic.zero",
        "symbolic.catalogue",
        "verify.run.live",
    ],
)
def test_the_examples_in_docstrings(name):
    outcome = doctest.testmod(importlib.import_module(f"egregium.{name}"))
    assert outcome.attempted and not outcome.failed
