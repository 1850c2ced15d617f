"""The record as HTML, Markdown, LaTeX, JUnit XML and JSON. Each format escapes the users' text in its own way."""

from __future__ import annotations

import base64
import functools
import json
import re

import jinja2
from latex2mathml.converter import convert
from markupsafe import Markup

from ..model.errors import printable
from ..model.record import ClaimRecord, ClosedForm, Json
from . import prose, residuals, tex
from .notation import typeset_name


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.jinja").render(values)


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


def _markdown_text(text: str) -> str:
    """The text with Markdown's marks escaped as entities: some renderers read a backslash as the start of mathematics."""
    return re.sub(
        r"[\\`*_\[\]<>|&~$#!@]|^[-+=]|(?<=^\d)[.)]|:(?=//)|(?<=www)\.",
        lambda m: f"&#{ord(m[0])};",
        printable(str(text)).strip(),
    )


def _markdown_code(text: str) -> str:
    text = " ".join(printable(str(text)).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _markdown_paragraph(parts: list[str]) -> str:
    return " ".join(_markdown_code(part) if isinstance(part, prose.Code) else _markdown_text(part) for part in parts)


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


@functools.lru_cache(maxsize=4096)
def _mathml(latex: str) -> Markup:
    """The formula as MathML. It is safe as markup, since we printed it: a user's text in it is only letters and digits."""
    try:
        return Markup(convert(latex).replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ' displaystyle="true"'))
    except Exception:  # the converter knows only a part of LaTeX, and has no one class for its errors
        return Markup("<code>{}</code>").format(latex)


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
    environment.globals.update(prose=prose, residuals=residuals, laid_out=laid_out, typeset_name=typeset_name)
    environment.tests.update(code=lambda part: isinstance(part, prose.Code))
    environment.filters.update(
        text=_markdown_text,
        code=_markdown_code,
        cell=lambda code: code.replace("|", "\\|"),
        paragraph=_markdown_paragraph,
        printable=printable,
        mathml=_mathml,
        base64=lambda data: base64.b64encode(data).decode(),
        junit=_junit,
        tex=tex.text,
        tex_code=tex.code,
        tex_math=tex.math,
    )
    return environment
