"""Weights and modules as people save them."""

import argparse
import subprocess
import sys

import pytest
import torch
from egregium.verify import InputError, check
from egregium.verify.model.options import Options
from egregium.verify.run.runner import prepare
from torch import nn

POINT = torch.tensor([[0.5, -1.0]], dtype=torch.float64)


def network(*middle, last=()):
    torch.manual_seed(0)
    a, b, c = nn.Linear(2, 4), nn.Linear(4, 4), nn.Linear(4, 4)
    return nn.Sequential(a, *middle, b, *middle, c, *last).double().eval()


def renamed(net, *names):
    layers = [layer for layer in net if isinstance(layer, nn.Linear)]
    return {f"{n}.{k}": w for n, layer in zip(names, layers, strict=True) for k, w in layer.state_dict().items()}


def written(folder, saved, spec, *checks):
    torch.save(saved, folder / "w.ckpt")
    claims = "".join(f'[[claim]]\nid = "{k}"\ncheck = "{text}"\n' for k, text in enumerate(checks or ["m == 0"]))
    header = '[symbols]\nz = "R^2"\n[networks.m]\nrole = "map"\ncoords = "z"\nweights = "w.ckpt"'
    (folder / "c.toml").write_text(f"{header}\n{spec}\n{claims}")
    return folder / "c.toml"


def agrees(folder, saved, spec, net):
    """The value and a slope at one point are the model's own. Returns the refutation of a wrong value."""
    value = net(POINT).flatten()[3].item()
    slope = torch.autograd.functional.jacobian(lambda x: net(x).flatten()[3], POINT)[0, 1].item()
    side = "at(m[3] + diff(m[3], z[1]), z=[1/2, -1])"
    checks = [f"{side} == {value + slope + gap!r}" for gap in (0, 1e-3)]
    right, wrong = check(written(folder, saved, spec, *checks), allow_code=True).values()
    assert (right.verdict, wrong.verdict) == ("supported", "refuted")
    return wrong


LAYERS = 'layers = [2, 4, 4, 4]\nactivation = "tanh"\n'
NET = network(nn.Tanh())
ENCODER = {"encoder.0.weight": torch.ones(2, 4)}
FC = renamed(NET, "fc1", "fc2", "fc10")


@pytest.mark.parametrize(
    ("saved", "prefix", "first"),
    [
        (dict(reversed(FC.items())), "", "fc1"),
        (network(nn.Tanh(), nn.Dropout()).state_dict(), "", "0"),
        (renamed(NET, "stem", "blocks.0", "blocks.1"), "", "stem"),
        (
            {"epoch": 3, "state_dict": renamed(NET, "module.0", "module.2", "module.4"), "opt": {0: {"m": POINT}}},
            "",
            "state_dict.module.0",
        ),
        (
            {"state_dict": {**ENCODER, **renamed(NET, *(f"model.decoder.{k}" for k in "024"))}},
            '"decoder."',
            "state_dict.model.decoder.0",
        ),
        (renamed(NET, "stem", "up2", "up1"), '["stem", "up2", "up1"]', "stem"),
        ({**ENCODER, **renamed(NET, "first", "middle", "last")}, '["first", "middle", "last"]', "first"),
        ({"model": FC, "ema": {key: 2 * w for key, w in FC.items()}}, '"model"', "model.fc1"),
    ],
)
def test_a_perceptrons_layers_are_found(tmp_path, saved, prefix, first):
    found = agrees(tmp_path, saved, LAYERS + (prefix and f"prefix = {prefix}"), NET)
    assert any(
        line.startswith(f"m is Linear(2, 4) from {first}.weight, tanh, Linear(4, 4)") for line in found.record["domain"]
    )


@pytest.mark.parametrize(
    ("saved", "prefix", "cause"),
    [
        ({"model": FC, "ema": FC}, "", 'choose with prefix = "model" or prefix = "ema"'),
        ({"model": FC, "ema": FC}, '["fc1", "fc2", "fc10"]', "fit in 2 ways"),
        (renamed(NET, "stem", "up2", "up1"), "", "saved counting down"),
        (renamed(NET, "first", "middle", "last"), "", "could come in any order"),
        (renamed(NET, "fc1", "fc2", "fc02"), "", "could come in any order"),
        (renamed(NET, "fc3", "fc1", "fc2"), "", "too early"),
        (FC, '["fc2", "fc1", "fc10"]', "too early"),
        ({**ENCODER, **renamed(NET, "dec.0", "dec.2", "dec.4")}, "", 'a part fits, with prefix = "dec"'),
        ({**FC, "norm.running_mean": torch.ones(4)}, "", "has no place for"),
        (FC, '"fc"', "no key begins with fc"),
    ],
)
def test_weights_that_fit_in_no_way_or_in_two_are_refused_with_their_keys(tmp_path, saved, prefix, cause):
    with pytest.raises(InputError) as caught:
        prepare(written(tmp_path, saved, LAYERS + (prefix and f"prefix = {prefix}")), Options())
    assert cause in caught.value.message and ".weight [4, 2]" in caught.value.message


def test_other_objects_in_a_checkpoint_are_named_and_not_loaded(tmp_path):
    with pytest.raises(InputError, match=r"argparse\.Namespace"):
        prepare(written(tmp_path, {"state_dict": FC, "options": argparse.Namespace()}, LAYERS), Options())


@pytest.mark.parametrize(
    ("name", "layer"), [("leaky_relu(0.2)", nn.LeakyReLU(0.2)), ("leaky_relu", nn.LeakyReLU()), ("elu", nn.ELU())]
)
def test_activations(tmp_path, name, layer):
    net = network(layer, last=[nn.Sigmoid()])
    spec = f'layers = [2, 4, 4, 4]\nactivation = "{name}"\noutput_activation = "sigmoid"'
    scope = {"__name__": "script"}
    exec(agrees(tmp_path, net.state_dict(), spec, net).reproducer, scope)
    assert scope["main"]() == 0
    assert check(written(tmp_path, net.state_dict(), spec, "scalar(pullback(m)) == 0"))["0"].verdict == "undecided"


MODEL = """
from torch import nn
from project.sizes import SIDE
from .blocks import block

class Model(nn.Module):
    def __init__(self, latent, rate=0.0):
        super().__init__()
        self.encoder, self.decoder = nn.Linear(4, latent), block(latent, SIDE * SIDE, rate)

    def decode(self, z):
        return self.decoder(z).reshape(-1, 1, SIDE, SIDE)
"""


def test_a_part_of_a_model_in_a_package(tmp_path):
    files = {
        "sizes.py": "SIDE = 2",
        "models/vae.py": MODEL,
        "models/blocks.py": "from torch.nn import *\nblock = lambda a, b, p: Sequential(Linear(a, b), Dropout(p), Tanh())",
    }
    (tmp_path / "project" / "models").mkdir(parents=True)
    for name, code in files.items():
        (tmp_path / "project" / name).write_text(code)
    state = {**renamed(NET[:1], "module.decoder.0"), **renamed([nn.Linear(4, 2)], "module.encoder")}
    spec = 'module = "project/models/vae.py:Model.decode"\narguments = { latent = 2, rate = 0.5 }'
    found = agrees(tmp_path, {"state_dict": state}, spec, NET[:2])
    assert "m is Model(latent=2, rate=0.5).decode of vae.py in evaluation mode" in " ".join(found.record["domain"])
    (tmp_path / "script.py").write_text(found.reproducer)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and f"left:       {found.witness['left'][:6]}" in done.stdout
