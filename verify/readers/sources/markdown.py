"""Markdown with mathematics, as the tokens of a LaTeX document that says the same."""

from __future__ import annotations

import re

from ..latex.tokens import PARAGRAPH, Token, tokens_of

_PIECE = re.compile(
    r"""(?P<front>\A\s*---[ \t]*\n(?:[\w-]+:.*\n)(?:.*\n){0,200}?---[ \t]*$)
    | ^[ \t>]*(?P<fence>```+|~~~+)[ \t]*(?P<language>\w*).*\n(?P<code>(?s:.*?))(?:^[ \t>]*(?P=fence)|\Z)
    | <!--(?s:.*?)(?:-->|\Z) | \$`(?P<ticked>[^`\n]+)`\$ | `[^`\n]*` | \]\([^()\s]*\) | </?[a-z]+\b[^<>$\n]{0,200}> | \\\$
    | ^(?P<level>\#{1,6})[ \t]
    | \$\$(?P<display>(?:[^$]|\$(?!\$)){0,20000}+)\$\$
    | \\?\\\[(?P<bracketed>(?s:(?!\\\[|\n[ \t]*\n).|(?<=\\)\\\[){0,20000}?)\\?\\\]
    | (?P<environment>\\begin\{(?P<name>[A-Za-z]+\*?)\}(?s:(?!\\begin\{(?P=name)\}).){0,20000}?\\end\{(?P=name)\})
    | \$(?P<inline>(?:[^$\n\\]|\\.|\n(?![ \t]*\n)){1,2000}+)\$(?!\d) | \\?\\\((?P<round>(?:(?!\\\().){1,2000}?)\\?\\\)
    | (?P<gap>\n[ \t>]*\n|\n(?=[ \t]*(?:[-*+]|\d+[.)])[ \t])) | (?P<word>[^\W_]+|[-.,:;()!?])
    """,
    re.VERBOSE | re.MULTILINE,
)


def markdown_tokens(text: str, file: str) -> tuple[list[Token], str | None]:
    """The tokens, and the title."""
    found: list[Token] = []
    line, position, title = 1, 0, None

    def add(*texts: str) -> None:
        found.extend(Token(own, file, line) for own in texts)

    for match in _PIECE.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        names = (
            "display",
            "bracketed",
            "environment",
            "inline",
            "round",
            "ticked",
            *["code"] * (match["language"] == "math"),
        )
        if name := next((own for own in names if match[own] is not None), None):
            marks = (r"\(", r"\)") if name in ("inline", "round", "ticked") else (r"\[", r"\]")
            source = re.sub(r"(?m)^[ \t]*>(?= |$)", "", match[name]) if _is_quoted(text, position) else match[name]
            add(marks[0])
            found += tokens_of(source, file, line + text.count("\n", position, match.start(name)))
            add(marks[1])
        elif match["front"] and (given := re.search(r"(?m)^title:\s*[\"']?(.*?)[\"']?\s*$", match[0])):
            title = given[1]
        elif match["level"]:
            add(r"\section" if len(match["level"]) < 3 else r"\subsection", "*", "{", "}")
            title = title or text[match.end() : match.end() + 200].partition("\n")[0].strip()
        elif match["gap"]:
            add(PARAGRAPH)
        elif match["word"]:
            add(match["word"], " ")
    return found, title


def _is_quoted(text: str, position: int) -> bool:
    return text[text.rfind("\n", max(0, position - 200), position) + 1 : position].lstrip().startswith(">")
