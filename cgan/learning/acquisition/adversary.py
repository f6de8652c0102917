"""The Cloning-GAN strategies: train the generators against the clone, and ask what they make."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats, Indices
from cgan.learning import terms
from cgan.learning.acquisition.candidates import REFERENCES, Candidates
from cgan.learning.acquisition.generators import Generators
from cgan.learning.acquisition.realism import Discriminator, near_real, realistic_share, some_real
from cgan.learning.ensemble import Ensemble
from cgan.learning.selection import best_of_clusters, farthest
from cgan.schema.strategies import CloningGan, Term, Weights
from cgan.space.encoding import Encoding

CANDIDATES, MAX_CANDIDATES = 4000, 12_000
EXPLORERS = 10  # Random cases looked at for each exploring question.
HUNT_SHARE = 0.5  # Exploring, while a declared class is unseen; it fades after HUNT_LABELS.
HUNT_LABELS = 500
REALISM_WEIGHT = 0.3
REAL_TETHER = 10.0
OWN_TERM = 0.25  # How much a musketeer's own term counts in choosing among its cases.


@dataclass(frozen=True)
class Landmarks:
    """Answered cases, with each input stretched by how much it matters."""

    relevance: Tensor
    points: Tensor
    answers: Tensor

    def nearest(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The distance to each case's nearest landmark, and that landmark's answer."""
        stretched = inputs * self.relevance
        with torch.no_grad():
            index = torch.cdist(stretched, self.points).argmin(-1)
        squares = (stretched - self.points[index]).square().sum(-1)
        return (squares + terms.EPSILON).sqrt(), self.answers[index]


class Adversary(nn.Module):
    """The clone's committee stands in for the donor, which has no gradient."""

    def __init__(self, encoding: Encoding, strategy: CloningGan, rng: np.random.Generator) -> None:
        super().__init__()
        self.strategy = strategy
        self.generators = Generators(encoding, len(strategy.generators(1)), rng)
        self.discriminator = Discriminator(encoding.width, rng)
        self.losses: dict[str, float] = {}
        """Each generator's loss over the last batch that they made together."""

    def propose(self, count: int, clone: Ensemble, source: Candidates) -> list[tuple[Floats, str]]:
        """Batches of cases, each with its origin."""
        memory, rng = source.memory, source.rng
        losses = self.strategy.generators(memory.size)
        rows, relevance = source.references(), clone.relevance()
        landmarks = Landmarks(
            relevance, memory.inputs[rows] * relevance, clone.sharpened(memory.answers[rows])
        )
        real = some_real(memory, rng)
        realism = realistic_share(self.strategy, memory)
        starts, lifelike = self._starts(
            source, real, realism, min(max(CANDIDATES, 40 * count), MAX_CANDIDATES)
        )
        inputs = memory.encode(starts)
        ideal = landmarks.nearest(inputs[:500])[0].quantile(0.9)
        self._train(inputs, lifelike, clone, landmarks, ideal, losses, rng)

        generated = self.generators.generate(starts, inputs, rng)
        kept = source.promising(generated, clone)
        if not len(kept):
            return []
        numbers, lifelike = generated[kept], lifelike[kept]
        inputs, makers = (
            memory.encode(numbers),
            torch.as_tensor(kept % len(losses)).to(lifelike.device),
        )
        values = self._terms(inputs, *clone.committee(numbers, inputs), landmarks, ideal)
        interest = (2 - values["turing"] - values["challenge"]) / 2 * (1 - values["uniformity"])
        if lifelike.any():
            self.discriminator.fit(memory.encode(real), inputs, self.strategy.beta, rng)
            interest *= 1 - lifelike * self.discriminator.strangeness(inputs).detach()

        exploring = _rounded(count * self._exploring_share(source), rng)
        points, batches, chosen = inputs * relevance, [], []
        for maker, (name, quota) in enumerate(
            _shares(count - exploring, list(losses), rng).items()
        ):
            ranking = OWN_TERM * _weighted(values, losses[name]) - (1 - OWN_TERM) * interest
            realistic = _rounded(quota * realism, rng)
            for group, size in ((lifelike, realistic), (~lifelike, quota - realistic)):
                pool = (group & (makers == maker)).nonzero()[:, 0]
                picks = pool[best_of_clusters(points[pool], ranking[pool], size, rng)].tolist()
                batches.append((source.take(numbers[picks]), name))
                chosen += picks
        if chosen:
            self.losses = {n: float(_weighted(values, w)[chosen].mean()) for n, w in losses.items()}
        return [*batches, (self._explore(exploring, clone, source, rows), "exploration")]

    def _starts(
        self, source: Candidates, real: Floats, realism: float, count: int
    ) -> tuple[Floats, Tensor]:
        """Cases for the generators to move, and which of them are to pass for real."""
        memory, rng = source.memory, source.rng
        count -= count % self.generators.count
        near = near_real(real, memory, int(count * realism * 0.8), rng) if realism else real[:0]
        rare = source.near_rare(count // 10)
        starts = np.concatenate([near, rare, source.uniform(count - len(near) - len(rare))])
        order = rng.permutation(count)
        return starts[order], torch.as_tensor(order < len(near), device=memory.device)

    def _train(
        self,
        starts: Tensor,
        lifelike: Tensor,
        clone: Ensemble,
        landmarks: Landmarks,
        ideal: Tensor,
        losses: dict[str, Weights],
        rng: np.random.Generator,
    ) -> None:
        """A generator is charged for the whole batch, but only its own cases carry its gradient."""
        realistic = bool(lifelike.any())

        def loss(moved: Tensor, rows: Tensor) -> Tensor:
            inputs = moved.flatten(0, 1)
            votes = clone.differentiable_votes(inputs)
            values = self._terms(inputs, votes, torch.ones_like(votes[:, 0, 0]), landmarks, ideal)
            own = [_weighted(values, w).view(rows.shape)[g] for g, w in enumerate(losses.values())]
            if not realistic:
                return torch.stack(own)
            # The tighter tether stops a generator from running to where the discriminator is blind.
            strain = (moved - starts[rows]).square().sum(-1)
            exposure = REALISM_WEIGHT * self.discriminator.strangeness(moved) + REAL_TETHER * strain
            return torch.stack(own) + lifelike[rows] * exposure

        self.generators.fit(starts, loss, rng)

    def _terms(
        self, inputs: Tensor, votes: Tensor, weights: Tensor, landmarks: Landmarks, ideal: Tensor
    ) -> dict[Term, Tensor]:
        distance, weights = terms.DISTANCES[self.strategy.distance], weights / weights.sum()
        expected = torch.tensordot(weights, votes, 1)
        gaps, neighbours = landmarks.nearest(inputs)
        return {
            "turing": weights @ terms.turing(votes, expected, distance),
            "challenge": terms.challenge(expected),
            "uniformity": terms.uniformity(gaps.minimum(ideal), ideal),
            "hostility": terms.hostility(expected, neighbours, distance),
        }

    def _exploring_share(self, source: Candidates) -> float:
        memory = source.memory
        if memory.class_counts.all():
            return self.strategy.exploration
        return max(self.strategy.exploration, HUNT_SHARE * min(1, HUNT_LABELS / memory.size))

    def _explore(self, count: int, clone: Ensemble, source: Candidates, rows: Indices) -> Floats:
        """Random cases far from all others, with every feature counting alike."""
        memory = source.memory
        numbers = source.uniform(EXPLORERS * count)
        if not count or not len(numbers := numbers[source.askable(numbers)]):
            return numbers
        tried = source.pending
        if source.hesitation:
            tried = np.concatenate([tried, memory.replies(REFERENCES).numbers])
            numbers = numbers[
                source.rng.random(len(numbers)) > source.hesitation.risks(numbers, clone)
            ]
        inputs = memory.encode(numbers)
        asked = torch.cat([memory.inputs[rows], memory.encode(tried)])
        return source.take(numbers[farthest(inputs, torch.cdist(inputs, asked).amin(1), count)])


def _weighted(values: dict[Term, Tensor], weights: Weights) -> Tensor:
    """The generator's loss, formula (2)."""
    return torch.stack([weight * values[term] for term, weight in weights.items()]).sum(0)


def _shares(count: int, names: list[str], rng: np.random.Generator) -> dict[str, int]:
    """Equal parts; who gets one more is left to chance."""
    turns = rng.permutation(len(names)).tolist()
    return {name: (count + turn) // len(names) for name, turn in zip(names, turns, strict=True)}


def _rounded(amount: float, rng: np.random.Generator) -> int:
    return math.floor(amount + rng.random())
