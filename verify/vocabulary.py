"""Every word of the claim language, with those of the built-in papers. Run as a module, it prints docs/words.md."""

from __future__ import annotations

from . import words
from .papers import ricci_flows
from .words.topic import Word

TOPICS = [*words.TOPICS, *ricci_flows.TOPICS]
WORDS = {word.name: word for topic in TOPICS for word in topic.words}
SPELLINGS = {**WORDS, **{alias: word for word in WORDS.values() for alias in word.aliases}}


def by_title() -> dict[str, list[Word]]:
    found: dict[str, list[Word]] = {}
    for topic in TOPICS:
        found.setdefault(topic.title, []).extend(topic.words)
    return found


def page() -> str:
    lines = [
        "# Words",
        "",
        "Generated from the words' declarations by `make words`. In a signature, `name=` is optional, `*name` stands for",
        "further arguments and `**name` for further keywords. [Conventions](conventions.md) has the slots and signs.",
    ]
    for title, own in by_title().items():
        lines += ["", f"## {title}", "", "| Word | Meaning |", "|---|---|"]
        lines += [f"| `{word.signature}` | {word.definition} |" for word in own]
    other = ", ".join(f"`{alias}` for `{word.name}`" for word in WORDS.values() for alias in word.aliases)
    return "\n".join([*lines, "", f"Other spellings: {other}."])


if __name__ == "__main__":
    print(page())
