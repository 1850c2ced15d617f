"""What a claim is taken to mean, where it could be taken for something else."""

import pytest
import torch
from claims import HEADER, check_text, claim_file, result
from egregium.verify import InputError, as_field, as_map, check, check_claim

VECTORS = HEADER.replace("[define]", "b = { shape = [2] }\nc = { shape = [2] }\nk_x = 'real'\n[define]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("diff(p, t) == -diff(f*p, x)", "p is taken for a constant"),
        ("diff(log(p), x) == -x", "p is taken for a constant"),
        ("∂u/∂x == 0", "u is taken for a constant"),
        ("laplacian(u^2, sphere([x, y])) == 0", "u is taken for a constant"),
        ("diff(alpha_t*t, t) == alpha_t", "t is in its subscript"),
        ("integrate(beta_s, s, 0, t) == beta_s*t", "s is in its subscript"),
    ],
)
def test_a_letter_is_not_taken_for_a_constant(text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        check_claim(text, exact_only=True)
    assert "= { of = [" in caught.value.message


def test_the_declaration_that_is_advised_works():
    function = {"of": ["t"]}
    assert check_claim(
        "diff(alpha_t^2, t) == 2*alpha_t*diff(alpha_t, t)", symbols={"alpha_t": function}, exact_only=True
    )


@pytest.mark.parametrize("text", ["diff(p, t) == 0", "diff(b, t) == 0", "diff(A[0, 1], x) == 0", "diff(k_x^2, x) == 0"])
def test_a_bare_symbol_under_a_derivative_is_refused(text):
    with pytest.raises(InputError, match="taken for a constant"):
        result(text, header=VECTORS)


@pytest.mark.parametrize(
    "text",
    [
        "diff(y^2, x) == 0",
        "diff(b[0], b[1]) == 0",
        "diff(sin(k_x*x), x) == k_x*cos(k_x*x)",
        "b @ transpose(c) == outer(b, c)",
        "transpose(b) @ A @ c == dot(b, A @ c)",
        "b @ (2*transpose(c) + transpose(b) @ A) == outer(b, 2*c + b @ A)",
        "b @ transpose(transpose(c)) == dot(b, c)",
        "kron(b, transpose(c)) == outer(b, c)",
        "√x² + √4^2 == abs(x) + 4",
    ],
)
def test_what_has_one_reading(text):
    assert result(text, header=VECTORS, exact_only=True).verdict == "proved"


@pytest.mark.parametrize(
    "text", ["A @ transpose(b) == b", "b @ A @ transpose(b) == 0", "transpose(b) @ transpose(c) == 0"]
)
def test_only_a_column_stands_before_a_row(text):
    with pytest.raises(InputError, match="only a column"):
        result(text, header=VECTORS)


@pytest.mark.parametrize("text", ["f + f' == f(2) + f'(2)", "at(f, x=0) == f(0)", "net == at(net, x=2)"])
def test_let_reaches_a_bare_function_or_network(text):
    assert check_text(claim_file(text) + 'let = { x = "2" }\n')["c"]


def test_a_named_metric_is_used_inside_its_chart():
    found = result("det(pullback(map([x, y], [2*x, y/2]), poincare_ball([x, y]))) > 16", exact_only=True)
    assert found.witness["point"] == {"x": "0", "y": "0"}
    assert result("sqrt(det(half_space([x, y]))) == 1/abs(y)/y", exact_only=True).verdict == "proved"
    with pytest.raises(InputError, match="chart"):
        result("det(klein_ball([x, y])) > 0", ["x > 1"])


def test_the_rounding_of_stored_weights_is_no_counterexample():
    torch.manual_seed(0)
    layer = torch.nn.Linear(3, 3, bias=False)
    weight = torch.nn.init.orthogonal_(layer.weight).detach()
    for module in (layer, lambda x: x @ weight.T):
        found = check_claim("pullback(m) == eye(3)", m=as_map(module, "xyz"))
        assert found.verdict == "supported" and "rounding of the stored weights" in found.reason
    for text in ("pullback(m) == 1.0001*eye(3)", "pullback(m) == (1 + 1e-8)*transpose(jacobian(m)) @ jacobian(m)"):
        assert check_claim(text, m=as_map(layer, "xyz")).verdict == "refuted"


@pytest.mark.parametrize(("start", "afresh"), [("pass", True), ("nn.init.eye_(self.weight)", False)])
def test_weights_that_were_drawn_afresh_are_named(tmp_path, start, afresh):
    code = (
        f"from torch import nn\nclass M(nn.Linear):\n def __init__(self):\n  super().__init__(1, 1, False)\n  {start}\n"
    )
    (tmp_path / "m.py").write_text(code)
    header = '[symbols]\nx = "real"\n[networks.m]\nrole = "map"\ncoords = ["x"]\nmodule = "m.py:M"\n'
    (tmp_path / "c.toml").write_text(claim_file("m[0] == 3*x", header))
    found = check(tmp_path / "c.toml", allow_code=True)["c"]
    assert found.verdict == "refuted" and ("not trained" in str(found)) == afresh


def test_a_time_that_becomes_a_python_float_refutes_nothing():
    field = as_field(lambda t, x: x * float(t), ["x"])
    assert "Python float" in check_claim("at(flow(f, 0, 1)[0], x=1) == 1", f=field).reason


def test_let_reaches_a_network_under_a_binder():
    assert check_text(claim_file("at(net, z=1) == at(net, x=2)") + 'let = { x = "2*z" }\n')["c"]


def test_the_advice_names_every_variable_of_the_claim():
    with pytest.raises(InputError, match=r'p = { of = \["t", "x"\] }'):
        check_claim("diff(p, t) == diff(p, x, 2)", exact_only=True)
    assert check_claim("diff(k_on*x^2, x, y) == diff(k_on*x^2, y, x)", symbols={"k_on": "real"}, exact_only=True)


def test_rounding_is_judged_by_type_and_entry():
    def diagonal(*entries):
        layer = torch.nn.Linear(2, 2, bias=False)
        layer.weight.data = torch.diag(torch.tensor(entries))
        return as_map(layer, "xy")

    assert check_claim("det(jacobian(m)) - 1 == 0", m=diagonal(1.3, 1 / 1.3)).verdict == "supported"
    assert check_claim("m == [x, y]", m=diagonal(1.03125, 1.0)).verdict == "refuted"
    assert check_claim("jacobian(m) == diag(1e6, 1)", m=diagonal(1e6, 1.01)).verdict == "refuted"
    torch.manual_seed(0)
    for _ in range(8):  # a small entry of a computed rotation has the error of a large one
        turn = torch.nn.utils.parametrizations.orthogonal(torch.nn.Linear(2, 2))
        assert check_claim("pullback(m) == eye(2)", m=as_map(turn, "xy")).verdict == "supported"
