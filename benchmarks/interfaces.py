"""Wall time through each interface: the command, Python and pytest, on one claim and on a thousand.

Under EGREGIUM_DEBUG one job runs without a worker, which shows what the pool costs.
"""

from __future__ import annotations

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEADER = '[symbols]\nx = "real"\ny = "positive"\n'
COMMAND = str(Path(sys.executable).with_name("egregium"))
IN_PYTHON = """
import sys, time
from egregium.verify import check
times = []
for _ in range(int(sys.argv[2])):
    start = time.perf_counter()
    assert check(sys.argv[1], exact_only=True).exit_code == 0
    times.append(time.perf_counter() - start)
print(min(times))
"""


def suite(count: int) -> str:
    """Different claims of four kinds. Every tenth has a wrong factor."""
    rng, text = random.Random(0), HEADER
    for k in range(count):
        a, b = rng.randint(2, 99), rng.randint(2, 99)
        left, right = [
            (f"scalar(metric([x, y], {a}*(dx^2 + {b}*dy^2)/y^2))", f"-2/{a * b}"),
            (f"diff(sin({a}*x)*exp({b}*y), x)", f"{a}*cos({a}*x)*exp({b}*y)"),
            (f"det([[x, {a}], [{b}, y]])", f"x*y - {a * b}"),
            (f"det(pullback(map([x, y], [{a}*x + y^2, {b}*y])))", f"{a * b}^2"),
        ][k % 4]
        factor, expect = (2, "refuted") if k % 10 == 9 else (1, "proved")
        text += f'[[claim]]\nid = "c{k}"\ncheck = "{left} == {factor}*({right})"\nexpect = "{expect}"\n'
    return text


def seconds(command: list[str], repeats: int, pooled: bool = True) -> float:
    """The least of the wall times, or the time that the command prints if it is Python's."""
    times = []
    for _ in range(1 if IN_PYTHON in command else repeats):
        start = time.perf_counter()
        environment = {**os.environ, "EGREGIUM_DEBUG": "" if pooled else "1"}
        output = subprocess.run(command, check=True, capture_output=True, env=environment).stdout
        times.append(float(output) if IN_PYTHON in command else time.perf_counter() - start)
    return min(times)


def main() -> None:
    print("| Command | Seconds |\n|---|---|")
    for arguments in (
        ["--help"],
        ["check", "ricci(sphere([x, y])) == sphere([x, y])", "--exact-only"],
        ["show", "ricci(sphere([x, y]))"],
    ):
        print(
            f"| `egregium {subprocess.list2cmdline(arguments)}` | {seconds([COMMAND, *arguments], 5):.2f} |", flush=True
        )
    sizes = {f"claims_{count}.toml": (count, repeats) for count, repeats in ((1, 5), (1000, 2))}
    for name, (count, _) in sizes.items():
        Path(name).write_text(suite(count), encoding="utf-8")
    check, pytest = [COMMAND, "check"], [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    rows = {
        "Command, exact only, no worker": (lambda file, _: [*check, file, "--exact-only"], False),
        "Command, exact only, one worker": (lambda file, _: [*check, file, "--exact-only", "--jobs", "1"], True),
        "Command, exact only": (lambda file, _: [*check, file, "--exact-only"], True),
        "Command, both routes": (lambda file, _: [*check, file], True),
        "Python, exact only, after the imports": (
            lambda file, n: [sys.executable, "-c", IN_PYTHON, file, str(n)],
            True,
        ),
        "pytest, exact only": (lambda file, _: [*pytest, file, "--egregium-exact-only"], True),
    }
    print("\n| Interface | 1 claim, s | 1,000 claims, s |\n|---|---|---|")
    for label, (command, pooled) in rows.items():
        times = (seconds(command(name, repeats), repeats, pooled) for name, (_, repeats) in sizes.items())
        print(f"| {label} | {' | '.join(f'{value:.2f}' for value in times)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
