"""A document's conditionals: which of their branches is read."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..latex import commands as c
from .definitions import Macro, Stream, text_of

_TRUE = c.commands("iftrue ifmmode")
_PRIMITIVE = c.commands("if ifx ifnum ifdim ifodd ifcase ifcat ifdefined ifcsname ifhmode ifvmode ifvoid ifpdf")
BRANCHING = c.commands(
    """@ifstar @ifnextchar ifthenelse ifstrempty ifblank IfBlankTF IfNoValueTF IfNoValueT IfValueTF IfValueT IfBooleanTF
    IfBooleanT"""
)
KNOWN = {*c.ACCENTS, *c.SYNONYMS, *c.FONTS, *c.IGNORED}


class Conditions:
    def __init__(self, macros: Mapping[str, Macro], prelude: Mapping[str, Macro]) -> None:
        """`macros` has the meanings as they change, which start as those of the `prelude`."""
        self._macros, self._prelude = macros, prelude
        self.flags: dict[str, bool] = {r"\iffalse": False, **dict.fromkeys(_TRUE, True)}

    def obeyed(self, text: str, stream: Stream) -> bool:
        """Carry out a command, if it sets a flag or is a part of one of TeX's own conditionals."""
        flag = rf"\if{text[1:].removesuffix('true').removesuffix('false')}"
        if text == r"\setboolean":
            name = stream.text()
            self.flags[rf"\if{name}"] = stream.text() == "true"
        elif text == r"\newif":
            self.flags[stream.text()] = False
        elif flag in self.flags and flag[3:] != text[1:]:
            self.flags[flag] = text.endswith("true")
        elif not (text in self.flags or text in _PRIMITIVE or text in (r"\else", r"\fi")):
            return False
        elif not self._holds(text, stream):
            self._skip(stream, (r"\fi",) if text == r"\else" else (r"\else", r"\fi"))
        return True

    def branch(self, text: str, stream: Stream) -> bool:
        """Leave one of a command's last two arguments in the stream, or both if its test cannot be decided."""
        test = "*" if text == r"\@ifstar" else stream.text().replace(r"\bgroup", "{")
        branches = stream.argument(), [] if text.endswith("T") else stream.argument()
        holds: bool | None
        if text.startswith(r"\@"):
            holds = stream.accept(test) if text == r"\@ifstar" else stream.peek() == test
        elif text != r"\ifthenelse":
            holds = (test in ("-NoValue-", "")) != text.startswith((r"\IfValue", r"\IfBoolean"))
        elif found := re.fullmatch(r"\\equal *\{([^{}]*)\} *\{([^{}]*)\}|\\isempty *\{(.*)\}", test):
            holds = self._meaning(found[1] or found[3] or "") == self._meaning(found[2] or "")
        else:
            holds = self.flags.get(re.sub(r"^\\boolean *\{(\w+)\}$", r"\\if\1", test))
        stream.push([*branches[0], *branches[1]] if holds is None else branches[not holds])
        return holds is not None

    def _meaning(self, text: str) -> str:
        return text_of(self._macros[text].body) if text in self._macros else re.sub(r"^\\@?empty$", "", text)

    def _holds(self, text: str, stream: Stream) -> bool:
        """A condition that cannot be decided holds."""
        if text == r"\ifdefined":
            return self._macros.get(name := stream.text()) not in (None, self._prelude.get(name))
        if text == r"\ifx" or (text == r"\if" and (stream.peek().isdigit() or stream.peek() == r"\relax")):
            first, second = self._compared(stream), self._compared(stream)
            is_unknown = first[:1] == "\\" and first not in (*KNOWN, *c.LETTERS, *c.MARKS, r"\infty")
            return first == second or (is_unknown and second in (r"\relax", r"\undefined", r"\@undefined"))
        if text == r"\ifnum":
            start = "".join(own.text for own in stream.stack[:-6:-1]).replace(" ", "")
            return not (start[1:2] == "=" and start[:3:2].isdigit() and start[0] != start[2:3])
        return self.flags.get(text, text != r"\else")

    def _compared(self, stream: Stream) -> str:
        """The meaning of the next token, where \\detokenize{…} stands for its argument."""
        if stream.accept(r"\detokenize"):
            stream.push(stream.argument())
        return self._meaning(stream.stack.pop().text if stream.peek() else "")

    def _skip(self, stream: Stream, ends: tuple[str, ...]) -> None:
        depth = 0
        while stream.stack:
            text = stream.stack.pop().text
            if not depth and text in ends:
                return
            depth += (text in self.flags or text in _PRIMITIVE or text.startswith(r"\if@")) - (text == r"\fi")
