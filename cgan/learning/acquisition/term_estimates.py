"""Estimates the paper's terms for cases that the donor has not answered.

The clone's committee stands in for the donor, which has no gradient (query by committee).
"""

import torch
from torch import Tensor

from cgan.base.arrays import Indices
from cgan.learning import terms
from cgan.learning.clone import Clone
from cgan.learning.training_set import TrainingSet
from cgan.learning.tuning import CloningGanTuning
from cgan.schema.strategies import Term, TermWeights

TermValues = dict[Term, Tensor]
"""Each term's value for some cases, [cases]. Lower makes a better question."""


class TermEstimator:
    """One round's estimates. Distances are taken with each input scaled by its relevance.

    Args:
        reference_rows: The training set's rows among which a case's nearest neighbour is sought.
        starts: Random inputs, [cases, inputs], whose emptiest places set the ideal spacing.
        distance: How two answers are compared.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        reference_rows: Indices,
        clone: Clone,
        starts: Tensor,
        distance: terms.Distance,
        tuning: CloningGanTuning,
        with_hostility: bool,
    ) -> None:
        """Hostility is estimated only on request, as for a number it runs the whole clone."""
        self._with_hostility = with_hostility
        self.relevance = clone.relevance()
        self._clone = clone
        self._distance = distance
        self._reference_points = training_set.inputs[reference_rows] * self.relevance
        self._reference_answers = clone.sharpened(training_set.answers[reference_rows])
        gaps, _ = self._nearest(starts[: tuning.spacing_sample])
        self._ideal_spacing = gaps.quantile(tuning.spacing_quantile)

    def estimate(self, inputs: Tensor, votes: Tensor, voter_weights: Tensor) -> TermValues:
        """The terms, differentiable in `inputs` and `votes`.

        Args:
            inputs: [cases, inputs].
            votes: The committee's probabilities, [voters, cases, classes].
            voter_weights: [voters], of any sum.
        """
        weights = voter_weights / voter_weights.sum()
        expected = torch.tensordot(weights, votes, 1)
        gaps, neighbours = self._nearest(inputs)
        ideal = self._ideal_spacing
        values: TermValues = {
            "turing": weights @ terms.turing(votes, expected, self._distance),
            "challenge": terms.challenge(expected),
            "uniformity": terms.uniformity(gaps.minimum(ideal), ideal),
        }
        if self._with_hostility:
            outcomes = self._clone.as_outcomes(neighbours, inputs)
            values["hostility"] = terms.hostility(expected, outcomes, self._distance)
        return values

    def _nearest(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The distance to each case's nearest reference row, and that row's answer."""
        points = inputs * self.relevance
        with torch.no_grad():
            nearest = torch.cdist(points, self._reference_points).argmin(-1)
        squares = (points - self._reference_points[nearest]).square().sum(-1)
        return (squares + terms.EPSILON).sqrt(), self._reference_answers[nearest]


def generator_loss(values: TermValues, weights: TermWeights) -> Tensor:
    """A generator's loss for each case, formula (2)."""
    return torch.stack([weight * values[term] for term, weight in weights.items()]).sum(0)


def informativeness(values: TermValues) -> Tensor:
    """The committee's doubt about each case, times its distance from known answers; in [0, 1]."""
    doubt = (2 - values["turing"] - values["challenge"]) / 2
    return doubt * (1 - values["uniformity"])
