"""The numbers behind statistics and orders of convergence, and the figures that show them. Needs torch."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping, Sequence

from PIL import Image, PngImagePlugin

from ..model.evidence import Evidence
from ..model.record import ClaimRecord, Convergence, Statistic
from ..model.suite import Experiment, Figure
from ..model.tree import is_a, walk
from ..papers.ricci_flows import STATISTIC, experiments
from ..search.space import Space
from ..words.measurements import STEPS


def measurements(space: Space, evidence: Evidence) -> list[Statistic | Convergence]:
    found: list[Statistic | Convergence] = []
    for node in walk(space.statement.nodes):
        if is_a(node, STATISTIC):
            experiment, name = node.data
            values = experiments.statistic(experiment.settings, name)
            found.append(Statistic(name, experiment.name, dict(experiment.settings), values))
        elif node in evidence.series:
            found.append(Convergence(STEPS, evidence.series[node]))
    return [entry for entry in found if all(map(math.isfinite, entry.values))]


def picture(figure: Figure, claims: Mapping[str, ClaimRecord]) -> bytes | None:
    """The figure as PNG. A convergence plot has a panel for each first label of its claims' `each`, and a line for the rest."""
    from ...numeric.figures import plot_convergence, plot_flows

    panels: dict[str, dict[str, tuple[Sequence[int], Sequence[float]]]] = {}
    for name in figure.claims:
        panel, _, line = name.partition("[")[2].removesuffix("]").replace("$", r"\$").partition(",")
        label = line.replace(",", ", ") or name.replace("$", r"\$")
        for entry in claims[name].measurements:
            if isinstance(entry, Convergence):
                panels.setdefault(panel, {})[label] = entry.steps, entry.values
    captioned = zip(_captions(figure.experiments), figure.experiments, strict=True)
    runs = {caption: experiments.runs(own.settings)[0] for caption, own in captioned}
    if not panels and not runs:
        return None
    flows = {name: (run.field, run.points, run.times, run.labels, run.solver) for name, run in runs.items()}
    drawn, file = plot_flows(flows, figure.rows) if flows else plot_convergence(panels), io.BytesIO()
    drawn.savefig(file, format="png")
    # With a palette the file is a third of the size.
    small, note = Image.open(file).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE), PngImagePlugin.PngInfo()
    note.add_text("Software", "Egregium")
    small.save(file := io.BytesIO(), "png", optimize=True, pnginfo=note)
    return file.getvalue()


def _captions(shown: Sequence[Experiment]) -> list[str]:
    """For each experiment, the settings of its data that vary among them. Their names, if that leaves two alike."""
    settings = [dict(experiment.settings) for experiment in shown]
    keys = [key for key in ("data", "coordinates", "noise", "noise_kind") if len({own[key] for own in settings}) > 1]
    captions = [", ".join(f"noise {own[key]}" if key == "noise" else str(own[key]) for key in keys) for own in settings]
    names = [experiment.name for experiment in shown]
    return captions if len(set(captions)) == len(set(names)) else names
