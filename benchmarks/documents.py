"""Check every document under a folder, list the suspects, and plant errors in steps that were proved.

python benchmarks/documents.py FOLDER [--plant N] [--recheck]

A document is a Markdown file, or a .tex file with a \\documentclass. Errors are planted in the source text of a copy.
"""

import argparse
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

from egregium.verify import check, recheck
from egregium.verify.documents.document import load
from egregium.verify.documents.judge import judge
from egregium.verify.documents.text.steps import COMPARISONS
from egregium.verify.model.options import Options

MISTAKES = {
    "sign": (r"(?<![_^{(,]) ?([-+])(?! ?\\infty)", lambda match: " +" if match[1] == "-" else " -"),
    "number": (r"(?<![_\d.])(?<!_\{)([2-9])(?![\d.])", lambda match: str(int(match[1]) + 1)),
    "factor": (r"^(?: ?\\;)?[ &]*-?(?= ?[a-zA-Z(\\])", lambda match: f"{match[0]} 2 "),
    "exponent": (r"(?<=[a-zA-Z)])\^2", lambda _: ""),
}
LABELS = re.compile(r"_\{[^{}]*\}|\\(?:label|eqref|ref|tag|text\w*|hphantom)\{[^{}]*\}|%.*|(?:\\quad|&&).*")


def documents(folder: Path) -> list[Path]:
    paths = [folder] if folder.is_file() else sorted(folder.rglob("*"))
    mains = [p for p in paths if p.suffix == ".tex" and re.search(rb"(?m)^\s*\\documentclass", p.read_bytes())]
    return mains or [path for path in paths if path.suffix == ".md"]


def planted(line: str, draw: random.Random) -> tuple[str, str] | None:
    """The line with one mistake after its equals sign, outside subscripts and remarks."""
    masked = LABELS.sub(lambda match: "#" * len(match[0]), line)
    if masked.count("=") != 1:
        return None
    start = re.search(r"=\}?", masked).end()
    places = {kind: [*re.finditer(pattern, masked[start:])] for kind, (pattern, _) in MISTAKES.items()}
    if not (kinds := [kind for kind, found in places.items() if found]):
        return None
    match = draw.choice(places[kind := draw.choice(kinds)])
    return kind, line[: start + match.start()] + MISTAKES[kind][1](match) + line[start + match.end() :]


def plant(proved: list, count: int) -> None:
    draw, outcomes = random.Random(0), {True: Counter(), False: Counter()}
    for path, claim in draw.sample(proved, len(proved)):
        if sum(own.total() for own in outcomes.values()) == count:
            break
        step = claim.step
        lines = (path.parent / step.place.file).read_text(errors="replace").split("\n")
        if step.sign != "=" or not (found := planted(lines[step.place.line - 1], draw)):
            continue
        kind, lines[step.place.line - 1] = found
        with tempfile.TemporaryDirectory() as folder:
            if path.suffix == ".tex":
                shutil.copytree(path.parent, folder, dirs_exist_ok=True)
            Path(folder, step.place.file).write_text("\n".join(lines))
            changed = next((own.step for own in load(Path(folder, path.name)).claims if own.id == claim.id), step)
        if changed.right == step.right:
            continue
        verdict = judge(changed, Options(exact_only=True)).verdict
        outcomes["continues" in step.traits][verdict.value] += 1
        if verdict != "suspect":
            print(f"planted {kind}, {verdict}: {path.parent.name}/{claim.id}: {changed.printed}", flush=True)
    print(f"Planted in steps that continue a chain: {dict(outcomes[True])}. In first steps: {dict(outcomes[False])}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="+")
    parser.add_argument("--plant", type=int, default=0, metavar="N", help="how many errors to plant")
    parser.add_argument("--recheck", action="store_true", help="replay every certificate")
    arguments = parser.parse_args()
    counts, chained, proved, start = Counter(), Counter(), [], time.perf_counter()
    for path in (path for folder in arguments.folder for path in documents(folder)):
        report, own = check(path), Counter()
        for claim in (claim for claim in load(path).claims if claim.step.sign in COMPARISONS + "≔"):
            record = report[claim.id].content
            own[outcome := "fault" if record.fault else record.why or record.verdict.value] += 1
            chained[outcome] += "continues" in claim.step.traits
            proved += [(path, claim)] * (outcome == "proved")
            if outcome in ("suspect", "fault"):
                print(f"{outcome}: {path.parent.name}/{claim.id}: {record.printed}\n    {record.edit}", flush=True)
        if arguments.recheck and own["proved"]:
            with tempfile.TemporaryDirectory() as folder:
                own["rejected"] = sum(map(bool, recheck(report.write(folder)).values()))
        if path.suffix == ".tex":
            print(f"{path}: {shares(own)}", flush=True)
        counts += own
    print(f"All: {shares(counts)}\nThose that continue a chain: {dict(+chained)}\n{time.perf_counter() - start:.0f} s")
    if arguments.plant:
        plant(proved, arguments.plant)


def shares(counts: Counter) -> str:
    total, decided = counts.total(), counts["proved"] + counts["supported"] + counts["suspect"]
    others = max(1, total - counts["definition"])
    return (
        f"{total} relations, {dict(+counts)}; {counts['unread'] / max(1, total):.1%} unread, "
        f"{decided / others:.1%} of those that are not definitions decided"
    )


if __name__ == "__main__":
    main()
