"""The reference page of the words, from the vocabulary table."""

from __future__ import annotations

import itertools

from .vocabulary import ALIASES, WORDS


def page() -> str:
    lines = [
        "# Words",
        "",
        "Generated from the vocabulary table by `make words`. In a signature, `name=` is optional, `*name` stands for",
        "further arguments and `**name` for further keywords. [Conventions](conventions.md) has the slots and signs.",
    ]
    for group, words in itertools.groupby(WORDS.values(), key=lambda word: word.group):
        lines += ["", f"## {group}", "", "| Word | Meaning |", "|---|---|"]
        lines += [f"| `{word.signature}` | {word.definition} |" for word in words]
    other = ", ".join(f"`{alias}` for `{name}`" for alias, name in ALIASES.items())
    return "\n".join([*lines, "", f"Other spellings: {other}."])


if __name__ == "__main__":
    print(page())
