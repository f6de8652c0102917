"""A checkpoint that cannot be used costs only time: the labels are learnt afresh."""

from pathlib import Path

import pytest

from cgan import CloneOptions
from cgan.learning import Learner, Tuning, checkpoints
from cgan.learning.tuning import GeneratorTuning
from cgan.schema.strategies import Basic
from tests.library.cloning import SIDES, SQUARE, circle, labelled

LABELS = labelled(SQUARE, circle, 30)
SMALL = CloneOptions(model="networks", width=4)
FORMAT_3 = Path(__file__).parent / "stored" / "checkpoint-format-3.safetensors"
"""What `trained().checkpoint()` gave under that format."""


def trained(labels=LABELS, clone=SMALL, **options):
    """It learns in two batches, so that its clone differs from one that is learnt afresh."""
    learner = Learner(SQUARE, SIDES, clone=clone, **options)
    learner.learn(labels[:15])
    learner.learn(labels[15:])
    return learner


def restored(checkpoint):
    learner = Learner(SQUARE, SIDES, clone=SMALL)
    learner.restore(checkpoint, [LABELS])
    return learner


def whole_state(learner):
    return learner.checkpoint(), learner.to_onnx()


@pytest.fixture(scope="module")
def relearnt():
    learner = Learner(SQUARE, SIDES, clone=SMALL)
    learner.learn(LABELS)
    return whole_state(learner)


def test_a_checkpoint_that_fits_is_used(relearnt):
    learner = trained()
    assert whole_state(restored(learner.checkpoint())) == whole_state(learner) != relearnt


def test_an_earlier_format_is_relearnt(relearnt):
    assert whole_state(restored(FORMAT_3.read_bytes())) == relearnt


def test_a_later_format_is_relearnt(relearnt, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "CHECKPOINT_FORMAT", checkpoints.CHECKPOINT_FORMAT + 1)
        checkpoint = trained().checkpoint()
    assert whole_state(restored(checkpoint)) == relearnt


def test_a_damaged_checkpoint_is_relearnt(relearnt):
    checkpoint = trained().checkpoint()
    damaged = [b"", b"no checkpoint", checkpoint[:-100]]
    for place in (3, 20, len(checkpoint) // 2, len(checkpoint) - 2):
        flipped = bytearray(checkpoint)
        flipped[place] ^= 1
        damaged.append(bytes(flipped))
    for data in damaged:
        assert whole_state(restored(data)) == relearnt


class TwoGenerators(Basic):
    """The same name as `Basic`, but tensors of other shapes."""

    def generators(self, labels):
        return {"first": {"turing": 1.0}, "second": {"challenge": 1.0}}


@pytest.mark.parametrize(
    "difference",
    [
        {"labels": LABELS[::-1]},
        {"clone": CloneOptions(model="networks", width=5)},
        {"tuning": Tuning(generators=GeneratorTuning(width=8))},
        {"strategy": TwoGenerators()},
    ],
    ids=lambda difference: next(iter(difference)),
)
def test_another_learners_checkpoint_is_relearnt(relearnt, difference):
    assert whole_state(restored(trained(**difference).checkpoint())) == relearnt
