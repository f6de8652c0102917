"""A job with a target, whose clone is a coin of known bias."""

import numpy as np

from cgan.evidence import stopping
from cgan.evidence.criteria import Criteria, alpha_of
from cgan.evidence.verdict import Sample, decide


def stop_at_target(agreement_after, target, budget, rng):
    """The clone's true agreement when the job stopped, or None if it never did."""
    spent = trained = attempted_at = 0
    attempt, audit = 1, np.empty(0)
    while spent < budget:
        truth = agreement_after(trained)
        # An audit case is as hard for each version of the clone, so its luck carries over.
        hits = int((audit < truth).sum())
        if size := stopping.attempt_size(
            target, hits, len(audit), attempt, spent - attempted_at, budget - spent, 10
        ):
            sample = Sample(
                np.empty((size, 0)), np.ones(size, int), (rng.random(size) < truth).astype(int)
            )
            [outcome] = decide(
                sample, Criteria(least_agreement=target), alpha_of(attempt), ["a", "b"]
            )
            if outcome.verdict == "pass":
                return truth
            attempt, spent = attempt + 1, spent + size
            attempted_at = spent
        else:
            spent, trained, audit = spent + 10, trained + 8, np.append(audit, rng.random(2))
    return None


def rising_to(plateau):
    return lambda trained: plateau - (plateau - 0.6) * np.exp(-trained / 50)
