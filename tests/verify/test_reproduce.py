"""A reproducer finds the witness's two sides again, on its own, and only a failing claim makes it exit 0."""

import ast
import json
import os
import subprocess
import sys
from fractions import Fraction

import mpmath
import pytest
import torch
from claims import HEADER, claim_file
from egregium.verify import as_field, check_claim
from egregium.verify.engine.investigate import investigate
from egregium.verify.explain.reproduce import FIRST_LINE, script
from egregium.verify.model.findings import Finding, Gap, Status
from egregium.verify.model.operations import Method
from egregium.verify.model.options import Options
from egregium.verify.run import runner
from egregium.verify.search.space import Case, Space
from safetensors.torch import save_file
from scripts import assert_reproduces


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "claims.toml").write_text(text, encoding="utf-8")
        claim = runner.prepare(tmp_path / "claims.toml", Options(allow_code=True)).claims[0]
        return claim, Space(claim.statement)

    return loaded


@pytest.fixture
def reproduced(load, run):
    def checked(text, *arguments):
        claim, space = load(text)
        witness = investigate(space, Options(exact_only=True)).witness or investigate(space, Options()).witness
        source = script(claim, space, witness)
        assert source.startswith(FIRST_LINE + "\n")
        assert ("torch" in source) == space.uses(Method.NETWORK)
        assert_reproduces(run(source, *arguments), witness.gap)
        return source, witness

    return checked


@pytest.fixture
def at_point(load):
    """The script for a witness that is made up: right or wrong, with equal sides or with a gap."""

    def written(text, point, header=HEADER, tie=False, **keys):
        claim, space = load(claim_file(text, header, **keys))
        values = {name: Fraction(point.get(name, 0)) for name in space.ranges}
        gap = Gap((), "1", "1", "0" if tie else "1e-3", 0.0, tie)
        return script(claim, space, Finding(Case(values), Status.FAILS, gap=gap))

    return written


def shown(output, name):
    return output.split(f"{name}:")[1].split()[0]


@pytest.mark.parametrize(
    ("false", "true"),
    [
        ("sin(x)^2 + cos(x)^2 == 1 + 1e-40*x", "sin(x)^2 + cos(x)^2 == 1"),
        ("exp(-1000) == exp(-1001)", "exp(-1000) == e*exp(-1001)"),
        ("cosh(x + 500)^2 - sinh(x + 500)^2 == 0", "cosh(x + 500)^2 - sinh(x + 500)^2 == 1"),
        ("sin(p)^2 + cos(p)^2 < 1", "sin(p)^2 + cos(p)^2 <= 1"),
        ("[1, x^2] > 0", "[1, x^2] >= 0"),
        ("exp(-200*p) >= 1e-80", "exp(-200*p) > 0"),
        ("x/3 + 1/7 <= 1/x", "x/3 + 1/7 <= x/3 + 1/7"),
        ("diff(s*f(t^2), t) == s*at(diff(f, x), x=t^2)", "diff(s*f(t), t) == diff(s, t)*f(t) + s*diff(f(t), t)"),
        ("flow(field([x], [x]), 0, 1)[0] == (e + 1e-40)*x", "flow(field([x], [x]), 0, 1)[0] == e*x"),
        ("diff(expm(t*A), t) == expm(t*A)", "diff(expm(t*A), t) == A @ expm(t*A)"),
        ("diff(limit(sin(x^2*h)/h, h, 0), x) == x", "diff(limit(sin(x^2*h)/h, h, 0), x) == 2*x"),
        ("integrate(abs(r - 1/4), r, 0, 1) == 1/4", "integrate(abs(r - 1/4), r, 0, 1) == 5/16"),
        ("scalar(flow_metric(bend, t, 1, output=round)) == 0", "scalar(flow_metric(bend, t, 1, output=round)) == 2"),
        ("flow(net, 0, 1) == [x, y]", "compose(flow(net, 1, 0), flow(net, 0, 1)) == [x, y]"),
        ("+".join(["x"] * 70 + ["*".join("x" * 70)]) + " == 0", "x - x == 0"),
        ("x == 0", "order((1 + 1/k)^k - e + e/(2*k), k) == 2"),
    ],
)
def test_the_corrected_formula_does_not_fail_at_the_witness(false, true, reproduced, load, run):
    _, witness = reproduced(claim_file(false))
    code, output = run(script(*load(claim_file(true)), witness))
    assert (code, "holds at this point" in output) == (1, True)


@pytest.mark.parametrize(
    ("point", "outcome"),
    [
        ("x: 1/3, p: 2", "fails at"),
        ("x: 0.1, p: 1/100", "holds at"),
        ("x: 1, p: -1", "outside the claim's domain"),
        ("x: 7, p: 2", "outside the claim's domain"),
        ("x: -1, p: 2", "does not exist"),
    ],
)
def test_the_point_can_be_edited(point, outcome, reproduced, run):
    source, _ = reproduced(claim_file("log(p) == 2*log(x)", assume=["x < 5"]))
    line = next(line for line in source.splitlines() if line.startswith("    point = "))
    code, output = run(source.replace(line, f"    point = {{{point}}}"))
    assert outcome in output
    assert code == (outcome != "fails at")


def test_the_script_uses_the_claims_names_and_only_the_functions_that_it_needs(reproduced):
    source, _ = reproduced(claim_file("ricci(sphere) == K*sphere", HEADER.replace("[define]", '[define]\nK = "1 + a"')))
    assert "sphere = Array([[1, 0], [0, sin(theta)**2]])" in source
    assert "left = ricci(sphere, [theta, phi])" in source
    assert "def christoffel" in source and "def odeint" not in source


def test_a_users_text_stays_text(reproduced):
    names = ["lambda", "lambda_", "E", "I", "S", "sin", "exit", "judge", "point", "sys", "__debug__", "ξ", "ж", "None"]
    attack = "a\n\"\"\"'''\r\\\x0craise SystemExit(7)\u2028# -*- coding: nonsense -*-\x00\u202e\\"
    header = "[symbols]\n" + "".join(f'"{name}" = "positive"\n' for name in names)
    header += '[define]\nleft = "cos(sin)"\nArray = "[left, exit]"\n'
    text = claim_file(f"Array[0] +\n{' + '.join(names)} == 0", header, says=attack, where=attack)
    text = text.replace("\\n", "\\u000a").replace("\\r", "\\u000d").replace("\\f", "\\u000c")  # or they look like LaTeX
    source, _ = reproduced(text.replace('id = "c"', "id = " + json.dumps('coding: x """ \\')))
    compile(source.encode(), "script.py", "exec")
    assert "SystemExit(7)" in source and "SystemExit(7)" not in ast.unparse(ast.parse(source))
    assert all(line.isprintable() for line in source.split("\n"))


MODULE = """
import torch

class Field(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2)

    def forward(self, t, x):
        return torch.sin(self.layer(x)) * (1 + t)
"""


@pytest.mark.parametrize("kind", ["small", "large.pt", "large.safetensors", "module"])
def test_a_users_network(kind, tmp_path, reproduced, run, monkeypatch):
    torch.manual_seed(1)
    width = 3 if kind == "small" else 1200
    state = torch.nn.Sequential(torch.nn.Linear(2, width), torch.nn.GELU(), torch.nn.Linear(width, 2)).state_dict()
    folder, file = tmp_path / "own files", kind if "." in kind else "it's.pt"
    folder.mkdir()
    (folder / "model.py").write_text(MODULE)
    (save_file if file.endswith("safetensors") else torch.save)(
        {f"net.{k}": w for k, w in state.items()}, folder / file
    )
    spec = f'layers = [2, {width}, 2]\nactivation = "gelu"\nweights = "own files/{file}"'
    spec = 'module = "own files/model.py:Field"\ntime = "t"' if kind == "module" else spec
    header = (
        f'[symbols]\nx = "real"\ny = "real"\nt = "[0, 1]"\n[networks.n]\nrole = "field"\ncoords = ["x", "y"]\n{spec}'
    )
    source, _ = reproduced(claim_file("diff(n, x, y) + diff(n, t) == 0", header), tmp_path)
    assert tmp_path.name not in source and "own files" not in source
    assert run(source, folder / "nowhere")[0] == (0 if kind == "small" else 3)
    if kind.startswith("large"):
        monkeypatch.setattr(torch, "__version__", type(torch.__version__)("2.9.1"))
        code, output = run(source, tmp_path)
        assert (code, "upgrade torch" in output) == ((3, True) if kind == "large.pt" else (0, False))


class Held(torch.nn.Module):
    def __init__(self, branches):
        super().__init__()
        torch.manual_seed(0)
        self.branches, self.net = branches, torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.LayerNorm(3))

    def forward(self, t, x):
        return self.net(x)[:, :2].tanh() * (2 if self.branches and t > 2 else t + torch.ones(2))


def test_a_module_held_in_python_is_written_out_unless_it_branches(run):
    found, branching = (
        check_claim(
            "diff(f, x, x, y, t) == 0", symbols=dict.fromkeys("xyt", "[0, 1]"), f=as_field(Held(b), ["x", "y"], "t")
        )
        for b in (False, True)
    )
    code, output = run(found.reproducer)
    assert code == 0
    assert float(output.split("left:")[1].split()[0]) == pytest.approx(float(found.witness["left"]), rel=1e-5)
    assert branching.reproducer is None


def test_a_statistic_has_no_script(reproduced, load):
    _, witness = reproduced(claim_file("x == 0"))
    header = HEADER + "[experiments]\neasy = { seeds = 2 }"
    assert script(*load(claim_file("mean(statistic(easy, 'success')) > 0", header)), witness) is None


@pytest.mark.parametrize("text", ["ricci(sphere) == A", "flow(bend, t, 1) == [x, y]"])
def test_a_script_runs_where_nothing_of_ours_can_be_imported(text, tmp_path, reproduced):
    source, _ = reproduced(claim_file(text))
    (tmp_path / "script.py").write_text(source, encoding="utf-8")
    for name in ("egregium", "torch", "flint"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('not installed')")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "fails at this point" in done.stdout


ABELIAN = "lie_algebra([X, Y], [X, Y, a*Y])"


@pytest.mark.parametrize(
    ("left", "point", "value"),
    [
        ("diff(integrate(abs(r - w), r, 0, 1), w)", {"w": "1/2"}, 0),
        ("diff(integrate(abs(r - w), r, 0, 1), w, 2)", {"w": "1/3"}, 2),
        ("diff(prodint([[abs(r - w)]], r, 0, 1)[0, 0], w, 2)", {"w": "1/2"}, 2 * mpmath.exp(0.25)),
        ("diff(sqrt(max(x, 0)), x)", {"x": -1}, 0),
        ("diff(max(max(x, 0), max(y, 0)), x, y)", {"x": -1, "y": -2}, 0),
        ("diff(n^p, p)", {"p": "1/2"}, 0),
        ("limit(h^2/(h^2 + 1e-200), h, 0)", {}, 0),
        ("limit(h/(h + 1 - tanh(100)), h, 0)", {}, 0),
        ("limit((3*x - 1)^2/((3*x - 1)^2 + h^2), h, 0)", {"x": "1/3"}, 0),
        ("diff(limit(x*h^2/(x^2 + h^2), h, 0), x)", {}, 0),
        ("flow(field([x], [1e4*max(0, 0.005 - abs(t - 0.37))], time=t), 0, 1)[0]", {}, 0.25),
        ("flow(field([x, y], [1, exp(-(x - 0.37)^2/q^2)/q]), 0, 1)[1]", {"q": "1e-4"}, mpmath.sqrt(mpmath.pi)),
        ("integrate(1e12*max(0, 1e-8 - (r - 0.37)^2), r, 0, 1)", {}, 4 / 3),
        ("integrate(1e80*max(0, 1e-40 - abs(r - 0.37)), r, 0, 1)", {}, 1),
        ("integrate(1 + q^3/(q^2 + (r - 0.37)^2)^2, r, 0, 1)", {"q": "1e-7"}, 1 + mpmath.pi / 2),
        ("flow(field([x], [cos(24*pi*t)], time=t), 0, 1)[0]", {}, 0),
        ("(1 - tanh(1000))*exp(2000)", {}, 2),
        (f"diff(soliton_constant({ABELIAN}, eye(2)), a, 2)", {}, -2),
    ],
)
def test_kinks_pulses_and_limits_have_their_values(left, point, value, at_point, run):
    code, output = run(at_point(f"{left} == 7", point))
    assert code == 0
    assert float(shown(output, "left")) == pytest.approx(float(value), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "point", "code"),
    [
        ("integrate(cos(r), r, 0, p) < sin(p)", {"p": 1}, 0),
        ("atan(p) + atan(1/p) < pi/2", {"p": 2}, 0),
        ("(3*x - 1)^2 > 0", {"x": "1/3"}, 0),
        (f"soliton_constant({ABELIAN}, eye(2)) < 0", {}, 0),
        (f"ricci_flow({ABELIAN}, eye(2), p)[0, 0] > 1", {"p": 1}, 0),
        ("log(1 + exp(-1000)) > 0", {}, 1),
        ("cos(p) < 1", {"p": "1e-2000"}, 1),
        ("integrate(exp(-1000 - r), r, 0, 1) > 0", {}, 1),
        ("tanh(p) < 1", {"p": 10**6}, 2),
    ],
)
def test_a_strict_inequality_fails_on_equal_sides_and_not_on_close_ones(text, point, code, at_point, run):
    found, output = run(at_point(text, point, tie=True))
    assert found == code
    assert (shown(output, "difference") == "0") == (code != 1)


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("integrate(cos(r), r, 0, p) < sin(p)", {"p": 1}),  # the witness claims a gap, and the solver sees none
        ("integrate(1/(r - w)^2, r, 0, 1) < 0", {"w": "1/3"}),
        ("diff(abs(x), x, 2) == 1", {}),
        ("limit(abs(h)/h, h, 0) == 1", {}),
        ("1/(sin(x)^2 + cos(x)^2 - 1) == 0", {"x": 1}),
        ("sin(p)^2 + cos(p)^2 == 1 + 1e-25", {"p": 1}),
    ],
)
def test_a_script_says_when_it_cannot_tell(text, point, at_point, run):
    code, output = run(at_point(text, point))
    assert (code, "cannot tell" in output) == (2, True)


def test_an_assumption_on_a_function_is_checked_where_the_claim_uses_it(reproduced, run):
    source, _ = reproduced(claim_file("f(x + 1) > f(x) + 1", assume=["f' > 0", "x >= 0", "x <= 0"]))
    line = next(line for line in source.splitlines() if line.startswith("    f = "))
    code, output = run(source.replace(line, "    f = x - 2*x**2"))
    assert (code, "outside the claim's domain" in output) == (1, True)


MODULES = """
import torch

class Turn(torch.nn.Module):
    def forward(self, x):
        return x.float() @ torch.tensor([[0.6, 0.8], [-0.8, 0.6]])

def Jump():
    return lambda t, x: torch.where(x > 0, 3.0, 1.0) + 0*x

def Pulse():
    return lambda t, x: 1e4*torch.exp(-((t - 0.37)*1e4)**2) + 0*x

def Flat():
    def forward(x):
        out = torch.zeros(len(x), 1)
        out[:, 0] = torch.tanh(x[:, 0] + 40)
        return out
    return forward
"""


@pytest.mark.parametrize(
    ("name", "text", "code", "message"),
    [
        ("Turn", "pullback(m) == 1.00001*eye(2)", 0, "fails"),
        ("Turn", "pullback(m) == eye(2)", 2, "rounding of the stored weights"),
        ("Jump", "diff(flow(m, 0, 1)[0], x) > 2.99", 1, "holds"),
        ("Pulse", "flow(m, 0, 1)[0] > x + 1.77", 1, "holds"),
        ("Flat", "diff(m[0], x) > 0", 1, "holds"),
    ],
)
def test_a_module_is_not_refuted_by_rounding_a_jump_or_a_pulse(name, text, code, message, tmp_path, at_point, run):
    (tmp_path / "model.py").write_text(MODULES)
    role, coords = "field" if "flow" in text else "map", ["x", "y"] if name == "Turn" else ["x"]
    header = f'[symbols]\nx = "real"\ny = "real"\n[networks.m]\nrole = "{role}"\ncoords = {coords}\nmodule = "model.py:{name}"'
    source = at_point(text, {"x": "-1/2"}, header).replace('tolerance="1e-5"', 'tolerance="1e-9"')
    found, output = run(source, tmp_path)
    assert (found, message in output) == (code, True)


@pytest.mark.parametrize("failure", ["raise MemoryError", "sys.exit(1)", "1 + None"])
def test_an_error_is_not_taken_for_a_claim_that_holds(failure, at_point, run):
    code, output = run(at_point("x == 1", {}).replace("def main():", f"def main():\n    {failure}"))
    assert (code, "cannot run" in output) == (3, True)


@pytest.mark.parametrize("library", ["raise ImportError('not installed')", "import os; os._exit(1)"])
def test_a_library_that_is_missing_or_ends_the_process_gives_exit_3(library, tmp_path, at_point):
    header = '[symbols]\nx = "real"\n[networks.m]\nrole = "map"\ncoords = ["x"]\nlayers = [1, 1]\nactivation = "tanh"\n'
    (tmp_path / "script.py").write_text(at_point("m[0] == 1", {}, header + 'weights = { "0.weight" = [[2.0]] }'))
    (tmp_path / "torch.py").write_text(library)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "cannot run" in done.stdout) == (3, True)
