import json
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from claims import claim_file
from egregium.verify.cli import terminal
from egregium.verify.cli.app import app
from egregium.verify.run import runner
from egregium.verify.run.examine import examine
from typer.testing import CliRunner

CASES = Path(__file__).parent / "cases"
POLAR = CASES / "polar.toml"


def run(*arguments):
    return CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)


def record(folder):
    return json.loads((folder / "report.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", sorted(CASES.glob("*.toml")), ids=lambda path: path.stem)
def test_each_case_meets_its_expectations(path, tmp_path):
    done = run(path, "--out", tmp_path)
    assert done.exit_code == 0, done.output
    assert all(claim["met"] for claim in record(tmp_path)["claims"])


@pytest.mark.parametrize("path", sorted(CASES.glob("bad/*.toml")), ids=lambda path: path.stem)
def test_each_bad_case_exits_2_with_its_line_and_cause(path, tmp_path):
    done = run(path, "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert f"{path.name}:{5 if path.stem == 'empty-domain' else 10}: " in done.output
    assert path.read_text().splitlines()[0].rpartition(": ")[2] in done.output.partition(".toml")[2]
    assert not (tmp_path / "out").exists()


def test_the_record_of_a_refutation(tmp_path):
    assert run(POLAR, "--out", tmp_path, "--only", "misprint").exit_code == 0
    report = record(tmp_path)
    (claim,) = report["claims"]
    expected = {"point": {"r": "2", "theta": "0"}, "component": [1, 1], "left": "4", "right": "2", "certified": True}
    assert report["format"] == 1
    assert expected.items() <= claim["witness"].items()
    assert [entry["text"] for entry in claim["closed_forms"]["left"]["entries"]] == ["1", "r^2"]
    assert claim["agreement"]["difference"] < 1e-12


def test_a_subset_goes_beside_the_full_report_and_says_where(tmp_path):
    run(POLAR, "--out", tmp_path, "--exact-only")
    done = run(POLAR, "--out", tmp_path, "--exact-only", "--only", "flat")
    assert "a subset of the suite (1 of 4)" in done.output and f"Reports are in {tmp_path / 'subset'}." in done.output
    assert [len(record(folder)["claims"]) for folder in (tmp_path, tmp_path / "subset")] == [4, 1]


@pytest.mark.parametrize("debug", ["", "1"])
def test_running_out_of_memory_exits_3_and_keeps_the_finished_verdicts(debug, tmp_path, monkeypatch):
    def one_and_no_more(*arguments):
        yield next(outcomes(*arguments))
        raise MemoryError

    outcomes = runner.outcomes
    monkeypatch.setenv("EGREGIUM_DEBUG", debug)
    monkeypatch.setattr(runner, "outcomes", one_and_no_more)
    done = run(POLAR, "--out", tmp_path, "--exact-only")
    assert done.exit_code == 3 and ("Traceback" if debug else "ran out of memory") in done.output
    assert [claim["verdict"] for claim in record(tmp_path)["claims"]].count("proved") == 1


def test_the_exact_route_needs_no_torch_to_be_installed(tmp_path, monkeypatch):
    installed = metadata.Distribution.discover
    monkeypatch.setattr(
        metadata.Distribution, "discover", lambda name: iter(()) if "torch" in name else installed(name=name)
    )
    monkeypatch.setattr(runner, "_versions", runner._versions.__wrapped__)
    assert run(POLAR, "--out", tmp_path, "--exact-only").exit_code == 0
    assert "sympy" in record(tmp_path)["run"]["versions"] and "torch" not in record(tmp_path)["run"]["versions"]


def test_patterns_are_expanded_in_paths_and_never_in_formulas(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Path("one.toml").write_text(claim_file("1 == 1", header=""))
    assert run("~/*.toml", "--exact-only", "--out", "~/reports").exit_code == 0 and record(Path("reports"))["complete"]
    for name, module in list(sys.modules.items()):
        if name in ("typer.core", "click.core"):
            monkeypatch.setattr(module, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["egregium", "show", "r*s"])
    assert (app(standalone_mode=False), capsys.readouterr().out) == (0, "r*s\n")


def test_several_suites_get_a_folder_each_and_an_unmet_claim_exits_1(tmp_path):
    (tmp_path / "polar.toml").write_text(claim_file("x == 1"))
    assert run(POLAR, tmp_path / "polar.toml", "--out", tmp_path / "out", "--exact-only").exit_code == 1
    assert [len(record(tmp_path / "out" / name)["claims"]) for name in ("polar", "polar-2")] == [4, 1]


@pytest.mark.parametrize(
    "arguments", [["ricci-flow"], [POLAR, "--only", "flats"], [POLAR, "--device", "abacus"], [CASES]]
)
def test_a_bad_command_exits_2(arguments, tmp_path):
    assert run(*arguments, "--out", tmp_path).exit_code == 2


def test_a_file_that_is_not_ours_is_kept(tmp_path):
    (tmp_path / "report.md").write_text("My review")
    assert run(POLAR, "--out", tmp_path, "--exact-only").exit_code == 2
    assert (tmp_path / "report.md").read_text() == "My review"


def test_exact_only_never_imports_torch_and_leaves_only_the_reports(tmp_path):
    script = f"""
import sys
from egregium.verify.cli.app import app
app(["check", {str(POLAR)!r}, {str(CASES / "networks.toml")!r}, "--exact-only"], standalone_mode=False)
assert not [name for name in sys.modules if name.startswith(("torch", "egregium.numeric"))]
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["reports"]


def test_figures_are_files_and_are_in_the_report(tmp_path):
    (tmp_path / "c.toml").write_text("""
[experiments]
small = { points = 60, epochs = 1, width = 4, seeds = 1 }
[[claim]]
id = "c"
each = { k = [1, 2] }
check = "order(1/n^k, n) == k"
[[figure]]
id = "flow"
title = "A flow"
experiments = ["small"]
rows = ["metric", "ricci"]
[[figure]]
id = "orders"
title = "Orders"
claims = ["c"]
""")
    assert run(tmp_path / "c.toml", "--out", tmp_path / "out").exit_code == 0
    files = [figure["file"] for figure in record(tmp_path / "out")["figures"]]
    assert files == ["figures/flow.png", "figures/orders.png"]
    assert (tmp_path / "out" / "report.html").read_text(encoding="utf-8").count("data:image/png") == 2
    from egregium.verify.report.files import check_free

    check_free(tmp_path / "out", files)  # a second run knows them as its own
    assert all((tmp_path / "out" / file).read_bytes().startswith(b"\x89PNG") for file in files)


def command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


def test_the_help_imports_no_mathematics(tmp_path):
    script = """
import sys
from egregium.verify.cli.app import app
from egregium.verify.cli import pytest_plugin
for arguments in (["--help"], ["check", "--help"], ["--version"], ["new"]):
    app(arguments, standalone_mode=False)
assert not {"sympy", "numpy", "torch", "jinja2", "pebble", "rich"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert f"egregium {metadata.version('egregium')}" in done.stdout


def test_the_starter_passes_and_is_never_overwritten(tmp_path):
    path = tmp_path / "paper" / "claims.toml"
    assert command("new", path).exit_code == 0
    assert run(path, "--out", tmp_path).exit_code == 0
    path.write_text("mine")
    assert (command("new", path.parent).exit_code, path.read_text()) == (2, "mine")


def test_list():
    everything = command("list").output
    assert all(
        text in everything for text in ("ricci-flows", "classics", "diffusion", "manifolds", "kerr(", "prodint(")
    )
    assert "kerr(" in command("list", "metrics").output and "prodint(" not in command("list", "metrics").output
    assert "did you mean riemann" in command("list", "reimann").output


@pytest.mark.parametrize(
    ("arguments", "code", "expected"),
    [
        (["check", "sin²(θ) + cos²(θ) = 1"], 0, "Domain: theta real"),
        (["check", "sqrt(x^2) == x"], 1, "It holds where x >= 0 (proved)."),
        (["check", "sqrt(x^2) == x", "--symbol", "x=positive"], 0, "proved"),
        (["check", "-x^2 < 1 - y", "--assume", "y < 1"], 0, "proved"),
        (["check", "trace(A @ A) >= 0", "--symbol", "A={ shape = [2, 2] }"], 1, "refuted"),
        (["check", "x^2 > 0", "--let", "x=k + 1", "--symbol", "k=(0, m)"], 0, "proved"),
        (["check", "ricci(polar) == 0", "--file", POLAR], 0, "r positive"),
        (["check", "speed == 1"], 2, "speed is not declared"),
        (["check", "exp(i*pi) == -1"], 2, "i is not declared"),
        (["check", "x == x", "--onyl", "a"], 2, "--only"),
        (["check", POLAR, "--let", "a=1"], 2, "not with a suite"),
        (["show", "ricci(g)", "--let", "g=sphere([theta, phi])"], 0, "[phi, phi] = sin(theta)^2"),
        (["show", "ricci(sphere([theta, phi]))", "--latex"], 0, "\\begin{pmatrix}1 & 0"),
        (["show", "christoffel(polar)", "--file", POLAR], 0, "[r, theta, theta] = -r"),
        (["show", "-integrate(exp(t), t, 0, 1)"], 0, "≈ -1.718281828"),
        (["show", "x/x"], 0, "1\nwhere x != 0"),
        (["show", "at(flow(field([x, y], [y, -sin(x)]), 0, 1), x=1, y=0)"], 0, "[0] = 0.6000853"),
        (["show", "flow(field([x, y], [y, -sin(x)]), 0, 1)"], 1, "No closed form"),
        (["show", "log(-1)"], 1, "No point"),
        (["show", "rici(g)"], 2, "did you mean ricci"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_formula_on_the_command_line(arguments, code, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = command(*arguments)
    assert (done.exit_code, expected in done.output) == (code, True), done.output
    assert not list(tmp_path.iterdir())


def test_watch_checks_only_what_changed(tmp_path, monkeypatch):
    path = tmp_path / "c.toml"
    text = '[symbols]\nx = "{}"\n[define]\nk = "{}"\n[[claim]]\nid = "a"\ncheck = "x > 0"\n[[claim]]\nid = "b"\ncheck = "k == 1"'
    path.write_text(text.format("real", "1"))
    saves, examined = [text.format("real", "22"), "[[claim", text.format("positive", "22")], []

    def say(line):
        if line.startswith("Watching"):
            if not saves:
                raise KeyboardInterrupt
            path.write_text(saves.pop(0))

    monkeypatch.setattr(terminal, "say", say)
    monkeypatch.setattr(runner, "examine", lambda suite, k, options: examined.append(k) or examine(suite, k, options))
    done = run(path, "--watch", "--exact-only", "--out", tmp_path / "out")
    assert (done.exit_code, examined) == (130, [0, 1, 1, 0]) and "not valid TOML" in done.output
    assert [claim["verdict"] for claim in record(tmp_path / "out")["claims"]] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("terminal_", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_only_on_a_terminal(terminal_, no_color, coloured, monkeypatch, capsys, tmp_path):
    for name, value in (("NO_COLOR", no_color), ("TERM", "xterm")):
        monkeypatch.setenv(name, value)
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: terminal_)
    (tmp_path / "c.toml").write_text(claim_file("x == 1").replace('id = "c"', 'id = "[bold]c"'))
    app(["check", str(tmp_path / "c.toml"), "--exact-only", "--out", str(tmp_path)], standalone_mode=False)
    out, err = capsys.readouterr()
    assert "[bold]c" in out and ("\x1b" in out, "1/1" in err) == (coloured, coloured)


@pytest.mark.parametrize(("name", "advice"), [("paper.pdf", "convert the paper"), ("source.tar.gz", "unpack it")])
def test_a_file_of_another_kind_gets_advice(name, advice, tmp_path):
    (tmp_path / name).write_bytes(b"\x1f\x8b")
    done = run(tmp_path / name)
    assert done.exit_code == 2 and advice in done.output


def test_one_option_declares_several_symbols():
    assert run("||x + y|| == ||x|| + ||y||", "--symbol", "x,y=R^2", "--exact-only").exit_code == 1
