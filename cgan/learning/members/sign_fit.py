"""Fits the boundaries' scores to the signs that were seen, under a given prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from cgan.base.arrays import Floats
from cgan.learning.clone_tuning import BoundaryTuning
from cgan.learning.examples import Examples
from cgan.learning.members import propagation
from cgan.learning.members.propagation import Cavities, Posterior, Sites
from cgan.learning.members.signs import Signs


@dataclass(frozen=True)
class Coupling:
    """How the scores of different boundaries vary together.

    The covariance of two scores is `shared` times that of their cases, plus `offsets`.
    """

    shared: Tensor
    """[boundaries, boundaries]"""
    offsets: Tensor
    """[boundaries, boundaries]"""
    noise: Tensor
    """The variance of what each answer adds to its score."""
    independent: bool
    """Whether both matrices are diagonal, so that each boundary can be fitted by itself."""

    def groups(self, signs: Signs) -> list[slice]:
        """The runs of signs whose scores are independent of all others."""
        return signs.by_boundary(len(self.shared)) if self.independent else [slice(None)]


class SignFit:
    """Holds the signs' sites while they settle. A *gram* is the covariance of a group's scores.

    Each score is multiplied by its sign, so that all were seen as positive.
    """

    def __init__(
        self, examples: Examples, signs: Signs, sites: Sites, tuning: BoundaryTuning
    ) -> None:
        self.signs = signs
        self.sites = sites
        self._tuning = tuning
        # A slip gives any class, and only seldom the one that would turn this sign.
        slip_rates = examples.slip_rates.cpu().numpy().astype(float) / examples.answers.shape[1]
        self._slip_rates = slip_rates[signs.rows].clip(*tuning.slip_rate_limits)
        # An answer that was confirmed must not be put down to noise either.
        self._noise_parts = np.where(slip_rates[signs.rows] > 0, 1, tuning.confirmed_noise)

    def grams(self, covariances: Tensor, coupling: Coupling) -> list[Tensor]:
        """One for each group, from the covariances of the examples' cases."""
        noise = coupling.noise * torch.as_tensor(self._noise_parts).to(covariances)
        rows = torch.as_tensor(self.signs.rows, device=covariances.device)
        noise = noise + self._tuning.jitter * covariances.detach().diagonal()[rows]
        boundaries = torch.as_tensor(self.signs.boundaries, device=covariances.device)
        sides = torch.as_tensor(self.signs.sides).to(covariances)
        signed = nn.functional.one_hot(boundaries, len(coupling.shared)) * sides[:, None]
        shared = signed @ coupling.shared
        offsets = signed @ coupling.offsets
        grams = []
        for group in coupling.groups(self.signs):
            scaled = submatrix(covariances, rows[group], rows[group])
            scaled = scaled * (shared[group] @ signed[group].T)
            gram = torch.addmm(scaled, offsets[group], signed[group].T)
            grams.append(gram + noise[group].diag())
        return grams

    def posteriors(self, grams: Sequence[Tensor]) -> list[Posterior]:
        edges = np.cumsum([len(gram) for gram in grams])[:-1]
        precisions = np.split(self.sites.precisions, edges)
        shifts = np.split(self.sites.shifts, edges)
        return [
            Posterior(gram.detach().cpu().numpy().astype(float), Sites(*site))
            for gram, *site in zip(grams, precisions, shifts, strict=True)
        ]

    def settle(self, grams: Sequence[Tensor]) -> None:
        """Update the sites until the scores' means have all but stopped moving."""
        tuning = self._tuning
        last_means = np.full(len(self.signs), np.inf)
        for _ in range(tuning.max_sweeps):
            posteriors = self.posteriors(grams)
            cavities = Cavities(*np.concatenate([one.cavities for one in posteriors], axis=1))
            self.sites = propagation.updated(self.sites, cavities, self._slip_rates, tuning.damping)
            moves = (cavities.means - last_means) ** 2 / cavities.variances
            if moves.mean() < tuning.settled_move**2:
                return
            last_means = cavities.means

    def weights(self, posteriors: Sequence[Posterior], examples: int, boundaries: int) -> Floats:
        """Each sign's weight in the posterior mean, [examples, boundaries]; 0 where there is none."""
        weights = np.zeros((examples, boundaries))
        unsigned = np.concatenate([posterior.weights for posterior in posteriors])
        weights[self.signs.rows, self.signs.boundaries] = unsigned * self.signs.sides
        return weights

    def loss(self, grams: Sequence[Tensor]) -> Tensor:
        """It has the gradient of the negative log evidence, but not its value."""
        parts = [
            (torch.from_numpy(posterior.gram_gradient()).to(gram) * gram).sum()
            for posterior, gram in zip(self.posteriors(grams), grams, strict=True)
        ]
        return torch.stack(parts).sum()

    def log_evidence(self, posteriors: Sequence[Posterior]) -> float:
        """The logarithm of the chance of all the signs, under the prior."""
        edges = np.cumsum([len(posterior.gram) for posterior in posteriors])[:-1]
        by_group = zip(posteriors, np.split(self._slip_rates, edges), strict=True)
        return sum(posterior.log_evidence(slip_rates) for posterior, slip_rates in by_group)


def submatrix(matrix: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    return matrix.index_select(0, rows).index_select(1, columns)
