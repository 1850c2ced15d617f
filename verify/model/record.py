"""The content of report.json, from which every other output is made. docs/reports.md describes each key."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Enum
from typing import Any, Literal, TypeAlias

from .evidence import Agreement, Verdict
from .suite import Conventions, Presentation

Json: TypeAlias = Any  # as the json module reads and writes it
Rationals: TypeAlias = "str | list[Rationals] | None"  # a fraction as text, or an array of them
Floats: TypeAlias = "float | list[Floats]"
HintKind = Literal["factor", "convention", "transpose", "order", "sectional", "condition", "domain"]
_OPTIONAL = {"optional": True}  # marks a field that has no key in JSON while it has its default value


def to_json(value: object) -> Json:
    """A record, or any part of one, as dictionaries, lists, text and numbers."""
    if value is None or isinstance(value, str | float | int):
        return value.value if isinstance(value, Enum) else value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if is_dataclass(value):
        pairs = ((own, getattr(value, own.name)) for own in fields(value))
        return {own.name: to_json(item) for own, item in pairs if not (own.metadata and item == own.default)}
    assert isinstance(value, Mapping), value
    return {key: to_json(item) for key, item in value.items()}


class Attachment(Enum):
    """A kind of file that belongs to one claim. The value is the pattern of its path in the report's folder.

    Its first 400 bytes must say `Written by Egregium` or `"generator": "Egregium"`, or no later run may replace it.
    """

    REPRODUCER = "reproduce/{}.py"
    CERTIFICATE = "proofs/{}.json"


@dataclass(frozen=True)
class Entry:
    index: tuple[int, ...]
    text: str
    latex: str


@dataclass(frozen=True)
class ClosedForm:
    """An array of formulas, by its entries that are not zero."""

    shape: tuple[int, ...]
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Parsed:
    """A claim as it was read, in LaTeX. None stands for a formula that is too long to typeset."""

    check: str | None
    definitions: Mapping[str, str | None]


@dataclass(frozen=True)
class Display:
    """A claim in a paper's notation: the relation, an equation for each name in it, and what its signs stand for."""

    check: str
    definitions: Mapping[str, str | None]
    terms: Sequence[str]
    """Sentences of ours, with LaTeX between dollar signs."""
    relations: Mapping[str, str | None] = field(default_factory=dict)
    """By their texts, the assumptions and the links of a chain."""


@dataclass(frozen=True, kw_only=True)
class Witness:
    """A counterexample. An exact value is empty if there is none, and None if it is too long to print."""

    point: Mapping[str, Rationals]
    functions: Mapping[str, str | None] | None = field(default=None, metadata=_OPTIONAL)
    component: tuple[int, ...]
    left: str
    right: str
    difference: str
    error: float
    certified: bool
    weights: Mapping[str, Mapping[str, Floats]] | None = field(default=None, metadata=_OPTIONAL)
    left_exact: str | None = field(default="", metadata=_OPTIONAL)
    right_exact: str | None = field(default="", metadata=_OPTIONAL)
    link: str | None = field(default=None, metadata=_OPTIONAL)
    """The relation in a chain that fails."""
    compared: str = field(default="", metadata=_OPTIONAL)
    """A sentence on what `left` and `right` are, if they are not the sides as they were written."""


@dataclass(frozen=True)
class Hint:
    """A change under which a refuted claim is proved, or else supported."""

    kind: HintKind
    value: str
    equations: tuple[str, ...] = field(default=(), metadata=_OPTIONAL)
    assume: tuple[str, ...] = field(default=(), metadata=_OPTIONAL)
    proved: bool = field(default=True, metadata=_OPTIONAL)


@dataclass(frozen=True)
class Search:
    points: int
    held: int
    failed: int
    left_out: Mapping[str, int]
    worst_residual: float | None
    worst_point: Mapping[str, Rationals] | None
    resolution: float | None


@dataclass(frozen=True)
class Residuals:
    """Each point is the symbol's value, the residual, and whether the claim fails there."""

    symbol: str
    points: Sequence[tuple[float, float, bool]]


@dataclass(frozen=True)
class Statistic:
    """A statistic of an experiment, with a value for each seed."""

    statistic: str
    experiment: str
    settings: Mapping[str, str | float]
    values: Sequence[float]


@dataclass(frozen=True)
class Convergence:
    """The error at each number of steps."""

    steps: Sequence[int]
    values: Sequence[float]


@dataclass(frozen=True)
class Place:
    """The file is relative to the folder of the document's main file."""

    file: str
    line: int


@dataclass(frozen=True)
class Edit:
    """A change to a document's step, in LaTeX, after which it is proved, or else supported."""

    kind: str
    side: str
    before: str
    after: str
    proved: bool


@dataclass(frozen=True)
class ClaimRecord:
    id: str
    verdict: Verdict
    reason: str
    expect: str | None
    met: bool
    where: str | None
    says: str | None
    check: str | None
    definitions: Mapping[str, str]
    parsed: Parsed | None = None
    repair: str | None = None
    caveats: Sequence[str] = ()
    domain: Sequence[str] = ()
    conditions: Sequence[str] = ()
    closed_forms: Mapping[str, ClosedForm | None] = field(default_factory=lambda: {"left": None, "right": None})
    witness: Witness | None = None
    hints: Sequence[Hint] = ()
    search: Search | None = None
    residuals: Residuals | None = None
    agreement: Agreement | None = None
    measurements: Sequence[Statistic | Convergence] = ()
    fault: bool = False
    reproducer: str | None = None
    certificate: str | None = None
    display: Display | None = field(default=None, metadata=_OPTIONAL)
    presentation: Presentation | None = field(default=None, metadata=_OPTIONAL)
    steps: Sequence[str] = field(default=(), metadata=_OPTIONAL)
    """The main steps of its proof, with formulas of the claim language between backticks."""
    axes: Sequence[str] = field(default=(), metadata=_OPTIONAL)
    """The coordinates that name the indices of its sides."""
    instance: Mapping[str, str] | None = field(default=None, metadata=_OPTIONAL)
    """The values of the integers that the closed forms, the search and the agreement are about."""
    source: Place | None = field(default=None, metadata=_OPTIONAL)
    """This and the rest are for a step of a document."""
    why: str | None = field(default=None, metadata=_OPTIONAL)
    printed: str | None = field(default=None, metadata=_OPTIONAL)
    typeset: str | None = field(default=None, metadata=_OPTIONAL)
    given: Sequence[str] = field(default=(), metadata=_OPTIONAL)
    quantities: Mapping[str, str] | None = field(default=None, metadata=_OPTIONAL)
    letters: Mapping[str, str] | None = field(default=None, metadata=_OPTIONAL)
    """The LaTeX for every name, where `quantities` leaves out those that a name spells."""
    symbols: Mapping[str, Json] | None = field(default=None, metadata=_OPTIONAL)
    assume: Sequence[str] = field(default=(), metadata=_OPTIONAL)
    edit: Edit | None = field(default=None, metadata=_OPTIONAL)

    def with_paths(self, paths: Mapping[Attachment, str]) -> ClaimRecord:
        return replace(self, reproducer=paths.get(Attachment.REPRODUCER), certificate=paths.get(Attachment.CERTIFICATE))


@dataclass(frozen=True)
class Sample:
    """The entries of one side of a claim at a table's point, and their largest error."""

    route: Literal["exact", "numeric"]
    values: Sequence[float]
    error: float


@dataclass(frozen=True)
class Row:
    id: str
    shape: tuple[int, ...]
    left: Sample | None
    right: Sample | None
    difference: float | None


@dataclass(frozen=True)
class TableRecord:
    title: str
    says: str | None
    headings: tuple[str, str]
    point: Mapping[str, str]
    rows: Sequence[Row]


@dataclass(frozen=True)
class FigureRecord:
    file: str
    title: str
    says: str | None


@dataclass(frozen=True)
class Subset:
    only: Sequence[str]
    total: int


@dataclass(frozen=True)
class Run:
    sha256: Mapping[str, str]
    seed: int
    exact_only: bool
    versions: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class ReportRecord:
    format: int = 1
    generator: str = "Egregium"
    complete: bool
    subset: Subset | None
    title: str
    says: str | None
    conventions: Conventions
    claims: Sequence[ClaimRecord]
    tables: Sequence[TableRecord]
    figures: Sequence[FigureRecord]
    run: Run
    notes: Sequence[str] | None = field(default=None, metadata=_OPTIONAL)
    """Only for a document: the files and macros that could not be read."""
