"""The built-in claim files."""

from pathlib import Path


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.rglob("*.toml"), key=lambda path: path.name)}
