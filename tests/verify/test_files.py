import pytest
import safetensors.torch
import torch
from claims import check_text
from egregium.verify import InputError, check
from torch import nn

CLAIM = '[[claim]]\nid = "c"\ncheck = "x == x"\n'
BASE = '[symbols]\nx = "real"\ny = "real"\n'
NET = BASE + '[networks.net]\nrole = "field"\ncoords = ["x", "y"]\n'


def test_each_let_and_repair_make_ids():
    report = check_text(
        BASE
        + """
[[claim]]
id = "a"
each = { k = [1, 2], m = ["x", "y"] }
let = { v = "k*m" }
check = "v == x"
repair = "v == k*m"
[[claim]]
id = "b"
each = [{ k = 1, m = 2 }, { k = 3, m = 6 }]
check = "2*k == m"
[[claim]]
id = "c"
unchecked = "It is prose."
""",
        exact_only=True,
    )
    verdicts = {name: found.verdict for name, found in report.items() if ".repair" not in name}
    assert verdicts == {
        "a[1,x]": "proved", "a[1,y]": "refuted", "a[2,x]": "refuted", "a[2,y]": "refuted",
        "b[1,2]": "proved", "b[3,6]": "proved", "c": "unchecked",
    }  # fmt: skip
    assert report["a[2,y].repair"].verdict == "proved"
    assert report["c"].met


def test_a_claims_definitions_reach_the_ranges():
    text = '[symbols]\nM = "positive"\nr = "(edge, oo)"\n[define]\nedge = "2*M"\n[[claim]]\nid = "c"\ncheck = "r > 2"\n'
    report = check_text(text + "each = { M = [1, 0.5] }", exact_only=True)
    assert [found.verdict for found in report.values()] == ["proved", "refuted"]
    with pytest.raises(InputError, match="cycle"):
        check_text(text + 'let = { M = "r" }')


def test_declared_names_shadow_ours():
    text = '[symbols]\ne = "real"\npi = "real"\n[define]\ntrace = "2"\n[[claim]]\nid = "c"\ncheck = "e + pi > trace"'
    assert check_text(text, exact_only=True)["c"].witness["point"] == {"e": "0", "pi": "0"}


def test_a_file_as_people_save_it():
    text = '\ufeffTitle\u00a0= "t"\r\n[Symbols]\r\nθ = [0, 1.5]\r\n[[Claim]]\r\nID = 7\r\nCheck = "θ ≤ λ₁"\r\n'
    text += 'let\u202f= { λ₁ = 1.5 }\r\nsays = """\r\nθ = "it"\r\n"""\r\nExpect = "Proved"\r\n'
    found = check_text(text, exact_only=True)["7"]
    assert (found.verdict, found.record["says"]) == ("proved", 'θ = "it"')


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (BASE + CLAIM + CLAIM, 8, "used twice"),
        (BASE + '[define]\na = "b"\nb = "a + 1"\n' + CLAIM, 6, "cycle"),
        (BASE + '[define]\nunused = "rici(x)"\n' + CLAIM, 5, "ricci"),
        (BASE + '[define]\nx = "1"\n' + CLAIM, 2, "declared twice"),
        ('[symbols]\nx = "(0, y)"\ny = "(0, x)"\n' + CLAIM, 2, "cycle"),
        ('[symbols]\ny = "positive"\nx = "(2*y, y)"\n' + CLAIM, 3, "empty"),
        ('[symbols]\nx = "postive"\n' + CLAIM, 2, "did you mean positive"),
        (BASE + CLAIM + 'assume = ["x > 1", "x < 0"]', 7, "empty"),
        (BASE + CLAIM + 'assume = [\n"x + 1",\n]', 7, "needs a relation"),
        (BASE + CLAIM + 'expect = "true"', 7, "holds"),
        (BASE + CLAIM + 'unchecked = "no"', 6, "takes no check"),
        (BASE + CLAIM + "each = { k = [] }", 7, "empty"),
        (BASE + CLAIM + "each = { k = [1, 2] }", 7, "does not use k"),
        (
            BASE + CLAIM + 'says = """\n[[claim]]\ncheck = 1\n"""\n[[claim]]\nid = "d"\ncheck = "z == 0"',
            13,
            "z is not declared",
        ),
        (BASE + CLAIM + "where = Eq. 1", 7, "TOML"),
        (BASE + '[[claim]]\nid = "c"', 4, "check is missing"),
        (BASE, 1, "no [[claim]]"),
        (NET + 'layers = [2, 4, 3]\nactivation = "tanh"\n' + CLAIM, 7, "2 outputs"),
        (NET + 'layers = [2, 2]\nweights = "absent.pt"\n' + CLAIM, 8, "no file"),
        (NET + 'layers = [2, 2]\nweights = { "0.weight" = [[1, 2, 3]] }\n' + CLAIM, 8, "0.weight has shape"),
        (NET + 'module = "model.py:Field"\n' + CLAIM, 7, "--allow-code"),
        (BASE + CLAIM + '[[table]]\ntitle = "t"\nclaims = ["c"]\nat = { y = 1 }', 10, "no value for x"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_mistake_has_its_line_and_cause(text, line, cause):
    with pytest.raises(InputError) as caught:
        check_text(text)
    assert (caught.value.line, cause in caught.value.message) == (line, True), str(caught.value)


@pytest.mark.parametrize("name", ["w.safetensors", "w.pt"])
def test_saved_weights_keep_their_float64_digits(tmp_path, name):
    net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 2)).double()
    (safetensors.torch.save_file if "safe" in name else torch.save)(net.state_dict(), tmp_path / name)
    value = net(torch.tensor([1.0, 2.0], dtype=torch.float64))[0].item()
    claims = "".join(f'[[claim]]\nid = "{k}"\ncheck = "at(net[0], x=1, y=2) == {value + k * 1e-9!r}"\n' for k in (0, 1))
    (tmp_path / "c.toml").write_text(f'{NET}layers = [2, 3, 2]\nactivation = "tanh"\nweights = "{name}"\n{claims}')
    assert [found.verdict for found in check(tmp_path / "c.toml").values()] == ["supported", "refuted"]


def test_a_pickle_in_a_weights_file_is_not_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").write_text, ("",)

    torch.save({"0.weight": Payload()}, tmp_path / "w.pt")
    (tmp_path / "c.toml").write_text(f'{NET}layers = [2, 2]\nweights = "w.pt"\n{CLAIM}')
    with pytest.raises(InputError, match="state dict"):
        check(tmp_path / "c.toml")
    assert not (tmp_path / "ran").exists()


def test_a_users_module_runs_when_allowed(tmp_path):
    code = "import torch\nclass Field(torch.nn.Module):\n    def forward(self, t, x):\n        return t * x\n"
    (tmp_path / "model.py").write_text(code)
    claims = "".join(f'[[claim]]\nid = "{k}"\ncheck = "flow(net, 0, 1) == exp(1/{k})*[x, y]"\n' for k in (2, 1))
    (tmp_path / "c.toml").write_text(f'{NET}module = "model.py:Field"\n{claims}')
    assert [found.verdict for found in check(tmp_path / "c.toml", allow_code=True).values()] == ["supported", "refuted"]


MODULES = """
import torch
from torch import nn

class Pieces(nn.Module):
    def forward(self, t, x):
        return x * [1.0, 3.0][min(int(2 * t), 1)]

class Field(nn.Module):
    def __init__(self, *middle):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(2, 3), *(middle or [nn.Tanh()]), nn.Linear(3, 2))

    def forward(self, t, x):
        return self.net(x) * t.cos()

Relu, Dropout, BatchNorm = (lambda layer=layer: Field(layer) for layer in (nn.ReLU(), nn.Dropout(), nn.BatchNorm1d(3)))
"""


def module_claim(tmp_path, name, text, extra="", **options):
    (tmp_path / "model.py").write_text(MODULES)
    header = NET.replace("[networks", 't = "[0, 1]"\n[networks')
    (tmp_path / "c.toml").write_text(
        f'{header}module = "model.py:{name}"\n{extra}[[claim]]\nid = "c"\ncheck = "{text}"\n'
    )
    return check(tmp_path / "c.toml", allow_code=True, **options)["c"]


def test_a_model_without_curvature_never_passes(tmp_path):
    found = module_claim(tmp_path, "Relu", "ricci(flow_metric(net, 0, 1)) == 0")
    assert found.verdict == "undecided" and "not smooth" in found.reason


@pytest.mark.parametrize("name", ["Dropout", "BatchNorm"])
def test_a_module_is_put_in_evaluation_mode(tmp_path, name):
    found = module_claim(tmp_path, name, "diff(net, x, y) == 0", 'time = "t"\n')
    assert found.verdict == "supported" and any("evaluation mode" in line for line in found.record["domain"])


def test_a_module_with_a_time_for_each_point(tmp_path):
    moved = "at(net, x=flow(net, 0, t)[0], y=flow(net, 0, t)[1])"
    assert (
        module_claim(tmp_path, "Field", f"diff(flow(net, 0, t), t) == {moved}", 'time = "t"\n').verdict == "supported"
    )


def test_a_module_that_reads_the_time_as_a_number(tmp_path):
    assert module_claim(tmp_path, "Pieces", "flow(net, 0, 1) == e^2*[x, y]").verdict == "supported"


def test_a_modules_weights_must_fit(tmp_path):
    torch.save({"net.0.weight": torch.zeros(5, 2)}, tmp_path / "w.pt")
    with pytest.raises(InputError, match=r"size mismatch for net\.0\.weight"):
        module_claim(tmp_path, "Field", "net == 0", 'weights = "w.pt"\n')
