"""The forward-backward algorithm, for a hidden Markov model whose states form a chain.

At each step the state moves up by one, down by one, or stays. It starts in the first state, and
is observed as its own mean plus Gaussian noise.
"""

from typing import NamedTuple

import numpy as np

from cgan.base.arrays import Array, Mask

FLOOR = 1e-9  # Added to probabilities, so that nothing is ever quite ruled out.
LEAST_CHANCE = 1e-4  # Of a move that is allowed, and of its failing.
MAX_SQUARED_ERROR = 50  # In variances, so that an outlier does not underflow.


class Smoothed(NamedTuple):
    """What the whole episodes say about the hidden states."""

    occupancy: Array
    """[steps, states, models, episodes]: the probability of being in each state."""
    moves: Array
    """[2, models]: the expected number of moves up, and of moves down."""
    opportunities: Array
    """[2, models]: the expected number of steps at which such a move was allowed."""


class ForwardBackward:
    """Runs the forward pass when it is made. All arguments broadcast over the episodes.

    Args:
        upward: [steps, states, *episodes]: where the move on offer is up; elsewhere it is down.
        chances: [2, *episodes]: that a move up is made when on offer, and a move down.
        means: [states, *episodes]
        deviations: [states, *episodes]: the noise's standard deviations.
        observed: [steps, 1, *episodes]

    Attributes:
        predicted: [steps, states, *episodes]: each state's probability, given the earlier steps.
        likelihoods: [steps, *episodes]: of each observation, given the earlier steps.
    """

    def __init__(
        self, upward: Mask, chances: Array, means: Array, deviations: Array, observed: Array
    ) -> None:
        self._may_rise = upward.copy()
        self._may_rise[:, -1] = False
        self._may_fall = ~upward
        self._may_fall[:, 0] = False
        up_chance, down_chance = chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE).astype(np.float32)
        self._up = self._may_rise * up_chance
        self._down = self._may_fall * down_chance

        errors = ((observed - means) / deviations).astype(np.float32)
        squared_errors = np.minimum(errors * errors, MAX_SQUARED_ERROR)
        self._emissions = np.exp(-0.5 * squared_errors) / deviations.astype(np.float32)

        self.predicted = np.empty_like(self._emissions)
        self.likelihoods = np.empty_like(errors[:, 0])
        # The probability of each state: at the start, and then after each observation.
        self._filtered = np.zeros((len(errors) + 1, *errors.shape[1:]), np.float32)
        self._filtered[0, 0] = 1
        self._forward()

    def _forward(self) -> None:
        for step, predicted in enumerate(self.predicted):
            before = self._filtered[step]
            rising = before * self._up[step]
            falling = before * self._down[step]
            predicted[:] = before - rising - falling + FLOOR
            predicted[1:] += rising[:-1]
            predicted[:-1] += falling[1:]
            joint = predicted * self._emissions[step]
            self.likelihoods[step] = joint.sum(axis=0)
            self._filtered[step + 1] = joint / self.likelihoods[step]

    def smoothed(self) -> Smoothed:
        """The backward pass. The episodes' axes must be [models, episodes]."""
        # For each step and the state that it ends in, the scaled likelihood of it and all later.
        onward = np.empty_like(self._emissions)
        backward = np.ones_like(self._emissions[0])
        occupancy = np.empty_like(self._filtered)
        occupancy[-1] = self._filtered[-1]
        for step in reversed(range(len(onward))):
            up, down = self._up[step], self._down[step]
            after = backward * self._emissions[step] / self.likelihoods[step]
            onward[step] = after
            backward = after * (1 - up - down) + FLOOR * after.sum(axis=0)
            backward[:-1] += up[:-1] * after[1:]
            backward[1:] += down[1:] * after[:-1]
            occupancy[step] = self._filtered[step] * backward

        before = self._filtered[:-1]
        rises = (before * self._up)[:, :-1] * onward[:, 1:]
        falls = (before * self._down)[:, 1:] * onward[:, :-1]
        could_rise = occupancy[:-1] * self._may_rise
        could_fall = occupancy[:-1] * self._may_fall
        return Smoothed(
            occupancy=occupancy[1:],
            moves=_totals_by_model(rises, falls),
            opportunities=_totals_by_model(could_rise, could_fall),
        )


def _totals_by_model(up: Array, down: Array) -> Array:
    return np.array([counts.sum(axis=(0, 1, 3)) for counts in (up, down)], float)
