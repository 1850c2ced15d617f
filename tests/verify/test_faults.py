"""Hangs, crashes and Ctrl-C, in real worker processes."""

import ctypes
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from claims import check_text, claim_file
from egregium.verify import check, examine, investigate, runner, workers
from egregium.verify.options import Options

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are planted through fork")
POLAR = Path(__file__).parent / "cases" / "polar.toml"
MODULES = """
import ctypes, os, torch

def hang():
    ctypes.PyDLL(None).sleep(600)

FAULTS = {"hang": hang, "crash": lambda: ctypes.string_at(0), "memory": lambda: torch.ones(10**9, dtype=torch.float64),
          "leave": lambda: exit(0), "error": lambda: {}[0]}

def faulty(name, start):
    class Field(torch.nn.Module):
        def forward(self, t, x):
            if float(t) >= start:
                open(os.path.join(os.path.dirname(__file__), "pid"), "w").write(str(os.getpid()))
                FAULTS[name]()
            return -x
    return Field

globals().update({f"{name}_{when}": faulty(name, start) for name in FAULTS for when, start in (("first", 0), ("later", 0.5))})
"""


@pytest.fixture(autouse=True)
def without_debugging(monkeypatch):
    monkeypatch.delenv("EGREGIUM_DEBUG")


def faulty_suite(folder, *names):
    (folder / "model.py").write_text(MODULES)
    text = '[symbols]\nx = "real"\n[[claim]]\nid = "before"\ncheck = "x == x"\n'
    for name in names:
        text += f'[networks.{name}]\nrole = "field"\ncoords = ["x"]\nmodule = "model.py:{name}"\n'
        text += f'[[claim]]\nid = "{name}"\ncheck = "flow({name}, 0, 1) == [x/e]"\n'
    (folder / "c.toml").write_text(text + '[[claim]]\nid = "after"\ncheck = "x == 1"\n')
    return folder / "c.toml"


def test_a_faulty_module_is_undecided_and_the_rest_finish(tmp_path):
    causes = {
        "hang_later": "time limit", "crash_later": "SIGSEGV", "memory_later": "memory", "leave_later": "exit",
        "error_later": "raised KeyError", "crash_first": "SIGSEGV", "memory_first": "memory",
    }  # fmt: skip
    report = check(faulty_suite(tmp_path, *causes), allow_code=True, timeout=3, memory=1, jobs=2)
    assert {name: report[name].verdict for name in causes} == dict.fromkeys(causes, "undecided")
    assert [report[name].reason for name, cause in causes.items() if cause not in report[name].reason] == []
    assert (report["before"].verdict, report["after"].verdict, report.exit_code) == ("proved", "refuted", 1)


def crash(*_, **__):
    os.kill(os.getpid(), signal.SIGSEGV)


def test_a_proof_that_hangs_in_native_code_leaves_the_numeric_verdict(monkeypatch):
    monkeypatch.setattr(investigate, "prove", lambda *_, **__: ctypes.PyDLL(None).sleep(600))
    monkeypatch.setattr(workers, "_GRACE", 0.0)
    found = check_text(claim_file("sin(2*x) == 2*sin(x)*cos(x)"), timeout=2)["c"]
    assert found.verdict == "supported"
    assert "The proof was stopped at the time limit" in found.reason


@pytest.mark.parametrize(("owner", "name"), [("egregium.verify.measure", "measure"), (examine, "hints")])
def test_a_late_crash_keeps_a_certified_verdict(monkeypatch, owner, name):
    monkeypatch.setattr(*([f"{owner}.{name}"] if isinstance(owner, str) else [owner, name]), crash)
    found = check_text(claim_file("x == 2*x"))["c"]
    assert found.verdict == "refuted" and found.witness["certified"] and "SIGSEGV" in found.reason


def test_a_fault_of_ours_exits_3_without_its_message(monkeypatch):
    monkeypatch.setattr(examine, "investigate", lambda *_: open("/no/such/secret"))  # noqa: SIM115
    report = check_text(claim_file("x == x"), exact_only=True)
    assert report.exit_code == 3 and "secret" not in json.dumps(report.record)


def test_a_soft_limit_works_under_a_profiler():
    script = """
import cProfile, pytest
from egregium.verify.deadline import OutOfTime, within
cProfile.Profile().enable()
with pytest.raises(OutOfTime):
    within(0.05, lambda: any(False for _ in iter(int, 1)))
assert within(5, lambda: 1) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_any_number_of_workers_gives_the_same_record():
    first, second = (check(POLAR.with_name("textbook.toml"), exact_only=True, jobs=jobs) for jobs in (1, 3))
    assert first.record == second.record


def test_a_suite_survives_the_way_to_a_spawned_worker(monkeypatch):
    suite = runner.prepare(POLAR.with_name("networks.toml"), Options(exact_only=True))
    assert pickle.loads(pickle.dumps(suite)) == suite
    monkeypatch.setattr(workers, "forks", lambda options: False)
    assert check(POLAR, exact_only=True, jobs=2).exit_code == 0


def test_ctrl_c_keeps_the_finished_verdicts_and_the_last_report_and_leaves_no_worker(tmp_path):
    check(POLAR, exact_only=True).write(tmp_path / "reports")
    before = (tmp_path / "reports" / "report.json").read_bytes()
    command = [
        sys.executable,
        "-c",
        "from egregium.verify.cli import app; app()",
        "check",
        "--allow-code",
        "--jobs",
        "1",
    ]
    process = subprocess.Popen([*command, faulty_suite(tmp_path, "hang_later")], cwd=tmp_path, start_new_session=True)
    try:
        while process.poll() is None and not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
    assert not Path("/proc", (tmp_path / "pid").read_text()).exists()
    assert (tmp_path / "reports" / "report.json").read_bytes() == before
    partial = json.loads((tmp_path / "reports" / "interrupted" / "report.json").read_text())
    assert [claim["verdict"] for claim in partial["claims"]] == ["proved", "undecided", "undecided"]
    assert not partial["complete"]
