"""The record as HTML, Markdown, LaTeX, JUnit XML and JSON. Each format escapes the users' text in its own way."""

from __future__ import annotations

import base64
import functools
import itertools
import json
import re
from collections.abc import Iterable

import jinja2

from ..model.errors import printable
from ..model.record import ClaimRecord, ClosedForm, Json, ReportRecord
from . import findings, prose, residuals, steps, tex
from .mathml import mathml

_UNMARKED = {
    "\\\\": r" \cr ", r"\,": r"\thinspace ", r"\;": r"\ ", r"\!": "", r"\|": r"\Vert ", r"\{": r"\lbrace ", r"\}": r"\rbrace ",
    r"\_": r"\ ", "_": " _ ", "<": r"\lt ", ">": r"\gt ", "|": r"\vert ", "*": r"\ast ",
}  # fmt: skip


def render(name: str, **values: object) -> str:
    template, report = _templates().get_template(f"{name}.jinja"), values.get("report")
    if name == "review.md" and isinstance(report, ReportRecord):
        return findings.review(report, lambda shown, rest: template.render(values, shown=shown, rest=rest))
    return template.render(values)


def as_json(value: Json, indent: str = "") -> str:
    """JSON text, indented only where a part does not fit on a line."""
    flat = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(flat) + len(indent) <= 140 or not isinstance(value, dict | list) or '"' not in flat:
        return flat
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + as_json(item, inner) for item in value) + f"\n{indent}]"
    rows = ",\n".join(f"{inner}{as_json(k)}: {as_json(v, inner)}" for k, v in value.items())
    return f"{{\n{rows}\n{indent}}}" + "\n" * (not indent)


def _escaped(text: str) -> str:
    """The text with Markdown's marks as entities: some renderers read a backslash as the start of mathematics.

    Square brackets stay, since without a bracket or a colon after them they make no link.
    """
    marks = r"[\\`*|&~$#!@]|<(?![ =])|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:]|^\s*[-+=>(:]|(?<=^\d)[.)]|:(?=//)|(?<=www)\."
    return re.sub(marks, lambda m: f"{m[0][:-1]}&#{ord(m[0][-1])};", printable(str(text)))


def _markdown_text(text: str) -> str:
    return _escaped(str(text).strip())


def _markdown_math(latex: str) -> str:
    """TeX that reaches MathJax unchanged, whether or not Markdown reads it first."""
    spelt = re.sub(r"\\[^A-Za-z]|[_<>|*]", lambda m: _UNMARKED.get(m[0], m[0]), latex).replace("](", "] (")
    return f"${' '.join(spelt.split())}$"


def _markdown_code(text: str) -> str:
    text = " ".join(printable(str(text)).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _markdown_paragraph(parts: list[str]) -> str:
    def written(kind: type[str], own: Iterable[str]) -> str:
        if kind is prose.Math or kind is prose.Code:
            return "".join(map(_markdown_math if kind is prose.Math else _markdown_code, own))
        return _escaped("".join(own))

    return "".join(written(kind, own) for kind, own in itertools.groupby(parts, type)).strip()


def _tex_paragraph(parts: list[str]) -> str:
    writers = {prose.Math: tex.math, prose.Code: tex.code}
    return "".join(writers.get(type(part), tex.text)(part) for part in parts)


def _junit(claim: ClaimRecord) -> str | None:
    """The element that says why a test case did not pass."""
    if claim.fault or not claim.met:
        return "error" if claim.fault else "failure"
    return "skipped" if claim.verdict == "unchecked" else None


def laid_out(form: ClosedForm) -> list[tuple[str, str]]:
    """In LaTeX: a small matrix or vector as one, and any other array by its non-zero entries."""
    shape, entries = form.shape, {entry.index: entry.latex for entry in form.entries}
    if entries and len(shape) in (1, 2) and max(shape) <= 4 and max(len(e.text) for e in form.entries) <= 32:
        columns = range(shape[1] if shape[1:] else 1)
        rows = [[entries.get((i, j)[: len(shape)], "0") for j in columns] for i in range(shape[0])]
        return [("", r"\begin{pmatrix}" + r" \\ ".join(" & ".join(row) for row in rows) + r"\end{pmatrix}")]
    return prose.grouped(entries.items())


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("egregium.verify.report", "templates"),
        autoescape=jinja2.select_autoescape(["html.jinja", "xml.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(prose=prose, residuals=residuals, laid_out=laid_out, findings=findings, steps=steps)
    environment.tests.update(
        code=lambda part: isinstance(part, prose.Code), math=lambda part: isinstance(part, prose.Math)
    )
    environment.filters.update(
        text=_markdown_text,
        code=_markdown_code,
        cell=lambda code: code.replace("|", "\\|"),
        paragraph=_markdown_paragraph,
        printable=printable,
        mathml=mathml,
        base64=lambda data: base64.b64encode(data).decode(),
        junit=_junit,
        tex=tex.text,
        tex_paragraph=_tex_paragraph,
        tex_code=tex.code,
        tex_math=tex.math,
    )
    return environment
