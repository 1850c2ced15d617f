"""Hangs, crashes and signals, in real worker processes."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from claims import check_text, claim_file
from egregium.verify import check
from egregium.verify.engine import investigate
from egregium.verify.model.deadline import OutOfTime, within
from egregium.verify.model.options import Options
from egregium.verify.model.stages import MARKER, Stage
from egregium.verify.processes import workers
from egregium.verify.run import examine, runner

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are planted through fork")
POLAR = Path(__file__).parent / "cases" / "polar.toml"
MODULES = """
import ctypes, torch

def hang():
    ctypes.PyDLL(None).sleep(600)

FAULTS = {"hang": hang, "crash": lambda: ctypes.string_at(0), "memory": lambda: torch.ones(10**9, dtype=torch.float64),
          "leave": lambda: exit(0), "error": lambda: {}[0]}

def faulty(name, start):
    class Field(torch.nn.Module):
        def forward(self, t, x):
            if float(t) >= start:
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
        "hang_later": "asleep or deadlocked", "crash_later": "SIGSEGV", "memory_later": "memory", "leave_later": "exit",
        "error_later": "raised KeyError", "crash_first": "SIGSEGV", "memory_first": "memory",
    }  # fmt: skip
    report = check(faulty_suite(tmp_path, *causes), allow_code=True, timeout=3, memory=1, jobs=2)
    assert {name: report[name].verdict for name in causes} == dict.fromkeys(causes, "undecided")
    assert [report[name].reason for name, cause in causes.items() if cause not in report[name].reason] == []
    assert (report["before"].verdict, report["after"].verdict, report.exit_code) == ("proved", "refuted", 1)


def crash(*_, **__):
    os.kill(os.getpid(), signal.SIGSEGV)


def test_a_proof_that_hangs_in_native_code_leaves_the_numeric_verdict(monkeypatch):
    enter = MARKER.enter
    monkeypatch.setattr(MARKER, "enter", lambda stage: (enter(stage), stage is Stage.PROOF and sum(range(10**12))))
    monkeypatch.setattr(workers, "_GRACE", 0.0)
    found = check_text(claim_file("sin(2*x) == 2*sin(x)*cos(x)"), timeout=2)["c"]
    assert found.verdict == "supported"
    assert "The proof was stopped at the time limit" in found.reason


@pytest.mark.parametrize(("owner", "name"), [("egregium.verify.engine.measure", "measure"), (examine, "hints")])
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
from egregium.verify.model.deadline import OutOfTime, within
cProfile.Profile().enable()
with pytest.raises(OutOfTime):
    within(0.05, lambda: any(False for _ in iter(int, 1)))
assert within(5, lambda: 1) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_an_interruption_that_a_finaliser_swallows_is_silent_and_raised_again(monkeypatch):
    class Slow:
        def __del__(self):
            while True:
                pass

    def work():
        Slow()
        while True:
            pass

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", reported.append)
    with pytest.raises(OutOfTime):
        within(0.01, work)
    assert not reported


def test_any_number_of_workers_gives_the_same_record():
    first, second = (check(POLAR.with_name("textbook.toml"), exact_only=True, jobs=jobs) for jobs in (1, 3))
    assert first.record == second.record


def test_a_suite_survives_the_way_to_a_spawned_worker(monkeypatch):
    suite = runner.prepare(POLAR.with_name("networks.toml"), Options(exact_only=True))
    assert pickle.loads(pickle.dumps(suite)) == suite
    monkeypatch.setattr(workers, "forks", lambda options: False)
    assert check(POLAR, exact_only=True, jobs=2).exit_code == 0


def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    return "done"


def test_a_limit_counts_the_cpu_time_of_its_own_thread():
    stop = threading.Event()
    with ThreadPoolExecutor(2) as threads:
        threads.submit(lambda: any(iter(stop.is_set, True)))
        try:
            assert threads.submit(within, 0.05, lambda: time.sleep(0.2) or compute(0.02)).result() == "done"
            assert isinstance(threads.submit(within, 0.05, lambda: compute(5)).exception(), OutOfTime)
        finally:
            stop.set()


def test_neither_imports_nor_time_without_a_core_count_against_a_claim(monkeypatch):
    def on_a_busy_machine(space, options, thorough):
        for _ in range(5):
            compute(0.02)
            time.sleep(0.15)
        return investigate.investigate(space, Options(exact_only=True))

    monkeypatch.setattr(workers, "_GRACE", 0.0)
    monkeypatch.setattr(examine, "_prepare", lambda claim: compute(0.8))
    monkeypatch.setattr(examine, "investigate", on_a_busy_machine)
    assert check_text(claim_file("1 == 1", header=""), timeout=0.4)["c"].verdict == "proved"


def test_without_workers_code_that_sleeps_is_stopped(monkeypatch):
    monkeypatch.setattr(workers, "_GRACE", 0.0)
    monkeypatch.setattr(workers, "forks", lambda options: False)
    monkeypatch.setattr(examine, "investigate", lambda *_, **__: [time.sleep(0.1) for _ in range(100)])
    found = check_text(claim_file("1 == 1", header=""), timeout=0.2, exact_only=True)["c"]
    assert found.verdict == "undecided" and "asleep or deadlocked" in found.reason


def test_a_module_can_use_autograd_after_a_backward_pass_on_a_machine_with_an_accelerator():
    script = """
import torch
from egregium.verify import as_map, check_claim
torch.utils.backend_registration._setup_privateuseone_for_python_backend()  # a device, for which autograd starts a thread
torch.ones(1, requires_grad=True).sum().backward()

def double(x):
    w = torch.ones((), requires_grad=True)
    return x * torch.autograd.grad(w * w, w)[0]

print(check_claim("at(f, x=1) == [2]", f=as_map(double, ["x"])))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert "claim: supported" in done.stdout, done.stdout + done.stderr


def start(folder, planted, **options):
    """The command on a false claim and a true one, which runs `planted` before it checks the second."""
    (folder / "c.toml").write_text(
        claim_file("x == 1", expect="refuted") + '[[claim]]\nid = "second"\ncheck = "x == x"'
    )
    script = f"""
import ctypes, os, sys
from egregium.verify.cli import app as cli
from egregium.verify.run import examine, runner
def planted(suite, position, options):
    if position:
        {planted}
    return examine.examine(suite, position, options)
runner.examine = planted
cli.app()
"""
    command = [sys.executable, "-c", script, "check", "c.toml", "--exact-only"]
    environment = {**os.environ, "TMPDIR": str(folder)}
    return subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, text=True, **options)


def verdicts(folder):
    record = json.loads((folder / "report.json").read_text())
    return record["complete"], [claim["verdict"] for claim in record["claims"]]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_the_finished_verdicts_and_the_last_report_and_leaves_nothing_behind(name, tmp_path):
    check_text(claim_file("1 == 1", header=""), exact_only=True).write(tmp_path / "reports")
    number, hang = signal.Signals[name], "print(os.getpid(), file=sys.stderr), ctypes.PyDLL(None).sleep(600)"
    with start(
        tmp_path,
        hang,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        try:
            worker = int(process.stderr.readline())
            assert any("refuted" in line for line in process.stdout)
            process.send_signal(number)  # as `timeout` does: to the command, and then to its group
            os.killpg(process.pid, number)
            assert process.wait(60) == 128 + number
        finally:
            process.kill()
    assert not Path("/proc", str(worker)).exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.toml", "reports"]
    assert verdicts(tmp_path / "reports") == (True, ["proved"])
    assert verdicts(tmp_path / "reports" / "interrupted") == (False, ["refuted", "undecided"])


def test_a_closed_pipe_changes_neither_the_reports_nor_the_exit_code(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert start(tmp_path, "pass", stdout=pipe, stderr=pipe).wait(60) == 0
    assert verdicts(tmp_path / "reports") == (True, ["refuted", "proved"])


def test_a_library_that_exits_for_lack_of_memory_gives_no_verdict():
    script = """
import ctypes
from egregium.verify.cli import app
app._exiting(lambda: ctypes.CDLL(None).exit(1))()
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 3


def test_a_time_limit_lets_a_library_finish_its_import():
    module = {"__name__": "numpy.slow", "time": time}
    source = "end = time.process_time() + 0.08\nwhile time.process_time() < end: pass\nloaded = True"
    with pytest.raises(OutOfTime):
        within(0.01, lambda: exec(source, module) or any(False for _ in iter(int, 1)))
    assert module["loaded"]
