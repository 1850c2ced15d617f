"""A new claim file."""

from __future__ import annotations

import shlex
from pathlib import Path

from ..model.errors import InputError
from . import terminal


def write(path: Path) -> int:
    text = Path(__file__).with_name("starter.toml").read_text(encoding="utf-8")
    try:
        if path.is_dir():
            path /= "claims.toml"
        elif not path.suffix and not path.exists():
            path = path.with_suffix(".toml")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists already, and was left as it is: choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    terminal.say(f"Wrote {path}. Next: egregium check {shlex.quote(str(path))}")
    return 0
