"""Training on any device. This imports only the `cgan` library, to run on a bare GPU machine."""

import numpy as np
import pytest
import torch

from cgan import InputError
from cgan.learning import Learner, layers
from cgan.learning.acquisition.generators import Generators
from cgan.learning.devices import pick_device
from cgan.learning.examples import Examples
from cgan.learning.members.networks import Networks
from cgan.space.encoding import Encoding
from tests.library.cloning import SIDES, SQUARE, ask, circle, error, labelled

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_auto_takes_cuda_where_there_is_one():
    assert pick_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")
    with pytest.raises(InputError, match="finds no cuda:99"):
        pick_device("cuda:99")


def test_a_gpu_that_torch_cannot_use_is_passed_over_or_refused(monkeypatch, caplog):
    def ones(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available\nMore advice.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    assert pick_device("auto").type == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(InputError, match="cannot compute on cuda: CUDA error: no kernel image"):
        pick_device("cuda")


def test_no_training_step_reads_from_the_device(monkeypatch):
    """Tensors on the meta device have no values, so reading one, or mixing in a CPU one, raises."""
    rng = np.random.default_rng(0)
    inputs = torch.empty(2000, 2, device="meta")
    monkeypatch.setattr(Examples, "soft", False)
    stepped = []
    monkeypatch.setattr(layers, "adam", lambda grads, **_: stepped.append(len(grads)))
    networks = Networks(2, 2, 8, rng).to("meta")
    generators = Generators(Encoding(SQUARE), 1, rng).to("meta")
    examples = Examples(np.empty((2000, 2)), inputs, answers=inputs, slip_rates=inputs[:, 0])
    networks.fit(examples, 10, "cross_entropy", 0.01, rng)
    generators.fit(inputs, lambda moved, _: networks(moved[0]).softmax(-1)[0, None, :, 0], rng)
    assert set(stepped) == {len(list(module.parameters())) for module in (networks, generators)}


@needs_gpu
def test_a_gpu_learns_and_its_checkpoint_moves_to_a_cpu_and_back():
    labels = labelled(SQUARE, circle, 700)
    numbers = SQUARE.sample(100, np.random.default_rng(0))
    gpu, cpu, back = (Learner(SQUARE, SIDES, device=device) for device in ("cuda", "cpu", "cuda"))
    gpu.learn(labels)
    cpu.restore(gpu.checkpoint(), [labels])
    back.restore(cpu.checkpoint(), [labels])
    assert cpu.probabilities(numbers) == pytest.approx(gpu.probabilities(numbers), abs=1e-2)
    ask(back, circle, 3)
    assert error(back, circle) < 0.02
