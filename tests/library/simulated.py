"""A job with a target, whose clone is a coin of known bias."""

import numpy as np

from cgan.evidence import stopping
from cgan.evidence.criteria import Criteria, alpha_of
from cgan.evidence.sample import FIRM, Sample
from cgan.evidence.verdict import decide
from cgan.schema.outputs import ClassOutput

BATCH = 10
AUDITED = 2  # Of each batch.


def stop_at_target(agreement_after, target, budget, rng):
    """The clone's true agreement when the job stopped, or None if it never did.

    `agreement_after` gives that agreement for a number of training answers.
    """
    spent = trained = attempted_at = 0
    attempt = 1
    difficulties = np.empty(0)
    while spent < budget:
        truth = agreement_after(trained)
        size = stopping.attempt_size(
            target,
            # An audit case is as hard for each version of the clone, so its luck carries over.
            hits=int((difficulties < truth).sum()),
            cases=len(difficulties),
            attempt=attempt,
            since=spent - attempted_at,
            left=budget - spent,
            batch=BATCH,
        )
        if not size:
            spent += BATCH
            trained += BATCH - AUDITED
            difficulties = np.append(difficulties, rng.random(AUDITED))
        elif passes(rng.random(size) < truth, target, attempt):
            return truth
        else:
            attempt += 1
            spent += size
            attempted_at = spent
    return None


def passes(agrees, target, attempt):
    size = len(agrees)
    sample = Sample(
        ClassOutput(("a", "b")),
        numbers=np.empty((size, 0)),
        kinds=np.full(size, FIRM),
        donor=np.ones((size, 1)),
        clone=agrees[:, None].astype(float),
        intervals=np.full((size, 1, 2), np.nan),
    )
    [outcome] = decide(sample, Criteria(least_agreement=target), alpha_of(attempt))
    return outcome.verdict == "pass"


def rising_to(plateau):
    """A learning curve that starts at 60%."""
    return lambda trained: plateau - (plateau - 0.6) * np.exp(-trained / 50)
