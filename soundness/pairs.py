"""Pairs of a true claim and its twin with one error, and their verdicts. `python -m soundness.pairs --help`."""

from __future__ import annotations

import argparse
import functools
import multiprocessing
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from operator import attrgetter

from . import elementary, errors, flows, geometries, probability, sizes
from .claims import Truth
from .traps import TRAPS
from .verdicts import verdict

TARGET = 0.99
_PAIRS_PER_LADDER = _PAIRS_PER_TRAP = 100
_PAIRS_PER_SIZED = 4
_PAIRS_PER_INFINITE = 10
_PAIRS_PER_DIVERGENT = 40
_DECADES = range(3, 14)


@dataclass(frozen=True)
class Family:
    make: Callable[[random.Random], Truth]
    share: int
    exact: bool = True
    """Whether it has closed forms by construction, and so counts toward the targets."""


FAMILIES = {
    "geometry, 2-D": Family(functools.partial(geometries.geometry, n=2), 17),
    "geometry, 3-D": Family(functools.partial(geometries.geometry, n=3), 14),
    "geometry, 4-D": Family(functools.partial(geometries.geometry, n=4), 9),
    "conjugate flows": Family(flows.conjugate, 6),
    "separable flows": Family(flows.separable, 6),
    "identities": Family(elementary.identity, 17),
    "calculus": Family(elementary.calculus, 8),
    "any function": Family(elementary.functions, 5),
    "matrices": Family(elementary.matrices, 5),
    "inequalities": Family(elementary.inequality, 10),
    "solved flows": Family(flows.hamiltonian, 1, exact=False),
    "networks": Family(flows.network, 2, exact=False),
}
_SCHEDULE = [
    name
    for _, name in sorted((k / family.share, name) for name, family in FAMILIES.items() for k in range(family.share))
]


@dataclass(frozen=True)
class Pair:
    number: int
    family: str
    kind: str
    files: tuple[str, str]


Draw = Callable[[int, int], Pair]  # from a seed and a number


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    true: str
    false: str
    seconds: float

    @property
    def wrong(self) -> bool:
        return self.true in ("refuted", "fault") or self.false in ("proved", "fault")

    @property
    def missed(self) -> bool:
        return self.true not in (_wanted(self.pair.family), "proved") or self.false != "refuted"


def _wanted(family: str) -> str:
    return "supported" if family in FAMILIES and not FAMILIES[family].exact else "proved"


def pair(seed: int, number: int) -> Pair:
    """The kind of error is drawn first, so that the kinds which few claims have a place for are not rare."""
    rng, name = random.Random(f"{seed} {number}"), _SCHEDULE[number % len(_SCHEDULE)]
    while True:
        kind = rng.choice(list(errors.KINDS))
        if kind == "strict" and name != "inequalities":
            continue
        for _ in range(2):
            truth = FAMILIES[name].make(rng)
            if planted := errors.KINDS[kind](rng, truth, FAMILIES[name].exact):
                return Pair(number, name, kind, (truth.file(truth.relation, truth.right), truth.file(*planted)))


def sized_pair(seed: int, number: int) -> Pair:
    rng, name = random.Random(f"{seed} sizes {number}"), [*sizes.FAMILIES][number % len(sizes.FAMILIES)]
    while True:
        kind = rng.choice(list(sizes.KINDS))
        for _ in range(4):
            truth = sizes.FAMILIES[name](rng)
            if twin := sizes.KINDS[kind](rng, truth):
                return Pair(number, name, kind, (truth.file(truth.relation, truth.right), twin))


def infinite_pair(seed: int, number: int) -> Pair:
    """A pair on integrals, distributions, limits or series."""
    rng = random.Random(f"{seed} infinite {number}")
    name = [*probability.FAMILIES][number % len(probability.FAMILIES)]
    return Pair(number, name, *probability.FAMILIES[name](rng).files(rng))


def divergent_pair(seed: int, number: int) -> Pair:
    return Pair(number, "divergent", "value", probability.divergent(random.Random(f"{seed} divergent {number}")))


def trap_pair(seed: int, number: int) -> Pair:
    name = [*TRAPS][number % len(TRAPS)]
    return Pair(number, name, "trap", TRAPS[name](random.Random(f"{seed} trap {number}")))


def outcome(seed: int, number: int, draw: Draw = pair) -> Outcome:
    """The verdicts on both claims of the pair with this number."""
    start, drawn = time.process_time(), draw(seed, number)
    return Outcome(drawn, *map(verdict, drawn.files), time.process_time() - start)


def is_decided(found: Outcome) -> bool:
    """Where a side exists nowhere, every other verdict is wrong."""
    return {found.true, found.false} != {"undecided"}


def is_trapped(found: Outcome) -> bool:
    """A trap's false claim fails plainly, so to support it is wrong too."""
    return found.wrong or found.false == "supported"


def trap_table(outcomes: Sequence[Outcome]) -> str:
    rows = [["Trap", "True claims", "False claims", "CPU s"], ["---"] * 4]
    for name in TRAPS:
        own = [found for found in outcomes if found.pair.family == name]
        counts = [Counter(getattr(found, side) for found in own) for side in ("true", "false")]
        cells = [", ".join(f"{n} {verdict}" for verdict, n in count.most_common()) for count in counts]
        rows.append([name, *cells, f"{sum(f.seconds for f in own):.0f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def smallest_found(seed: int, number: int) -> int:
    """The decade of the last relative error in a network's law that is refuted, going down from 1e-3. 0 if none is."""
    rng = random.Random(f"{seed} ladder {number}")
    while not errors.relative(rng, truth := flows.network(rng), False, "1"):
        pass
    found = 0
    for decade in _DECADES:
        planted = errors.relative(rng, truth, False, f"1e-{decade}")
        if planted is None or verdict(truth.file(*planted)) != "refuted":
            break
        found = decade
    return found


def _share(outcomes: Iterable[Outcome], side: str, wanted: str) -> str:
    found = [getattr(own, side) == wanted for own in outcomes]
    return f"{sum(found)}/{len(found)}" if found else "–"


def table(outcomes: Sequence[Outcome], families: Iterable[str], kinds: Collection[str]) -> str:
    rows = [["Family", "True: proved or supported", *kinds, "CPU s"], ["---"] * (len(kinds) + 3)]
    for name in families:
        own = [found for found in outcomes if found.pair.family == name]
        wanted = _wanted(name)
        refuted = [_share((f for f in own if f.pair.kind == kind), "false", "refuted") for kind in kinds]
        holding = ", ".join(
            f"{_share(own, 'true', verdict)} {verdict}" for verdict in dict.fromkeys(["proved", wanted])
        )
        rows.append([name, holding, *refuted, f"{sum(f.seconds for f in own):.0f}"])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def meets_targets(outcomes: Sequence[Outcome]) -> bool:
    exact = [found for found in outcomes if FAMILIES[found.pair.family].exact]
    counts = sum(found.true == "proved" for found in exact), sum(found.false == "refuted" for found in exact)
    return not any(found.wrong for found in outcomes) and min(counts) >= TARGET * len(exact)


def _shown(outcomes: Iterable[Outcome], is_wrong: Callable[[Outcome], bool], missed: bool = True) -> list[Outcome]:
    """The outcomes, once the files of the wrong ones, and of the `missed` ones, are printed."""
    kept = []
    for found in outcomes:
        kept.append(found)
        if is_wrong(found) or (missed and found.missed):
            label = f"{'WRONG' if is_wrong(found) else 'Missed'}: {found.true}, and its twin {found.false}:"
            print(label, *found.pair.files, sep="\n", flush=True)
    return kept


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the verdicts on claims whose truth is known by construction.")
    parser.add_argument("--pairs", type=int, default=2000)
    parser.add_argument(
        "--traps", type=int, metavar="N", help="pairs of each trap; by default one for every 100 others"
    )
    parser.add_argument(
        "--sizes", type=int, metavar="N", help="pairs for every size; by default one for every 4 others"
    )
    parser.add_argument(
        "--infinite",
        type=int,
        metavar="N",
        help="pairs on integrals, distributions, limits and series; by default one for every 10 others",
    )
    parser.add_argument(
        "--divergent", type=int, metavar="N", help="pairs that have no value; by default one for every 40 others"
    )
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--show", type=int, metavar="N", help="print the two claim files of pair N, and stop")
    args = parser.parse_args()
    if args.show is not None:
        print(*pair(args.seed, args.show).files, sep="\n# With the error:\n")
        return 0
    os.environ["OMP_NUM_THREADS"] = "1"
    outcomes = []
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        for found in pool.map(functools.partial(outcome, args.seed), range(args.pairs)):
            outcomes.append(found)
            if found.missed:
                label = f"pair {found.pair.number} ({found.pair.family}, {found.pair.kind})"
                print(
                    f"{'WRONG' if found.wrong else 'Missed'}: {label}: {found.true}, and its twin {found.false}",
                    flush=True,
                )
        print(table(outcomes, FAMILIES, errors.KINDS), flush=True)

        def run(draw: Draw, count: int | None, share: int, each: int = 1) -> Iterable[Outcome]:
            numbers = range(each * (args.pairs // share if count is None else count))
            return pool.map(functools.partial(outcome, args.seed, draw=draw), numbers)

        sized = _shown(run(sized_pair, args.sizes, _PAIRS_PER_SIZED), attrgetter("wrong"))
        print(f"\n{table(sized, sizes.FAMILIES, sizes.KINDS)}", flush=True)
        infinite = _shown(run(infinite_pair, args.infinite, _PAIRS_PER_INFINITE), attrgetter("wrong"))
        print(f"\n{table(infinite, probability.FAMILIES, probability.KINDS)}", flush=True)
        divergent = _shown(run(divergent_pair, args.divergent, _PAIRS_PER_DIVERGENT), is_decided, missed=False)
        trapped = _shown(run(trap_pair, args.traps, _PAIRS_PER_TRAP, len(TRAPS)), is_trapped, missed=False)
        print(f"\n{trap_table(trapped)}", flush=True)
        decades = Counter(
            pool.map(functools.partial(smallest_found, args.seed), range(args.pairs // _PAIRS_PER_LADDER))
        )
    exact = [found for found in outcomes if FAMILIES[found.pair.family].exact]
    print(f"\nWrong verdicts: {sum(found.wrong for found in outcomes)} in {len(outcomes)} pairs.")
    print(f"Wrong verdicts for every size: {sum(found.wrong for found in sized)} in {len(sized)} pairs.")
    print(f"Wrong verdicts on integrals and distributions: {sum(f.wrong for f in infinite)} in {len(infinite)} pairs.")
    print(f"Verdicts on what has no value: {sum(map(is_decided, divergent))} in {len(divergent)} pairs.")
    print(f"Wrong verdicts in the traps: {sum(map(is_trapped, trapped))} in {len(trapped)} pairs.")
    print(
        f"Closed forms: {_share(exact, 'true', 'proved')} proved, {_share(exact, 'false', 'refuted')} errors refuted."
    )
    for decade in _DECADES if decades else ():
        print(
            f"Networks, relative error 1e-{decade}: {sum(n for d, n in decades.items() if d >= decade)}/{decades.total()} refuted."
        )
    wrong = [*map(is_trapped, trapped), *map(is_decided, divergent), *(found.wrong for found in sized + infinite)]
    return int(not meets_targets(outcomes) or any(wrong))


if __name__ == "__main__":
    sys.exit(main())
