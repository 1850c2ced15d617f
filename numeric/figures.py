"""Figures of flows in the plane, and of convergence. They use no global state of Matplotlib."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from .geometry.api import Field, Times, flow_geometry
from .solvers.ode import SolverOptions

ROWS = {"states": "States", "metric": "Metric g", "strain": "Tensor P", "ricci": "Ricci tensor"}
# From Okabe and Ito's and Tol's palettes, which colour-blind readers can tell apart.
_CLASSES, _PALE = ("#0072B2", "#E69F00"), ("#b3d5e8", "#f7e2b3")
_POSITIVE, _NEGATIVE = "#000000", "#AA3377"
_LINES = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9")
_GLYPHS, _GLYPH_SIZE, _DECADES = 36, 0.085, 4
_Array = NDArray[np.float64]
Flow = tuple[Field, ArrayLike, Times, ArrayLike | None, SolverOptions]
"""The field, the points, the times, the points' labels and the solver's settings."""


def plot_flow(
    field: Field, points: ArrayLike, times: Times, labels: ArrayLike | None = None, rows: Sequence[str] = tuple(ROWS),
    **solver: Unpack[SolverOptions],
) -> Figure:  # fmt: skip
    """A column for each time, and rows for the states, the metric, the tensor P and the true Ricci tensor."""
    return plot_flows({"": (field, points, times, labels, solver)}, rows)


def plot_flows(flows: Mapping[str, Flow], rows: Sequence[str]) -> Figure:
    """As `plot_flow` for several named flows, one under another."""
    if not rows or set(rows) - set(ROWS):
        raise ValueError(f"rows are some of {', '.join(ROWS)}")
    columns, height = max(len(flow[2]) for flow in flows.values()), len(flows) * len(rows)
    inches = max(1.4 * columns + 0.5, 9), 1.56 * height + 0.22 * len(flows) + 0.8
    figure = Figure(inches, dpi=110, layout="constrained")
    grid = figure.subplots(height, columns, squeeze=False).reshape(len(flows), len(rows), columns)
    for axes, (name, flow) in zip(grid, flows.items(), strict=True):
        _draw(axes, name, rows, flow)
    _add_legend(figure, rows)
    return figure


def _add_legend(figure: Figure, rows: Sequence[str]) -> None:
    handles = [Line2D([], [], color=c, marker="o", linestyle="", label=f"class {k}") for k, c in enumerate(_CLASSES)]
    notes = ["Each column has its own axes; w is its width."]
    if "metric" in rows:
        notes.append("Ellipses: the unit ball of g, to a common length; axis ratios past 12 are drawn as 12.")
    if {"strain", "ricci"} & set(rows):
        handles += [
            Line2D([], [], color=_POSITIVE, label="positive eigenvalue"),
            Line2D([], [], color=_NEGATIVE, linewidth=2.6, label="negative eigenvalue"),
        ]
        notes.append(
            f"Bars: eigenvectors, with length logarithmic in |eigenvalue| over {_DECADES} decades "
            "below a flow's largest for P; a smaller one is a dot."
        )
    title = "\n".join([" ".join(notes[:-1]), notes[-1]]).strip()
    figure.legend(
        handles=handles, loc="outside lower center", ncols=4, frameon=False, fontsize=9, title=title, title_fontsize=9
    )


def _draw(axes: NDArray[np.object_], name: str, rows: Sequence[str], flow: Flow) -> None:
    """Draw one flow on a grid of axes, with a row for each of `rows` and a column for each time."""
    field, points, times, labels, solver = flow
    states = flow_geometry(field, points, times, **solver).states.cpu().numpy()
    if states.shape[2] != 2:
        raise ValueError("only a flow in the plane can be drawn")
    labels = np.zeros(states.shape[1]) if labels is None else np.asarray(labels)
    classes = np.unique(labels, return_inverse=True)[1].ravel() % 2
    chosen = _spread(states[0])
    colours = [_CLASSES[k] for k in classes[chosen]]
    few = flow_geometry(field, torch.as_tensor(points)[chosen], times, curvature="ricci" in rows, **solver)
    tensors = {"metric": few.metric, "strain": few.network_ricci, **({"ricci": few.ricci} if "ricci" in rows else {})}
    eigen = {row: np.linalg.eigh(values.nan_to_num(0.0).cpu().numpy()) for row, values in tensors.items()}
    top = max(float(abs(eigen["strain"][0]).max()), 1e-300)
    for k, (column, here) in enumerate(zip(axes.T, states, strict=False)):
        low, high = np.nanmin(here, 0), np.nanmax(here, 0)
        centre, width = (low + high) / 2, 1.22 * float((high - low).max()) or 1.0
        for axis, row in zip(column, rows, strict=True):
            xlim, ylim = centre[:, None] + width * np.array([-0.5, 0.5])
            axis.set(xticks=[], yticks=[], aspect="equal", xlim=xlim, ylim=ylim)
            axis.spines[:].set_color("#bbbbbb")
            axis.scatter(*here.T, s=2, linewidths=0, c=np.array(_CLASSES if row == "states" else _PALE)[classes])
            caption = f"w = {width:.2g}"
            if row != "states":
                values, vectors = (part[k] for part in eigen[row])
                if row == "metric":
                    _ellipses(axis, here[chosen], values, vectors, _GLYPH_SIZE * width, colours)
                else:
                    _bars(axis, here[chosen], values / top, vectors, _GLYPH_SIZE * width)
                caption = f"{caption}\n" * (row == rows[0]) + f"max |λ| = {float(f'{abs(values).max():.2g}'):g}"
            axis.set_xlabel(caption, fontsize=8, labelpad=1.5)
            if not k:
                axis.set_ylabel(f"{name}\n{ROWS[row]}".strip(), fontsize=9)
        column[0].set_title(f"t = {float(times[k]):.2g}", fontsize=9, pad=3)


def _spread(points: _Array) -> list[int]:
    """Points far from each other, so that their glyphs do not pile up."""
    chosen, distance = [0], np.full(len(points), np.inf)
    while len(chosen) < min(_GLYPHS, len(points)):
        distance = np.fmin(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(distance.argmax()))
    return chosen


def _ellipses(axis: Axes, centres: _Array, values: _Array, vectors: _Array, size: float, colours: list[str]) -> None:
    ratio = np.sqrt(np.clip(values[:, 0] / np.maximum(values[:, 1], 1e-300), 1 / 144, 1))
    angles = np.degrees(np.arctan2(vectors[:, 1, 0], vectors[:, 0, 0]))
    ellipses = EllipseCollection(1.4 * size + 0 * ratio, 1.4 * size * ratio, angles, units="xy", offsets=centres)
    ellipses.set(offset_transform=axis.transData, facecolor="none", edgecolor=colours, linewidth=0.9)
    axis.add_collection(ellipses)


def _bars(axis: Axes, centres: _Array, values: _Array, vectors: _Array, size: float) -> None:
    lengths = size * np.clip(1 + np.log10(abs(values) + 1e-300) / _DECADES, 0, 1)
    arms = (vectors * lengths[:, None, :]).transpose(0, 2, 1)
    segments = np.stack([centres[:, None] - arms, centres[:, None] + arms], 2)
    for picked, colour, thickness in ((values < 0, _NEGATIVE, 1.7), (values > 0, _POSITIVE, 0.7)):
        axis.add_collection(LineCollection([*segments[picked & (lengths > 0)]], colors=colour, linewidths=thickness))
    axis.scatter(centres[:, 0], centres[:, 1], s=2.5, linewidths=0, c="#444444")


def plot_convergence(panels: Mapping[str, Mapping[str, tuple[Sequence[float], Sequence[float]]]]) -> Figure:
    """Log-log panels of errors against numbers of steps, by panel and then by line."""
    figure = Figure((3.6 * len(panels) + 0.4, 4.4), dpi=110, layout="constrained")
    styles: dict[str, Line2D] = {}
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axis, (title, lines) in zip(axes, panels.items(), strict=True):
        for name, (steps, errors) in lines.items():
            k = list(styles).index(name) if name in styles else len(styles)
            colour, marker = _LINES[k % 7], "osD^vP*"[k % 7]
            (styles[name],) = axis.loglog(steps, errors, color=colour, marker=marker, mfc="none", label=name)
        least = min(errors[0] for _, errors in lines.values())
        first_order = [0.4 * least * steps[0] / n for n in steps]
        (guide,) = axis.loglog(steps, first_order, ":", color="#777777", label="slope of order 1")
        axis.set(title=title, xlabel="number of steps", xticks=steps, xticklabels=[f"{n:g}" for n in steps])
        axis.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
        axis.grid(color="#e5e5e5")
    figure.axes[0].set_ylabel("largest error of an entry")
    figure.legend(handles=[*styles.values(), guide], loc="outside lower center", ncols=3, frameon=False)
    return figure
