"""Imports among the folders of numeric/ run one way, and the internals of each library sit behind one adapter."""

import ast
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2] / "numeric"
TREES = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.rglob("*.py")}
ORDER = ["torch_internals", "jets", "solvers", "kernels", "models", "geometry", "homogeneous", "figures", "papers"]
# These are internal to torch although they do not start with a single underscore.
UNDOCUMENTED = {"ops", "Tag", "tags", "overloadpacket", "is_view", "decompose", "__torch_dispatch__"}
NAMED_TUPLE = {"_replace", "_fields", "_asdict", "_make"}


def imports(file, tree):
    package = ".".join(["egregium", "numeric", *Path(file).parts[:-1]])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def internals(file, tree):
    """The private names that a file imports or reads without defining them, and torch's undocumented ones."""
    nodes = list(ast.walk(tree))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    defined |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    defined |= {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    read, imported = {node.attr for node in attributes}, {part for name in imports(file, tree) for part in name}
    private = set(filter(is_private, (read - defined - NAMED_TUPLE) | imported))
    return private | (UNDOCUMENTED & (read | defined | imported))


def test_only_one_file_uses_the_internals_of_torch():
    found = {file: names for file, tree in TREES.items() if (names := internals(file, tree))}
    assert set(found) == {"torch_internals.py"}


@pytest.mark.parametrize(
    "source",
    [
        "from torch.utils._pytree import tree_leaves",
        "import torch._dynamo",
        "torch._C.__file__",
        "x.untyped_storage()._cdata",
        "torch.ops.aten.add",
        "class Mode:\n    def __torch_dispatch__(self): ...",
    ],
)
def test_each_kind_of_use_is_noticed(source):
    assert internals("example.py", ast.parse(source))


def test_only_one_file_imports_torchdiffeq():
    users = {file for file, tree in TREES.items() for name in imports(file, tree) if name[0] == "torchdiffeq"}
    assert users == {"solvers/stepping.py"}


@pytest.mark.parametrize("place", ORDER)
def test_imports_run_one_way(place):
    assert {Path(file).parts[0].removesuffix(".py") for file in TREES} == {"__init__", *ORDER}
    names = [name for file, tree in TREES.items() if file.startswith(place) for name in imports(file, tree)]
    used = {name[2] for name in names if name[:2] == ["egregium", "numeric"]}
    assert used <= set(ORDER[: ORDER.index(place) + 1])
