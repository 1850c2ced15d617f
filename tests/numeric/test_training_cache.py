from dataclasses import fields

import pytest
import torch
from egregium.verify.papers.ricci_flows import training

DAMAGE = {
    "cut short": lambda data, other: data[:-9],
    "one bit of a weight": lambda data, other: data[:-1] + bytes([data[-1] ^ 1]),
    "other settings": lambda data, other: other,
}


def with_rate(rate):
    return training.Settings(**{field.name: 0 for field in fields(training.Settings)} | {"rate": rate})


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_weights_are_announced_and_trained_again(damage, tmp_path, monkeypatch, caplog):
    runs = []
    monkeypatch.setenv("EGREGIUM_CACHE", str(tmp_path))
    monkeypatch.setattr(training, "_train", lambda s: runs.append(s.rate) or {"w": torch.tensor([s.rate])})
    training.trained(with_rate(1.0))
    (path,) = tmp_path.glob("*.weights")
    training.trained(with_rate(2.0))
    (other,) = set(tmp_path.glob("*.weights")) - {path}
    path.write_bytes(DAMAGE[damage](path.read_bytes(), other.read_bytes()))
    assert [training.trained(with_rate(1.0))["w"].item() for _ in range(2)] == [1.0, 1.0]
    assert runs == [1.0, 2.0, 1.0] and caplog.text.count("are damaged") == 1
