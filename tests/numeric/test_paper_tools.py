import math

import pytest
import torch
from egregium import numeric
from egregium.numeric import homogeneous
from egregium.numeric.figures import plot_flow
from egregium.verify.model.options import Options
from egregium.verify.papers.ricci_flows import STATISTICS, experiments, training
from egregium.verify.readers.loader import load
from egregium.verify.run.runner import statistics

POINTS = torch.tensor([[1.0, 0.0], [0.3, -0.6]], dtype=torch.float64)


def bend(t, x):
    return torch.stack([-x[:, 0], x[:, 0] ** 2], 1)


def test_algorithm_1_as_printed_and_as_repaired():
    times = [0, 0.25, 0.5, 0.75, 1]
    repaired, true = numeric.algorithm_1(bend, POINTS, times, repaired=True), numeric.flow_geometry(bend, POINTS, times)
    torch.testing.assert_close(repaired.metric, true.metric)
    assert repaired.ricci.abs().max() < 1e-10 and repaired.strain[1:].abs().max() > 0.1
    printed = numeric.algorithm_1(lambda t, x: math.log(2) * x, [[1.0]], [0, 1])
    assert printed.metric[0].item() == pytest.approx(math.exp(-3))
    assert printed.ricci[1].item() == pytest.approx(-1.5)


def test_the_berger_sphere_by_scipy():
    c = torch.zeros(3, 3, 3, dtype=torch.float64)
    for k in range(3):
        c[k, (k + 1) % 3, (k + 2) % 3], c[k, (k + 2) % 3, (k + 1) % 3] = 2, -2
    g = torch.diag(c.new_tensor([0.5, 1, 1]))
    found = homogeneous.ricci_flow(c, g, [0, 0.1, 0.3])
    assert found[1].diagonal().tolist() == pytest.approx([0.343058694714, 0.448664745738, 0.448664745738], abs=1e-11)
    assert found[2].isnan().all()
    assert homogeneous.extinction_times(c[None], g[None]).item() == pytest.approx(0.202903155018, abs=1e-10)


def test_training_is_seeded_and_cached(tmp_path, monkeypatch):
    experiment = next(
        found for claim in load("ricci-flows", Options(exact_only=True)).claims for found, _ in statistics(claim)
    )
    settings = training.Settings(**{**dict(experiment.settings), "epochs": 1, "points": 100, "restarts": 0})
    found = []
    for folder in "ab":
        monkeypatch.setenv("EGREGIUM_CACHE", str(tmp_path / folder))
        found.append(training.trained(settings))
    monkeypatch.setattr(training, "_train", None)
    torch.testing.assert_close(found[0], found[1], rtol=0, atol=0)
    torch.testing.assert_close(training.trained(settings), found[0], rtol=0, atol=0)
    assert found[0]["head.weight"].abs().min() > 0
    assert set(STATISTICS) == set(experiments.STATISTICS)


def test_a_users_own_flow_is_drawn_with_its_scales():
    figure = plot_flow(bend, POINTS, [0, 1], labels=["a", "b"])
    assert [axis.get_ylabel() for axis in figure.axes[::2]] == ["States", "Metric g", "Tensor P", "Ricci tensor"]
    assert figure.axes[3].get_xlabel() == "max |λ| = 1"
