"""Reads the members of a clone stored in format 1, which had a fixed place for each family."""

from pydantic import BaseModel

from cgan.export.blocks import (
    Chain,
    Dense,
    Doubles,
    Integers,
    KernelExpansion,
    Singles,
    Softmax,
    Stairs,
    Sum,
    Trees,
)
from cgan.export.heads import MemberWeights
from cgan.space.signals import Signal


class _Networks(BaseModel):
    """All arrays but the layers' weights have an idle axis of length 1 before their last."""

    stair_slope: float
    stair_places: Singles
    stair_heights: Singles
    layers: list[tuple[Singles, Singles]]

    def blocks(self) -> Chain:
        stairs = Stairs(
            slope=self.stair_slope,
            places=self.stair_places.squeeze(-2),
            heights=self.stair_heights.squeeze(-2),
        )
        layers = [
            Dense(
                weights=weights,
                biases=biases.squeeze(-2),
                activation="silu" if number < len(self.layers) else "none",
            )
            for number, (weights, biases) in enumerate(self.layers, start=1)
        ]
        return (stairs, *layers, Softmax())


class _Kernel(BaseModel):
    centres: Singles
    smooth_scales: Singles
    sharp_scales: Singles
    smooth_amplitude: float
    sharp_amplitude: float
    coefficients: Singles
    linear: Singles
    bias: Singles

    def blocks(self) -> Chain:
        expansion = KernelExpansion(**self.model_dump(exclude={"linear", "bias"}))
        linear = Dense(weights=self.linear[None], biases=self.bias[None])
        return (Sum(branches=((expansion,), (linear,))), Softmax())


class _Forest(BaseModel):
    signals: tuple[Signal, ...]
    roots: Integers
    node_signals: Integers
    thresholds: Doubles
    children: Integers
    probabilities: Doubles
    depth: int

    def blocks(self) -> Chain:
        return (Trees(leaves=self.probabilities, **self.model_dump(exclude={"probabilities"})),)


class _Families(BaseModel):
    shares: tuple[float, float, float]
    networks: _Networks
    kernel: _Kernel | None
    forest: _Forest | None


def members(clone: object) -> tuple[MemberWeights, ...]:
    """From the `clone` entry of the note, with its arrays in place.

    Raises:
        ValueError: If the entry is damaged.
    """
    stored = _Families.model_validate(clone)
    families = {"networks": stored.networks, "kernel": stored.kernel, "rules": stored.forest}
    return tuple(
        MemberWeights(name, share, family.blocks())
        for (name, family), share in zip(families.items(), stored.shares, strict=True)
        if family is not None
    )
