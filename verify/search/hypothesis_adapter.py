"""The only module that uses the Hypothesis library, including its private parts. It draws and shrinks small integers."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from random import Random

import hypothesis
from hypothesis import configuration, control
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

Draw = tuple[list[int], list[int]]
Picks = tuple[int, ...]


@functools.lru_cache(maxsize=256)
def draws(indices: int, largest: int, weights: int, seed: int, count: int) -> list[Draw]:
    """Up to `count` pairs of lists: `indices` integers from 0 to `largest`, and `weights` integers from -2 to 2."""
    found: list[Draw] = []
    first = st.lists(st.integers(0, 8) | st.integers(0, largest), min_size=indices, max_size=indices)

    with _isolated():

        @_settings(count, hypothesis.Phase.generate)
        @hypothesis.seed(seed)
        @hypothesis.given(st.tuples(first, st.lists(st.integers(-2, 2), min_size=weights, max_size=weights)))
        def collect(draw: Draw) -> None:
            found.append(draw)

        collect()
    return found


def least_picks(sizes: Sequence[int], accept: Callable[[Picks], bool], seed: int, budget: int) -> Picks | None:
    """An index below each size, as low as can be found, such that `accept` holds. It must hold for the highest ones."""
    # Most draws land on the highest index, so Hypothesis soon has a case to shrink.
    strategy = st.tuples(*[st.integers(0, 3 * size).map(functools.partial(min, size - 1)) for size in sizes])
    with suppress(NoSuchExample), _isolated():
        settings = _settings(budget, hypothesis.Phase.generate, hypothesis.Phase.shrink)
        return hypothesis.find(strategy, accept, settings=settings, random=Random(seed))
    return None


def _settings(examples: int, *phases: hypothesis.Phase) -> hypothesis.settings:
    return hypothesis.settings(
        hypothesis.settings.get_profile("default"), max_examples=examples, phases=phases, database=None, deadline=None,
        derandomize=False, backend="hypothesis", print_blob=False, report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck), verbosity=hypothesis.Verbosity.quiet,
    )  # fmt: skip


@contextmanager
def _isolated() -> Iterator[None]:
    """Keep the literals of loaded modules out of Hypothesis's draws. It then has nothing to cache, and gets no folder.

    With those literals a seed would not fix the draws, and collecting them takes longer than a small claim does.
    A test that seems to be running is hidden too: it is the caller's own, or was left by an interruption.
    """
    home, collect = vars(configuration).get("__hypothesis_home_directory"), providers._get_local_constants
    configuration.set_hypothesis_home_dir(os.devnull)
    providers._get_local_constants = Constants
    try:
        with control._current_build_context.with_value(None):
            yield
    finally:
        providers._get_local_constants = collect
        configuration.set_hypothesis_home_dir(home)
