"""Tells skips that have a cause from skips that come at random, and calibrates the former's risk.

This is Bayesian model averaging over a small grid. A hypothesis says that a case is skipped at
random at some rate, or else with a *risk* that is a logistic function of the case's *predictors*.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from cgan.base.arrays import Floats, Mask
from cgan.learning.tuning import HesitationTuning, SkipPrior

PREDICTORS = 2  # The log-odds of a skip, and the clone's doubt.
MIN_CHANCE = 1e-3  # No single reply can rule a hypothesis out.

# The columns of a hypothesis with a cause.
RATE = slice(0, 1)
INTERCEPT = slice(1, 2)
SLOPES = slice(2, None)


class SkipCauses:
    """The posterior over the hypotheses, given past replies, oldest first.

    Args:
        predictors: What foretold a skip before each reply, [replies, PREDICTORS].
        skipped: Whether each reply was one, [replies].
    """

    def __init__(self, predictors: Floats, skipped: Mask, tuning: HesitationTuning) -> None:
        caused, random_rates, log_prior = _grid(tuning.prior)
        rates = caused[:, RATE]
        if_caused = rates + (1 - rates) * _risks(caused, predictors)
        if_random = np.outer(random_rates, np.ones(len(predictors)))
        skip_chances = np.concatenate([if_caused, if_random]).clip(MIN_CHANCE, 1 - MIN_CHANCE)
        likelihoods = np.where(skipped, skip_chances, 1 - skip_chances)
        reply_weights = tuning.discount ** np.arange(len(predictors))[::-1]
        log_posterior = np.log(likelihoods) @ reply_weights + log_prior

        self.all_random = float(softmax(log_posterior)[len(caused) :].sum())
        """The probability that no skip has a cause."""
        likeliest = np.argsort(-log_posterior[: len(caused)], kind="stable")[: tuning.hypotheses]
        self._hypotheses = caused[likeliest]
        self._posterior = softmax(log_posterior[likeliest])

    def risks(self, predictors: Floats) -> Floats:
        """The risk, [cases], of cases with these predictors, if skips do have a cause."""
        risks: Floats = self._posterior @ _risks(self._hypotheses, predictors)
        return risks


class _Grid(NamedTuple):
    caused: Floats
    """The hypotheses with a cause, [hypotheses, 2 + PREDICTORS]."""
    random_rates: Floats
    """The rate of skips under each hypothesis with none."""
    log_prior: Floats
    """Of the former, and then of the latter."""


@cache
def _grid(prior: SkipPrior) -> _Grid:
    slopes = [pair for pair in product(prior.skip_slopes, prior.doubt_slopes) if any(pair)]
    combinations = product(prior.background_rates, prior.intercepts, slopes)
    caused = np.array([(rate, intercept, *pair) for rate, intercept, pair in combinations])
    rate_penalties = prior.background_rate_penalty * caused[:, RATE]
    intercept_penalties = prior.intercept_penalty * np.abs(caused[:, INTERCEPT])
    caused_prior = softmax((-rate_penalties - intercept_penalties).ravel())

    random_rates = np.arange(prior.min_random_rate, 1, prior.random_rate_step)
    random_prior = prior.random_odds * softmax(-prior.random_rate_penalty * random_rates)
    return _Grid(caused, random_rates, np.log(np.concatenate([caused_prior, random_prior])))


def _risks(hypotheses: Floats, predictors: Floats) -> Floats:
    """[hypotheses, cases]."""
    risks: Floats = expit(hypotheses[:, INTERCEPT] + hypotheses[:, SLOPES] @ predictors.T)
    return risks
