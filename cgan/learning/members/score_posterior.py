"""What is believed of the boundaries' scores at any case, once the signs have been fitted."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cgan.export.blocks import Sum
from cgan.learning.members.covariance import Covariance, Points
from cgan.learning.members.sign_fit import Coupling, SignFit, submatrix

LOGIT_PER_DEVIATION = 1.7  # With this slope, the logistic curve is nearest the normal one.
CHUNK = 256  # Cases that are scored at once. Their similarities then stay in the cache.


class _Group(NamedTuple):
    """Signs whose scores are independent of all others."""

    rows: Tensor
    boundaries: Tensor
    whitener: Tensor


class Belief(NamedTuple):
    """At some cases."""

    means: Tensor
    """[cases, boundaries]"""
    covariances: Tensor
    """With the centres under the prior, [cases, centres]."""
    prior_variances: Tensor
    """[cases]"""


class ScorePosterior:
    """It is good until the covariance's parameters change.

    Args:
        centres: The examples that the fit's signs belong to.

    Attributes:
        sharpness: What turns each boundary's score into log-odds, [boundaries].
    """

    def __init__(
        self, covariance: Covariance, coupling: Coupling, centres: Points, fit: SignFit
    ) -> None:
        self._covariance = covariance
        self._coupling = coupling
        self._centres = centres
        inputs = centres.inputs
        signs = fit.signs
        count = len(coupling.shared)
        posteriors = fit.posteriors(fit.grams(covariance(centres, centres), coupling))

        own = torch.as_tensor(fit.weights(posteriors, len(inputs), count), device=inputs.device)
        constants = own.sum(0) @ coupling.offsets.double()
        self._mean = covariance.expansion(centres, own @ coupling.shared.double(), constants)

        self._groups = [
            _Group(
                torch.as_tensor(signs.rows[group], device=inputs.device),
                torch.as_tensor(signs.boundaries[group], device=inputs.device),
                torch.as_tensor(posterior.whitener * signs.sides[group]).to(inputs),
            )
            for group, posterior in zip(coupling.groups(signs), posteriors, strict=True)
        ]
        # An export has no variances, so the doubt that is typical of a boundary stands in.
        variances = np.concatenate([posterior.cavities.variances for posterior in posteriors])
        typical = np.sqrt([np.median(variances[part]) for part in signs.by_boundary(count)])
        self.sharpness = LOGIT_PER_DEVIATION / torch.as_tensor(typical).to(inputs)

    def means(self, inputs: Tensor) -> Tensor:
        """[cases, boundaries], in the precision of the inputs."""
        chunks = torch.split(inputs, CHUNK)
        return torch.cat([self._covariance.scores(self._mean, chunk) for chunk in chunks])

    def block(self) -> Sum:
        return self._covariance.block(self._mean)

    def belief(self, inputs: Tensor) -> Belief:
        """Differentiable in the inputs, and in their precision."""
        points = self._covariance.points(inputs)
        covariances = self._covariance(points, self._centres)
        means = covariances @ self._mean.coefficients.to(inputs) + self._mean.constants.to(inputs)
        return Belief(means, covariances, self._covariance.variances(points))

    def deviations(self, belief: Belief, cases: Tensor, boundaries: Tensor) -> Tensor:
        """The standard deviation of an answer's score, for pairs of a case and a boundary.

        Args:
            cases: Indices into the belief's cases, [pairs].
            boundaries: [pairs].
        """
        coupling = self._coupling
        variances = belief.prior_variances[cases] * coupling.shared.diagonal()[boundaries]
        variances = variances + coupling.offsets.diagonal()[boundaries]
        group_of_pair = boundaries if coupling.independent else torch.zeros_like(boundaries)
        for number in sorted(set(group_of_pair.tolist())):
            group = self._groups[number]
            pairs = (group_of_pair == number).nonzero()[:, 0]
            own = boundaries[pairs]
            with_signs = submatrix(belief.covariances, cases[pairs], group.rows)
            with_signs = with_signs * submatrix(coupling.shared, own, group.boundaries)
            with_signs = with_signs + submatrix(coupling.offsets, own, group.boundaries)
            explained = (with_signs @ group.whitener.T).square().sum(1)
            variances = variances.index_add(0, pairs, explained, alpha=-1)
        return (variances.clamp_min(0) + coupling.noise).sqrt()
