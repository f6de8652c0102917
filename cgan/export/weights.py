"""A trained clone as plain arrays: all that an exporter needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgan.export.forest import Forest
from cgan.space import Space
from cgan.space.encoding import Scaling

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class NetworkWeights:
    """Members run along the first axis.

    A member adds `height * tanh(slope * (input - place))` to each input for each of its stairs,
    then applies its layers with SiLU between them, and a softmax.
    """

    stair_slope: float
    stair_places: Weights
    stair_heights: Weights
    layers: list[tuple[Weights, Weights]]


@dataclass(frozen=True)
class KernelWeights:
    """The logits are `bias + inputs @ linear + (smooth + sharp) @ coefficients`.

    To each centre, `smooth` is `a * (1 + r + r²/3) * exp(-r)` with r the Euclidean distance under
    `smooth_scales`, and `sharp` is `b * exp(-d)` with d the city-block one under `sharp_scales`.
    """

    centres: Weights
    smooth_scales: Weights
    sharp_scales: Weights
    smooth_amplitude: float
    sharp_amplitude: float
    coefficients: Weights
    linear: Weights
    bias: Weights


@dataclass(frozen=True)
class CloneWeights:
    space: Space
    scaling: Scaling
    classes: tuple[str, ...]
    shares: tuple[float, ...]
    """Of the networks, the kernel and the forest in the probabilities."""
    networks: NetworkWeights
    kernel: KernelWeights | None
    forest: Forest | None
