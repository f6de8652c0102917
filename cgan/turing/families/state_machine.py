"""The paper's probabilistic state machine, fitted as a hidden Markov model."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from cgan.base.arrays import Array, Mask
from cgan.space import Real
from cgan.turing.families.family import Episodes, Family, Fit
from cgan.turing.system import binary

NOISE = 0.05  # A velocity is observed times a uniform factor within this of 1.
TOLERANCES = (0.04, 0.08, 0.15, 0.3)
ITERATIONS = 8
FLOOR = 1e-9
MIN_VISITS = 0.9
TWIN_NATS = 20


class StateMachine(Family):
    """A chain of states, each with a velocity; that of the first is 0.

    The level that leads on from a state alternates, starting with 1, and works with chance p1.
    The other level leads back with chance p2.
    """

    def __init__(self, states: int, top_velocity: float = 1) -> None:
        self.states, self.stimuli = states, [binary("level")]
        self.observations = [Real(name="velocity", low=0, high=top_velocity)]
        self.parameters = [
            *(Real(name=name, low=0, high=1) for name in ("p1", "p2")),
            *(Real(name=f"v{n}", low=0, high=top_velocity) for n in range(2, states + 1)),
        ]

    def start(self, parameters: Array, rng: np.random.Generator) -> Any:
        velocities = _velocities(parameters).astype(np.float32)
        places = np.arange(velocities[0].size).reshape(velocities.shape[1:])
        return np.zeros(places.shape, np.int32), velocities, places

    def step(
        self, state: Any, parameters: Array, stimulus: Array, rng: np.random.Generator
    ) -> tuple[Any, Array]:
        index, velocities, places = state
        luck, noise = rng.random((2, *index.shape), np.float32)
        onward = (index & 1) != stimulus[0]
        up = onward & (luck < parameters[0]) & (index < self.states - 1)
        index = index + up - (~onward & (luck < parameters[1]) & (index > 0))
        seen = velocities.take(index * places.size + places) * (1 - NOISE + 2 * NOISE * noise)
        return (index, velocities, places), seen[None]

    def misfit(self, parameters: Array, episodes: Episodes) -> Array:
        chain = _Chain(parameters, _usual_spreads(parameters), episodes)
        return np.asarray(-np.log(chain.evidence).sum(axis=0))

    def expected(self, parameters: Array, episodes: Episodes) -> Array:
        """With chance at work, that is the likeliest velocity, given the episode so far."""
        chain = _Chain(parameters[:, None], _usual_spreads(parameters[:, None]), episodes)
        return np.asarray(_velocities(parameters)[chain.priors.argmax(axis=1)][:, None])

    def agrees(self, expected: Array, observed: Array) -> Mask:
        room = 2 * NOISE * np.abs(expected) + 0.02 * self.observations[0].high
        return np.asarray(np.abs(expected - observed) <= room)[:, 0]

    def fit(self, episodes: Episodes, last: Fit | None, rng: np.random.Generator) -> Fit:
        """Expectation-maximisation from several starts."""
        seen = episodes.observations[:, 0]
        starts = [[0.3, 0.5, *self._levels(seen, tolerance)] for tolerance in TOLERANCES]
        parameters = np.unique([*starts, *([last.best] if last else [])], axis=0).T[:, :, None]
        spreads, scale = 2 * _usual_spreads(parameters), np.abs(seen).max() or 1
        for _ in range(ITERATIONS):
            chain = _Chain(parameters, spreads, episodes[None])
            presence, moves, chances = chain.smoothed()
            visits = presence.sum(axis=(0, 3))[..., None] + FLOOR
            means = (presence * seen[:, None, None]).sum(axis=(0, 3))[..., None] / visits
            means = np.where(visits > MIN_VISITS, means, _velocities(parameters))
            parameters = np.concatenate([((moves + 0.01) / (chances + 0.02))[..., None], means[1:]])
            squares = (presence * (seen[:, None, None] - _velocities(parameters)) ** 2).sum(
                axis=(0, 3)
            )
            spreads = np.sqrt(
                (squares[..., None] + 2 * _usual_spreads(parameters) ** 2) / (visits + 2)
            ).clip(0.003 * scale)
        # Two states with one velocity are likelier one state split by noise, and another unseen.
        levels = _velocities(parameters)[..., 0]
        twins = np.abs(levels[:, None] - levels) < 2 * NOISE * np.abs(levels)
        doubt = TWIN_NATS * (twins & ~np.eye(self.states, dtype=bool)[..., None]).any(axis=(0, 1))
        winner = (np.log(chain.evidence).sum(axis=(0, 2)) - doubt).argmax()
        best, moves, chances = parameters[:, winner, 0], moves[:, winner], chances[:, winner]
        visits, top = visits[1:, winner, 0], max(scale, self.observations[0].high)
        margins = np.where(
            visits > MIN_VISITS, 1.96 * spreads[1:, winner, 0] / np.sqrt(visits), top
        )
        stays = np.maximum(chances - moves, 0)
        low = np.concatenate([betaincinv(moves + FLOOR, stays + 1, 0.025), best[2:] - margins])
        high = np.concatenate([betaincinv(moves + 1, stays + FLOOR, 0.975), best[2:] + margins])
        return self.with_rivals(best, np.minimum(low, best), np.maximum(high, best))

    def _levels(self, seen: Array, tolerance: float) -> list[float]:
        """States are reached in order, so the n-th new level of an episode is that of state n."""
        found: list[list[float]] = [[] for _ in range(self.states)]
        least = tolerance / 5 * np.abs(seen).max()
        for episode in seen.T.tolist():
            levels = [0.0]
            for value in episode:
                if len(levels) < self.states and all(
                    abs(value - level) > least + tolerance * abs(value) for level in levels
                ):
                    found[len(levels)].append(value)
                    levels.append(value)
        levels = [0.0]
        for values in found[1:]:
            step = self.observations[0].high / self.states
            levels.append(float(np.median(values)) if values else max(levels) + step)
        return levels[1:]


def _velocities(parameters: Array) -> Array:
    return np.concatenate([np.zeros_like(parameters[:1]), parameters[2:]])


def _usual_spreads(parameters: Array) -> Array:
    sizes = np.abs(_velocities(parameters))
    return np.asarray(0.6 * NOISE * sizes + 0.005 * sizes.max(axis=0) + FLOOR)


class _Chain:
    """The forward pass. Arrays are [steps, state, *trials]."""

    def __init__(self, parameters: Array, spreads: Array, episodes: Episodes) -> None:
        index = np.arange(len(spreads)).reshape(-1, *[1] * (spreads.ndim - 1))
        onward = (index & 1) != episodes.stimuli
        self._may = onward & (index < len(spreads) - 1), ~onward & (index > 0)
        self._up, self._down = (
            may * p.clip(1e-4, 1 - 1e-4).astype(np.float32)
            for may, p in zip(self._may, parameters, strict=False)
        )
        gaps = ((episodes.observations - _velocities(parameters)) / spreads).astype(np.float32)
        self._fits = np.exp(-0.5 * np.minimum(gaps * gaps, 50)) / spreads.astype(np.float32)
        self.priors, self._beliefs = (
            np.empty_like(self._fits),
            np.zeros((len(gaps) + 1, *gaps.shape[1:]), np.float32),
        )
        self.evidence, self._beliefs[0, 0] = np.empty_like(gaps[:, 0]), 1
        for step, (prior, belief) in enumerate(zip(self.priors, self._beliefs, strict=False)):
            up, down = belief * self._up[step], belief * self._down[step]
            prior[:] = belief - up - down + FLOOR
            prior[1:] += up[:-1]
            prior[:-1] += down[1:]
            joint = prior * self._fits[step]
            self.evidence[step] = joint.sum(axis=0)
            self._beliefs[step + 1] = joint / self.evidence[step]

    def smoothed(self) -> tuple[Array, Array, Array]:
        """The chance of each state at each step; and for each start, the moves up and down that
        were made, and the chances there were to make them."""
        ahead, later = np.empty_like(self._fits), np.ones_like(self._fits[0])
        presence = np.empty_like(self._beliefs)
        presence[-1] = self._beliefs[-1]
        for step in reversed(range(len(ahead))):
            ahead[step] = now = later * self._fits[step] / self.evidence[step]
            later = now * (1 - self._up[step] - self._down[step]) + FLOOR * now.sum(axis=0)
            later[:-1] += self._up[step, :-1] * now[1:]
            later[1:] += self._down[step, 1:] * now[:-1]
            presence[step] = self._beliefs[step] * later
        before, axes = self._beliefs[:-1], (0, 1, 3)
        ups, downs = (
            (before * self._up)[:, :-1] * ahead[:, 1:],
            (before * self._down)[:, 1:] * ahead[:, :-1],
        )
        moves = np.array([ups.sum(axes), downs.sum(axes)], float)
        return (
            presence[1:],
            moves,
            np.array([(presence[:-1] * may).sum(axes) for may in self._may], float),
        )
