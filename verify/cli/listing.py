"""The built-in suites, the named metrics and the words."""

from __future__ import annotations

import shutil
import textwrap
import tomllib

from ..model.errors import InputError, suggestion
from ..papers import built_in
from ..vocabulary import WORDS, by_title
from . import terminal

_COLUMN = 36


def show(topic: str) -> int:
    groups = {"Suites": [(name, tomllib.loads(path.read_text("utf-8"))["title"]) for name, path in built_in().items()]}
    groups |= {title: [(word.signature, word.definition) for word in words] for title, words in by_title().items()}
    wanted = topic.casefold()
    if wanted == "words":
        del groups["Suites"]
    else:
        wanted = "named metrics" if wanted in ("metrics", "catalogue") else wanted
        searched = {name: [row for row in rows if wanted in " ".join(row).casefold()] for name, rows in groups.items()}
        groups = {name: rows for name, rows in groups.items() if name.casefold() == wanted} or searched
    if not any(groups.values()):
        raise InputError(f"nothing mentions {topic}{suggestion(topic, WORDS)}")
    width = max(30, shutil.get_terminal_size((200, 0)).columns - _COLUMN - 1)
    for k, (group, rows) in enumerate(item for item in groups.items() if item[1]):
        if k:
            terminal.say()
        terminal.say(group)
        for name, meaning in rows:
            lines = textwrap.wrap(meaning, width)
            if len(name) + 4 > _COLUMN:  # a long name has a line to itself
                lines.insert(0, "")
            for left, right in zip([f"  {name}", *[""] * len(lines)], lines, strict=False):
                terminal.say(f"{left:<{_COLUMN}}{right}".rstrip())
    return 0
