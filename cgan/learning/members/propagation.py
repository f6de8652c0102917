"""Expectation propagation, for Gaussian scores of which only the signs are seen.

Each sign is stood in for by a Gaussian *site*, which gives its score the right mean and variance
given all the other sites. See Rasmussen and Williams, Gaussian Processes for Machine Learning,
section 3.6. Here all sites are updated at once, and a sign may be a slip.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_ndtr

from cgan.base.arrays import Floats

BLANK_SITE = (1e-3, 0.0)  # The precision and shift of a site that knows nothing yet.
# A site takes away this part of its score's variance. A sign that looks like a slip would add some,
# which cannot be factorised.
NARROWING_LIMITS = (1e-4, 0.98)


class Sites(NamedTuple):
    """Gaussian factors in natural parameters, each [signs]."""

    precisions: Floats
    shifts: Floats
    """The precisions times the means."""


def blank_sites(count: int) -> Sites:
    return Sites(*(np.full(count, value) for value in BLANK_SITE))


class Cavities(NamedTuple):
    """Each score's distribution without its own site: a leave-one-out prediction."""

    means: Floats
    variances: Floats


@dataclass(frozen=True)
class Posterior:
    """Of scores with a mean of 0 and the covariance `gram`, given their sites."""

    gram: Floats
    sites: Sites

    @cached_property
    def whitener(self) -> Floats:
        """W, for which W.T @ W is the inverse of the gram plus the sites' variances."""
        roots = np.sqrt(self.sites.precisions)
        scaled = self.gram * roots[:, None]
        scaled *= roots
        scaled.flat[:: len(roots) + 1] += 1
        # LAPACK itself, as there are many small matrices, and SciPy's checks cost more than they.
        cholesky, failed = lapack.dpotrf(scaled.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("the scores' covariance is not positive definite")
        whitener: Floats = lapack.dtrtri(cholesky, lower=True, overwrite_c=True)[0]
        whitener *= roots
        return whitener

    @cached_property
    def weights(self) -> Floats:
        """The posterior mean of any score is its covariances with the seen ones, times these."""
        return self.whitener.T @ (self.whitener @ self._site_means)

    @cached_property
    def cavities(self) -> Cavities:
        inverse_diagonal = np.einsum("ij,ij->j", self.whitener, self.whitener)
        variances = np.maximum(1 / inverse_diagonal - 1 / self.sites.precisions, 1e-9)
        return Cavities(self.gram @ self.weights - variances * self.weights, variances)

    def gram_gradient(self) -> Floats:
        """The gradient of the negative log evidence, with respect to the gram."""
        return (self.whitener.T @ self.whitener - np.outer(self.weights, self.weights)) / 2

    def log_evidence(self, slip_rates: Floats) -> float:
        """The logarithm of the chance that all scores are seen as positive."""
        means, variances = self.cavities
        precisions = self.sites.precisions
        fits = _log_chances(means / np.sqrt(variances), slip_rates)
        overlaps = np.log(variances + 1 / precisions)
        overlaps += (means - self._site_means) ** 2 / (variances + 1 / precisions)
        terms = fits + overlaps / 2 + np.log(self.whitener.diagonal())
        return float(terms.sum() - self._site_means @ self.weights / 2)

    @property
    def _site_means(self) -> Floats:
        return self.sites.shifts / self.sites.precisions


def updated(sites: Sites, cavities: Cavities, slip_rates: Floats, damping: float) -> Sites:
    """The sites after one step, for scores that were all seen as positive.

    Args:
        slip_rates: The chance that each sign is wrong, [signs]; above 0 and below a half.
        damping: The part of the step that is taken.
    """
    means, variances = cavities
    deviations = np.sqrt(variances)
    z = means / deviations
    log_densities = np.log1p(-2 * slip_rates) - (z**2 + math.log(2 * math.pi)) / 2
    pulls = np.exp(log_densities - _log_chances(z, slip_rates))
    narrowing = np.clip(pulls * (pulls + z), *NARROWING_LIMITS)
    precisions = narrowing / (1 - narrowing) / variances
    shifts = (means + deviations * pulls) * (1 / variances + precisions) - means / variances
    return Sites(
        sites.precisions + damping * (precisions - sites.precisions),
        sites.shifts + damping * (shifts - sites.shifts),
    )


def _log_chances(z: Floats, slip_rates: Floats) -> Floats:
    """Of a positive sign, for a score whose mean is `z` deviations above 0."""
    chances: Floats = np.logaddexp(np.log(slip_rates), np.log1p(-2 * slip_rates) + log_ndtr(z))
    return chances
