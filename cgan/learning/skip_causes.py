"""Tells skips that have a cause from skips that come at random, and calibrates the former's risk.

A hypothesis says that a case is skipped at random at some rate, or else with a *risk* that is a
logistic function of the case's *signs*. All on a small grid are weighed by Bayes' rule.
"""

from itertools import product

import numpy as np
from scipy.special import expit, softmax

from cgan.base.arrays import Floats

SIGNS = 2
DISCOUNT = 0.995  # Of the record, for each reply.
LIKELIEST = 200

_SLOPES = [pair for pair in product((0, 0.25, 0.5, 1), (0, 0.3, 0.8, 2)) if any(pair)]
CAUSED = np.array(
    [
        (rate, shift, *slopes)
        for rate, shift, slopes in product((0, 0.03, 0.1, 0.2, 0.3, 0.5), range(-6, 5), _SLOPES)
    ]
)
"""Hypotheses with a cause: the rate of random skips, the risk's shift, and a slope for each sign."""
CAUSED_PRIOR = softmax(-12 * CAUSED[:, 0] - np.abs(CAUSED[:, 1]) / 2)
RANDOM = np.arange(0.14, 1, 0.04)
"""Hypotheses with none: the rate of skips. A lower rate is also what avoiding a cause gives."""
RANDOM_PRIOR = softmax(-3 * RANDOM) / 2


class SkipCauses:
    def __init__(self, signs: Floats, skipped: Floats) -> None:
        """From past replies, oldest first: their `signs`, [replies, SIGNS], and 1 for a skip."""
        rates = CAUSED[:, :1]
        chances = np.concatenate(
            [rates + (1 - rates) * _risks(CAUSED, signs), np.outer(RANDOM, np.ones(len(signs)))]
        ).clip(1e-3, 1 - 1e-3)
        ages = DISCOUNT ** np.arange(len(signs))[::-1]
        evidence = np.log(np.where(skipped, chances, 1 - chances)) @ ages
        evidence += np.log(np.concatenate([CAUSED_PRIOR, RANDOM_PRIOR]))
        self.all_random = float(softmax(evidence)[len(CAUSED) :].sum())
        """The probability that no skip has a cause."""
        best = np.argsort(-evidence[: len(CAUSED)], kind="stable")[:LIKELIEST]
        self._hypotheses, self._beliefs = CAUSED[best], softmax(evidence[best])

    def risks(self, signs: Floats) -> Floats:
        """The risk of each case, if skips do have a cause."""
        risks: Floats = self._beliefs @ _risks(self._hypotheses, signs)
        return risks


def _risks(hypotheses: Floats, signs: Floats) -> Floats:
    risks: Floats = expit(hypotheses[:, 1:2] + hypotheses[:, 2:] @ signs.T)
    return risks
