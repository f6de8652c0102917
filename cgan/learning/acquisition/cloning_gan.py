"""The Cloning-GAN strategies: train the generators against the clone, and ask what they make."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from cgan.base.arrays import Floats
from cgan.learning import terms
from cgan.learning.acquisition import exploration, mapping, probes, rare_classes, realism
from cgan.learning.acquisition.base import Acquisition, Proposal
from cgan.learning.acquisition.candidates import Candidates
from cgan.learning.acquisition.generators import Generators
from cgan.learning.acquisition.hiding_places import HidingPlaces
from cgan.learning.acquisition.selection import best_of_clusters, round_at_random
from cgan.learning.acquisition.starts import Starts, count_needed, draw_starts
from cgan.learning.acquisition.term_estimates import (
    TermEstimator,
    TermValues,
    generator_loss,
    informativeness,
)
from cgan.learning.clone import Clone
from cgan.learning.streams import Stream
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import Tuning
from cgan.schema.prediction import margins
from cgan.schema.strategies import CloningGan, TermWeights
from cgan.space.encoding import Encoding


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

    def propose(self, count: int, clone: Clone, candidates: Candidates) -> list[Proposal]:
        error = self._expected_error(clone, candidates)
        rare_share = rare_classes.share(error, self.tuning.rare_classes)
        quota = round_at_random(count * rare_share, candidates.rng)
        probed = probes.take(count, clone, candidates, self.tuning.clone.lone_answers)
        mapped = mapping.take(min(quota, count - len(probed)), clone, candidates, self.tuning)
        mapped = np.concatenate([probed, mapped])

        places = exploration.hiding_places(candidates, self.tuning)
        share = self.options.exploration
        if places:
            fading = min(1, self.tuning.rare_classes.search_labels / candidates.training_set.size)
            share = max(share, rare_share * fading)
        quota = round_at_random((count - len(mapped)) * share, candidates.rng)
        explored = exploration.take(quota, places, clone, candidates, self.tuning)

        proposals = [Proposal(mapped, "mapping"), Proposal(explored, "exploration")]
        if left := count - len(mapped) - len(explored):
            proposals += self._propose_generated(left, error, places, clone, candidates)
        return proposals

    def _expected_error(self, clone: Clone, candidates: Candidates) -> float:
        """On random cases, by the clone's own probabilities. It is never quite 0."""
        numbers = candidates.uniform(self.tuning.cloning_gan.error_sample)
        inputs = candidates.training_set.encode(numbers)
        probabilities = clone.sharpened(torch.from_numpy(clone.predict(numbers, inputs)))
        return max(float(1 - probabilities.amax(1).mean()), terms.EPSILON)

    def _propose_generated(
        self,
        count: int,
        error: float,
        places: HidingPlaces | None,
        clone: Clone,
        candidates: Candidates,
    ) -> list[Proposal]:
        """Train the generators, and ask the best of their cases."""
        training_set = candidates.training_set
        rng = candidates.rng
        weights = self.options.generators(training_set.size)
        real = realism.sample_real(training_set, self.tuning.realism, rng)
        start_count = count_needed(count, error, self.generators.count, self.tuning.cloning_gan)
        realistic_share = self._realistic_share(training_set)
        starts = draw_starts(start_count, real, realistic_share, candidates, self.tuning)
        estimator = TermEstimator(
            training_set,
            candidates.reference_rows(),
            clone,
            starts.inputs,
            self.distance,
            self.tuning.cloning_gan,
            with_hostility=any("hostility" in own for own in weights.values()),
        )

        if clone.differentiable_share:
            self._train_generators(starts, weights, estimator, clone, rng)
        generated = self._generate(count, starts, real, estimator, clone, candidates)
        if generated is None:
            return []
        if places:
            # A question about a boundary may as well look for the unseen class.
            counts = 1 + places.counts(candidates.space.to_unit(generated.numbers))
            factors = torch.as_tensor(counts / np.quantile(counts, 0.9)).to(generated.points)
            generated = replace(generated, informativeness=generated.informativeness * factors)
        return self._take_best(count, generated, weights, candidates)

    def _train_generators(
        self,
        starts: Starts,
        weights: dict[str, TermWeights],
        estimator: TermEstimator,
        clone: Clone,
        rng: np.random.Generator,
    ) -> None:
        tuning = self.tuning.realism
        any_realistic = bool(starts.realistic.any())

        def loss(moved: Tensor, indices: Tensor) -> Tensor:
            inputs = moved.flatten(0, 1)
            values = estimator.estimate(inputs, *clone.differentiable_committee(inputs))
            merit = informativeness(values)
            # The terms are estimated for all cases at once; each generator answers for its own.
            own_losses = []
            for generator, own_weights in enumerate(weights.values()):
                of_all_cases = self._rank(generator_loss(values, own_weights), merit)
                own_losses.append(of_all_cases.view(indices.shape)[generator])
            losses = torch.stack(own_losses)
            if not any_realistic:
                return losses
            # The tighter tether stops a generator from running to where the discriminator is blind.
            squared_moves = (moved - starts.inputs[indices]).square().sum(-1)
            implausibility = self.discriminator.implausibility(moved)
            penalties = tuning.discriminator_weight * implausibility + tuning.tether * squared_moves
            return losses + starts.realistic[indices] * penalties

        # Short moves need less training.
        self.generators.fit(starts.inputs, loss, rng, effort=math.sqrt(self._reach(clone)))

    def _generate(
        self,
        questions: int,
        starts: Starts,
        real: Floats,
        estimator: TermEstimator,
        clone: Clone,
        candidates: Candidates,
    ) -> _Generated | None:
        """Move the starts, and score the closest calls with the clone's whole committee.

        The discriminator learns these cases before it scores them.
        """
        training_set = candidates.training_set
        moved = starts.numbers
        if reach := self._reach(clone):
            moved = self.generators.generate(moved, starts.inputs, candidates.rng, reach)
        kept = candidates.promising(moved, clone)
        if not len(kept):
            return None
        tuning = self.tuning.cloning_gan
        shortlist = max(tuning.shortlist, tuning.shortlist_per_question * questions)
        leads = margins(clone.predict_roughly(moved[kept], training_set.encode(moved[kept])))
        kept = starts.closest_calls(kept, leads, shortlist, self.generators.count)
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

    def _reach(self, clone: Clone) -> float:
        """The part of their moves that the generators get to make.

        Moves thin out the cases elsewhere. That costs more than it gains where another kind of
        member has the doubts, or where there are so few inputs that random cases cover them well.
        """
        width = self.encoding.width / self.tuning.cloning_gan.full_reach_inputs
        return clone.differentiable_share * min(1, width)

    def _rank(self, own_losses: Tensor, merit: Tensor) -> Tensor:
        """What a generator is trained to lower, and what its cases are then chosen by."""
        own_weight = self.tuning.cloning_gan.own_loss_weight
        return own_weight * own_losses - (1 - own_weight) * merit

    def _take_best(
        self,
        count: int,
        generated: _Generated,
        weights: dict[str, TermWeights],
        candidates: Candidates,
    ) -> list[Proposal]:
        """Take an equal part of `count` from each generator, and record their losses on the whole."""
        rng = candidates.rng
        realistic_share = self._realistic_share(candidates.training_set)
        losses = {name: generator_loss(generated.term_values, weights[name]) for name in weights}
        quotas = _equal_parts(count, len(losses), rng)
        proposals = []
        all_chosen = []
        for generator, name in enumerate(losses):
            ranks = self._rank(losses[name], generated.informativeness)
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
