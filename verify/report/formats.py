"""The record as HTML, Markdown, LaTeX, JUnit XML and JSON. Each format escapes the users' text in its own way."""

from __future__ import annotations

import base64
import functools
import json

import jinja2

from ..model.errors import printable
from ..model.record import ClaimRecord, Json, ReportRecord
from . import evidence, findings, paragraphs, parts, prose, residuals
from .markup import markdown, tex
from .markup.mathml import mathml


def render(name: str, **values: object) -> str:
    template, report = _templates().get_template(f"{name}.jinja"), values.get("report")
    if name == "review.md" and isinstance(report, ReportRecord):
        opening = findings.opening(report, findings.statements(report))
        return paragraphs.review(report, lambda shown, rest: template.render(opening=opening, shown=shown, rest=rest))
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


def _junit(claim: ClaimRecord) -> str | None:
    """The element that says why a test case did not pass."""
    if claim.fault or not claim.met:
        return "error" if claim.fault else "failure"
    return "skipped" if claim.verdict == "unchecked" else None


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
    environment.globals.update(
        prose=prose, residuals=residuals, evidence=evidence, findings=findings, paragraphs=paragraphs
    )
    environment.tests.update(
        code=lambda part: isinstance(part, parts.Code), math=lambda part: isinstance(part, parts.Math)
    )
    environment.filters.update(
        text=markdown.text,
        code=markdown.code,
        cell=lambda code: code.replace("|", "\\|"),
        paragraph=markdown.paragraph,
        printable=printable,
        mathml=mathml,
        base64=lambda data: base64.b64encode(data).decode(),
        junit=_junit,
        tex=tex.text,
        tex_paragraph=tex.paragraph,
        tex_code=tex.code,
        typeset=lambda paragraph, claim: parts.Setter(claim)(paragraph),
        plain=parts.plain,
    )
    return environment
