"""The Cloning-GAN strategies: train the generators against the clone, and ask what they make."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats
from cgan.learning import terms
from cgan.learning.acquisition import exploration, rare_classes, realism
from cgan.learning.acquisition.base import Acquisition, Proposal
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.generators import Generators
from cgan.learning.acquisition.selection import best_of_clusters, round_at_random
from cgan.learning.acquisition.term_estimates import (
    TermEstimator,
    TermValues,
    generator_loss,
    informativeness,
)
from cgan.learning.ensemble import Ensemble
from cgan.learning.streams import Stream
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import Tuning
from cgan.schema.strategies import CloningGan, TermWeights
from cgan.space.encoding import Encoding


@dataclass(frozen=True)
class _Starts:
    """The cases that the generators move."""

    numbers: Floats
    inputs: Tensor
    realistic: Tensor
    """Whether each is near a real case, and is to pass for one; [cases]."""


@dataclass(frozen=True)
class _Generated:
    """The moved cases that may be asked, and what they are ranked by. All are [cases, ...]."""

    numbers: Floats
    points: Tensor
    """The inputs, each scaled by its relevance."""
    realistic: Tensor
    generator_indices: Tensor
    term_values: TermValues
    informativeness: Tensor


class CloningGanAcquisition(Acquisition[CloningGan]):
    """The paper's four strategies, which differ only in their generators' number and losses."""

    asks_repeats = True

    def __init__(self, options: CloningGan, encoding: Encoding, seed: int, tuning: Tuning) -> None:
        super().__init__(options, encoding, seed, tuning)
        rng = Stream.ACQUISITION_WEIGHTS.rng(seed)
        generator_count = len(options.generators(labels=1))
        self.generators = Generators(encoding, generator_count, rng, tuning.generators)
        self.discriminator = realism.Discriminator(encoding.width, tuning, rng)
        self._last_losses: dict[str, float] = {}

    @property
    def distance(self) -> terms.Distance:
        return terms.DISTANCES[self.options.distance]

    def generator_losses(self) -> dict[str, float]:
        return self._last_losses

    def generator_weights(self, labels: int) -> dict[str, dict[str, float]]:
        return {
            name: {str(term): weight for term, weight in weights.items()}
            for name, weights in self.options.generators(labels).items()
        }

    def opening(self, count: int, candidates: Candidates) -> list[Proposal]:
        """Cases near real ones, if there are any, and Sobol cases for the rest."""
        training_set = candidates.training_set
        if not len(training_set.real_cases):
            return super().opening(count, candidates)
        tuning = self.tuning.realism
        rng = candidates.rng
        real = realism.sample_real(training_set, tuning, rng)
        pool = realism.near_real(tuning.opening_pool * count, real, training_set, tuning, rng)
        pool = rng.permutation(pool[candidates.askable(pool)])
        near = candidates.take(pool[: round(count * self._realistic_share(training_set))])
        proposals = [Proposal(near, "real")]
        if len(near) < count:
            proposals += super().opening(count - len(near), candidates)
        return proposals

    def propose(self, count: int, clone: Ensemble, candidates: Candidates) -> list[Proposal]:
        mapping = self._take_mapping(count, clone, candidates)
        proposals = [Proposal(mapping, "mapping")]
        if len(mapping) < count:
            proposals += self._propose_generated(count - len(mapping), clone, candidates)
        return proposals

    def _take_mapping(self, count: int, clone: Ensemble, candidates: Candidates) -> Floats:
        tuning = self.tuning.rare_classes
        quota = math.ceil(count * tuning.mapping_share)
        pool = rare_classes.mapping_cases(
            tuning.mapping_pool * quota, candidates.training_set, tuning, candidates.rng
        )
        if not len(pool):
            return pool
        return candidates.take(pool[candidates.promising(pool, clone)[:quota]])

    def _propose_generated(
        self, count: int, clone: Ensemble, candidates: Candidates
    ) -> list[Proposal]:
        """Train the generators, and ask the best of their cases and a few exploring ones."""
        training_set = candidates.training_set
        tuning = self.tuning.cloning_gan
        rng = candidates.rng
        weights = self.options.generators(training_set.size)
        reference_rows = candidates.reference_rows()
        real = realism.sample_real(training_set, self.tuning.realism, rng)
        starts = self._draw_starts(count, real, candidates)
        estimator = TermEstimator(
            training_set, reference_rows, clone, starts.inputs, self.distance, tuning
        )

        self._train_generators(starts, weights, estimator, clone, rng)
        generated = self._generate(starts, real, estimator, clone, candidates)
        if generated is None:
            return []

        exploring_share = exploration.share(self.options.exploration, training_set, tuning)
        exploring = round_at_random(count * exploring_share, rng)
        proposals = self._take_best(count - exploring, generated, weights, candidates)
        explored = exploration.take(exploring, reference_rows, clone, candidates, tuning)
        return [*proposals, Proposal(explored, "exploration")]

    def _draw_starts(self, questions: int, real: Floats, candidates: Candidates) -> _Starts:
        """Cases near real ones, cases near rare classes, and uniform ones, shuffled."""
        training_set = candidates.training_set
        tuning = self.tuning
        rng = candidates.rng
        wanted = tuning.cloning_gan.candidates_per_question * questions
        count = min(max(wanted, tuning.cloning_gan.candidates), tuning.cloning_gan.max_candidates)
        count -= count % self.generators.count

        near_real = real[:0]
        if realistic_share := self._realistic_share(training_set):
            real_count = int(count * realistic_share * tuning.realism.start_share)
            near_real = realism.near_real(real_count, real, training_set, tuning.realism, rng)
        rare_count = int(count * tuning.rare_classes.start_share)
        near_rare = rare_classes.near_rare(rare_count, training_set, tuning.rare_classes, rng)
        uniform = candidates.uniform(count - len(near_real) - len(near_rare))

        order = rng.permutation(count)
        numbers = np.concatenate([near_real, near_rare, uniform])[order]
        realistic = torch.as_tensor(order < len(near_real), device=training_set.device)
        return _Starts(numbers, training_set.encode(numbers), realistic)

    def _train_generators(
        self,
        starts: _Starts,
        weights: dict[str, TermWeights],
        estimator: TermEstimator,
        clone: Ensemble,
        rng: np.random.Generator,
    ) -> None:
        tuning = self.tuning.realism
        any_realistic = bool(starts.realistic.any())

        def loss(moved: Tensor, indices: Tensor) -> Tensor:
            inputs = moved.flatten(0, 1)
            votes = clone.differentiable_votes(inputs)
            equal_weights = torch.ones_like(votes[:, 0, 0])
            values = estimator.estimate(inputs, votes, equal_weights)
            # The terms are estimated for all cases at once; each generator answers for its own.
            own_losses = []
            for generator, own_weights in enumerate(weights.values()):
                of_all_cases = generator_loss(values, own_weights).view(indices.shape)
                own_losses.append(of_all_cases[generator])
            losses = torch.stack(own_losses)
            if not any_realistic:
                return losses
            # The tighter tether stops a generator from running to where the discriminator is blind.
            squared_moves = (moved - starts.inputs[indices]).square().sum(-1)
            implausibility = self.discriminator.implausibility(moved)
            penalties = tuning.discriminator_weight * implausibility + tuning.tether * squared_moves
            return losses + starts.realistic[indices] * penalties

        self.generators.fit(starts.inputs, loss, rng)

    def _generate(
        self,
        starts: _Starts,
        real: Floats,
        estimator: TermEstimator,
        clone: Ensemble,
        candidates: Candidates,
    ) -> _Generated | None:
        """Move the starts, and score those that may be asked with the clone's whole committee.

        The discriminator learns these cases before it scores them.
        """
        training_set = candidates.training_set
        moved = self.generators.generate(starts.numbers, starts.inputs, candidates.rng)
        kept = candidates.promising(moved, clone)
        if not len(kept):
            return None
        numbers = moved[kept]
        inputs = training_set.encode(numbers)
        realistic = starts.realistic[kept]
        votes, voter_weights = clone.committee(numbers, inputs)
        values = estimator.estimate(inputs, votes, voter_weights)
        merit = informativeness(values)
        if realistic.any():
            real_inputs = training_set.encode(real)
            self.discriminator.fit(real_inputs, inputs, self.options.beta, candidates.rng)
            merit *= 1 - realistic * self.discriminator.implausibility(inputs).detach()
        return _Generated(
            numbers=numbers,
            points=inputs * estimator.relevance,
            realistic=realistic,
            generator_indices=torch.as_tensor(kept % self.generators.count, device=inputs.device),
            term_values=values,
            informativeness=merit,
        )

    def _take_best(
        self,
        count: int,
        generated: _Generated,
        weights: dict[str, TermWeights],
        candidates: Candidates,
    ) -> list[Proposal]:
        """Take an equal part of `count` from each generator, and record their losses on the whole."""
        rng = candidates.rng
        own_weight = self.tuning.cloning_gan.own_loss_weight
        realistic_share = self._realistic_share(candidates.training_set)
        losses = {name: generator_loss(generated.term_values, weights[name]) for name in weights}
        quotas = _equal_parts(count, len(losses), rng)
        proposals = []
        all_chosen = []
        for generator, name in enumerate(losses):
            ranks = own_weight * losses[name] - (1 - own_weight) * generated.informativeness
            is_own = generated.generator_indices == generator
            realistic_quota = round_at_random(quotas[generator] * realistic_share, rng)
            groups = [
                (is_own & generated.realistic, realistic_quota),
                (is_own & ~generated.realistic, quotas[generator] - realistic_quota),
            ]
            for in_group, quota in groups:
                pool = in_group.nonzero()[:, 0]
                points = generated.points[pool]
                best = best_of_clusters(points, ranks[pool], quota, self.tuning.selection, rng)
                chosen = pool[best].tolist()
                proposals.append(Proposal(candidates.take(generated.numbers[chosen]), name))
                all_chosen += chosen
        if all_chosen:
            self._last_losses = {name: float(losses[name][all_chosen].mean()) for name in losses}
        return proposals

    def _realistic_share(self, training_set: TrainingSet) -> float:
        """A handful of real cases says little of where others lie, so it gets few questions."""
        coverage = min(1, len(training_set.real_cases) / self.tuning.realism.enough_cases)
        return self.options.realism * coverage


def _equal_parts(total: int, parts: int, rng: np.random.Generator) -> list[int]:
    """Whole numbers that sum to `total`. Which of them are one larger is left to chance."""
    return [(total + turn) // parts for turn in rng.permutation(parts).tolist()]
