"""The JSON Schema of claim files."""

import json
import tomllib
from pathlib import Path

import pytest
from egregium.verify.cli.app import app
from egregium.verify.readers.loader import text_of
from typer.testing import CliRunner

ROOT = Path(__file__).parents[2]
COMMITTED = (ROOT / "docs" / "claims.schema.json").read_text(encoding="utf-8")
CLAIM = '[[claim]]\nid = "a"\ncheck = "1 == 1"\n'


@pytest.fixture(scope="module")
def validator():
    kind = pytest.importorskip("jsonschema").Draft7Validator
    kind.check_schema(schema := json.loads(COMMITTED))
    return kind(schema)


def test_the_committed_copy_is_what_the_command_prints():
    assert CliRunner().invoke(app, ["schema"]).output == COMMITTED, "run make schema"


def test_it_accepts_every_claim_file(validator):
    paths = [path for folder in ("verify", "tests") for path in (ROOT / folder).rglob("*.toml")]
    assert len(paths) > 30
    refused = {path.name for path in paths if not validator.is_valid(tomllib.loads(text_of(path)[0]))}
    assert refused == {"misspelt-key.toml", "examples.toml"}  # the second has declarations and no claim


@pytest.mark.parametrize(
    "text",
    [
        'title = "No claim"',
        '[[claim]]\nid = "a"',
        CLAIM + 'unchecked = "both"',
        CLAIM + 'expect = "true"',
        CLAIM + "[symbols]\nx = { size = 2 }",
        CLAIM + '[networks.f]\nrole = "field"',
        CLAIM + "[experiments.run]\nseeds = 0",
    ],
)
def test_it_refuses_a_mistake(validator, text):
    assert validator.is_valid(tomllib.loads(CLAIM)) and not validator.is_valid(tomllib.loads(text))
