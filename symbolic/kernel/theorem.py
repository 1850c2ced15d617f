"""Theorems, and the one way to make them.

A *problem* is something to be settled, and a *rule* settles it from *premises*: other problems, which the rule asks for
as it goes. Any *prover* may answer, with a theorem about exactly that problem or with None. A tactic is a prover that
searches, and a certificate is one that remembers.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..core.terms import Term
from .rings.ring import WORK

R = TypeVar("R", covariant=True)
S = TypeVar("S")
F = TypeVar("F", bound=Callable[..., object])
Argument = Term | int | str | tuple["Argument", ...]

RULES: dict[str, tuple[Callable[..., object], type]] = {}
_SEAL = object()


class Rejected(Exception):
    """Something that was offered as a proof is not one."""


class Problem(Generic[R]):
    """Its docstring says what it means to be settled with a result of type R."""


@dataclass(frozen=True, eq=False)
class Theorem(Generic[R]):
    """A settled problem, with the step that settled it. A premise is None if the rule asked for it and did without."""

    problem: Problem[R]
    result: R
    rule: str
    arguments: tuple[Argument, ...]
    premises: tuple[Theorem[object] | None, ...]
    seal: object

    def __post_init__(self) -> None:
        if self.seal is not _SEAL:
            raise Rejected("only a rule makes a theorem")
        object.__setattr__(self, "seal", None)


Prover = Callable[[Any], Theorem[Any] | None]  # each takes the problems that its rule asks for


class Ask:
    """Puts problems to a prover, and keeps the answers. `work` limits the arithmetic of the rule that asks."""

    def __init__(self, prover: Prover, work: int = WORK) -> None:
        self._prover, self.work = prover, work
        self.answers: list[Theorem[object] | None] = []

    def __call__(self, problem: Problem[S]) -> S | None:
        answer = self._prover(problem)
        if answer is not None and not (
            type(answer) is Theorem and (answer.problem is problem or answer.problem == problem)
        ):
            raise Rejected("a premise is about something else")
        self.answers.append(answer)
        return answer.result if answer else None


def rule(kind: type) -> Callable[[F], F]:
    """Admit a function of the kernel as a rule for problems of this kind. It returns None or False if it does not apply."""

    def admit(function: F) -> F:
        if not function.__module__.startswith(f"{__package__}."):
            raise Rejected("only the kernel has rules")
        RULES[function.__name__] = function, kind
        return function

    return admit


def apply(
    step: Callable[..., object], problem: Problem[S], prover: Prover, *arguments: Argument, work: int = WORK
) -> Theorem[S] | None:
    """The theorem that a rule gives, if its hypotheses hold and the prover supplies the premises that it needs."""
    function, kind = RULES.get(step.__name__, (None, object))
    if function is not step or not isinstance(problem, kind):
        raise Rejected(f"{step.__name__} is not a rule for this problem")
    ask = Ask(prover, work)
    result: Any = step(problem, ask, *arguments)
    if result is None or result is False:
        return None
    return Theorem(problem, result, step.__name__, arguments, tuple(ask.answers), _SEAL)
