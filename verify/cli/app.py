"""The egregium command: its options and exit codes. Each command's work is imported only when it runs."""

from __future__ import annotations

import contextlib
import functools
import gc
import glob
import os
import traceback
from collections.abc import Callable
from os.path import expanduser
from pathlib import Path
from typing import Annotated, ParamSpec

import typer
from typer.core import TyperGroup

from ..model.errors import InputError, suggestion
from ..model.options import DEFAULT_MEMORY, DEFAULT_TIMEOUT, Options, debugging, out_of_memory
from . import exits
from .terminal import complain, warn

P = ParamSpec("P")


class _Commands(TyperGroup):
    """On Windows, Click would take a formula such as r*s for a pattern of file names. We expand only paths."""

    main = functools.partialmethod(TyperGroup.main, windows_expand_args=False)


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
_FORMULAS = {"ignore_unknown_options": True}  # a formula may begin with a minus sign


def _matches(pattern: str) -> list[str]:
    """The files that an argument names, for shells that leave ~ and * as they are."""
    path = expanduser(pattern)
    return [path] if os.path.lexists(path) else sorted(glob.glob(path, recursive=True)) or [path]


Symbols = Annotated[
    list[str] | None,
    typer.Option("--symbol", metavar="NAME=RANGE", help="As in r=positive or x=R^n. Other letters are real."),
]
Definitions = Annotated[
    list[str] | None, typer.Option("--let", metavar="NAME=EXPR", help="A definition, as in 'f(x)=x^2'.")
]
Assumptions = Annotated[
    list[str] | None, typer.Option("--assume", metavar="RELATION", help="An inequality or an equality.")
]
File = Annotated[
    str | None, typer.Option("--file", metavar="SUITE", help="Use this claim file's symbols and definitions.")
]
Timeout = Annotated[float, typer.Option(metavar="S", help="Seconds of CPU time for each claim.")]
Memory = Annotated[float, typer.Option(metavar="GB", help="Gigabytes for each claim.")]
AllowCode = Annotated[bool, typer.Option("--allow-code", help="Run the Python modules that a claim file names.")]


def _fault(error: Exception) -> str:
    if out_of_memory(error):
        return "error: the command ran out of memory."
    return f"fault in Egregium: {type(error).__name__}: {error}. Set EGREGIUM_DEBUG=1 to see where."


def _exiting(command: Callable[P, int]) -> Callable[P, None]:
    """The command, made to exit with the code that it returns, or with that of the error or signal that ends it."""

    @functools.wraps(command)
    def run(*arguments: P.args, **options: P.kwargs) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # a claim's arrays are small, and threads that share a core stall
        thresholds = gc.get_threshold()
        gc.set_threshold(200_000)  # importing makes millions of objects and no garbage
        with exits.on_signals() as interrupted, exits.on_native_exit():
            try:
                code = command(*arguments, **options)
            except InputError as error:
                complain(error)
                code = 2
            except KeyboardInterrupt:
                code = interrupted()
            except Exception as error:
                code = exits.FAULT
                with contextlib.suppress(MemoryError):
                    warn(*(traceback.format_exc().splitlines() if debugging() else [_fault(error)]))
            finally:
                gc.freeze()  # or the interpreter would go through them all again on its way out
                gc.set_threshold(*thresholds)
                warn()  # a logged warning that a closed pipe refused would change the exit code
        raise typer.Exit(code)

    return run


def _version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        typer.echo(f"egregium {metadata.version('egregium')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Check a paper's formulas: a proof or a small counterexample for each."""


@app.command(context_settings=_FORMULAS)
@_exiting
def check(
    context: typer.Context,
    suites: Annotated[
        list[str],
        typer.Argument(metavar="SUITE...", help="Documents (.tex, .md), claim files, built-in names, or one claim."),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the reports go: reports by default, and nowhere for one claim."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Check this claim, its repeats and its repair. May be repeated."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the search.")] = 0,
    timeout: Timeout = DEFAULT_TIMEOUT,
    memory: Memory = DEFAULT_MEMORY,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Worker processes. By default, as many as pay.")
    ] = None,
    device: Annotated[str, typer.Option(metavar="D", help="Torch device of the numeric route.")] = "cpu",
    exact_only: Annotated[
        bool, typer.Option("--exact-only", help="Skip the numeric route, and never import torch.")
    ] = False,
    allow_code: AllowCode = False,
    watch: Annotated[bool, typer.Option("--watch", help="On each save, check the claims that changed.")] = False,
    symbol: Symbols = None,
    let: Definitions = None,
    assume: Assumptions = None,
    file: File = None,
) -> int:
    """Give each claim a verdict and write the reports.

    Exit 0: every claim met its expectation. 1: some did not, or a document has a suspect step. 2: bad input. 3: a fault in Egregium.
    """
    if unknown := next((argument.partition("=")[0] for argument in suites if argument.startswith("--")), None):
        known = [name for parameter in context.command.params for name in parameter.opts]
        raise InputError(f"there is no option {unknown}{suggestion(unknown, known)}")
    from . import check, formula

    options = Options(seed, timeout, device, exact_only, allow_code, memory, may_spawn=True, only=tuple(only or ()))
    folder = out and Path(expanduser(out))
    if any(map(formula.is_claim, suites)):
        if len(suites) > 1 or only or watch:
            raise InputError("a claim on the command line stands alone, in quotes, and without --only or --watch")
        return formula.check(suites[0], formula.context(symbol, let, assume, file), options, folder)
    if symbol or let or assume or file:
        raise InputError('--symbol, --let, --assume and --file go with a claim such as "x == x", not with a suite')
    sources = [path for pattern in suites for path in _matches(pattern)]
    session = check.Session(sources, folder or Path("reports"), jobs, options)
    return session.watch() if watch else session.run()


@app.command(context_settings=_FORMULAS)
@_exiting
def show(
    expression: Annotated[str, typer.Argument(metavar="EXPRESSION", help='Such as "ricci(g)".')],
    symbol: Symbols = None,
    let: Definitions = None,
    assume: Assumptions = None,
    file: File = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    allow_code: AllowCode = False,
) -> int:
    """Evaluate one expression."""
    from . import formula

    options = Options(timeout=timeout, allow_code=allow_code, may_spawn=True)
    return formula.show(expression, formula.context(symbol, let, assume, file), options, latex)


@app.command()
@_exiting
def recheck(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A report's folder.")] = Path("reports"),
    timeout: Timeout = DEFAULT_TIMEOUT,
    memory: Memory = DEFAULT_MEMORY,
) -> int:
    """Check a report's proofs from its folder alone, with no search.

    Exit 0: every certificate proves the statement that its record shows. 1: one does not. 2: there is no report.
    """
    from . import proofs

    return proofs.recheck(
        Path(expanduser(folder)), Options(timeout=timeout, exact_only=True, memory=memory, may_spawn=True)
    )


@app.command()
@_exiting
def new(path: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("claims.toml")) -> int:
    """Write a commented claim file to start from."""
    from . import starter

    return starter.write(Path(expanduser(path)))


@app.command()
@_exiting
def draft(
    document: Annotated[Path, typer.Argument(metavar="DOCUMENT", help="A .tex or .md file.")],
    path: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="claims.toml by default.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The same as FILE.")] = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> int:
    """Write a document's steps as a claim file, to correct and check."""
    from . import starter

    target = Path(expanduser(out or path or "claims.toml"))
    return starter.draft(Path(expanduser(document)), target, Options(timeout=timeout, exact_only=True, may_spawn=True))


@app.command("list")
@_exiting
def list_(
    topic: Annotated[str, typer.Argument(metavar="[TOPIC]", help="suites, metrics, words, or text to look for.")] = "",
) -> int:
    """List the built-in suites, the named metrics and the words."""
    from . import listing

    return listing.show(topic)


@app.command()
@_exiting
def schema() -> int:
    """Print the JSON Schema of claim files, for an editor."""
    from ..schema import as_json

    typer.echo(as_json())
    return 0
