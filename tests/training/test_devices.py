"""GPUs that do not work, that fill up, and tensors on the wrong device: all without a GPU."""

import pytest
import torch

from biovnn_core.architectures.base import Blueprint
from biovnn_core.architectures.paper import inference
from biovnn_core.architectures.paper.blocks import GPU_LIMITS, Layout
from biovnn_core.architectures.paper.pairs import Batch
from biovnn_core.architectures.paper.ranger import LOOKAHEAD_STEPS, Ranger
from biovnn_core.architectures.registry import ARCHITECTURES
from biovnn_core.common.errors import InputError
from biovnn_core.common.settings import Settings
from biovnn_core.data.features import EXPRESSION, features_of
from biovnn_core.reference.hierarchy import Hierarchy
from biovnn_core.training import devices
from biovnn_core.training.fitting import Fitter
from biovnn_core.training.pipeline import train
from tests.fake_gpu import fake_gpu, moved

GENES = [f"G{number}" for number in range(12)]


@pytest.fixture
def listed_gpu(monkeypatch):
    """A GPU that torch lists and cannot compute on, like a card that the build has no kernels for."""
    if torch.cuda.is_available():
        pytest.skip("needs a machine without a GPU")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


@pytest.fixture
def small_gpu(listed_gpu, monkeypatch):
    """A GPU that passes the trial, and whose memory then runs out."""

    def fit_all(fitter, device, real=Fitter.fit_all):
        if device.type == "cuda":
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
        return real(fitter, device)

    monkeypatch.setattr(devices, "_fault_of", lambda name: None)
    monkeypatch.setattr(Fitter, "fit_all", fit_all)


@pytest.mark.parametrize(("gpu", "reason"), [("listed_gpu", "does not work"), ("small_gpu", "out of memory")])
def test_auto_falls_back_to_the_cpu_and_says_why(cohort, additive, request, gpu, reason):
    request.getfixturevalue(gpu)
    notes = []
    model = train(cohort, additive.manifest.settings, progress=lambda update: notes.extend(update.notes))
    assert model.manifest.device == "cpu"
    assert model.predictions.equals(additive.predictions)
    assert any(reason in note and "CPU" in note for note in notes)
    with pytest.raises(InputError, match=reason):
        train(cohort, additive.manifest.settings, device="cuda")


def test_the_fake_gpu_catches_a_tensor_that_was_left_behind():
    left_behind = torch.ones(3)
    with fake_gpu() as device, pytest.raises(RuntimeError, match="device"):
        torch.ones(3, device=device) + left_behind


@pytest.mark.parametrize("name", ["paper", "dense"])
def test_a_training_step_and_a_prediction_stay_on_the_device(name, monkeypatch):
    hierarchy = Hierarchy.build({"a": GENES[:6], "b": GENES[6:], "c": GENES}, [("c", "a"), ("c", "b")])
    blueprint = Blueprint(hierarchy, features_of(EXPRESSION, GENES), ["G0", "G1", "G6"])
    network = ARCHITECTURES[name].network.build(blueprint, Settings(architecture=name), torch.randn(20, 12))
    if name == "paper":
        # Which cases to compute depends on the mask's values, so they are found beforehand and then moved.
        cases = inference.find_cases(Layout(network.wiring, devices.CPU, GPU_LIMITS), ~network.mask, 0)
        monkeypatch.setattr(inference, "find_cases", lambda layout, mask, first: moved(cases, mask.device))
    with fake_gpu() as device:
        network, inputs = moved(network, device), torch.zeros(20, 12, device=device)
        places, labels = torch.zeros(8, dtype=torch.int64, device=device), torch.ones(8, device=device)
        network.fit_scaling(inputs)
        learn, optimiser = network.learner(inputs), Ranger(network.parameters(), learning_rate=1e-3)
        loss = learn(Batch(places, places, labels, labels), None)
        optimiser.state["steps"] = torch.tensor(0)  # A fake tensor keeps its value only if it is made like this.
        for _ in range(LOOKAHEAD_STEPS):
            optimiser.step()
        results = [loss, network.log_odds(inputs), network(inputs, 1), *(part.grad for part in network.parameters())]
    assert {result.device for result in results} == {device}
