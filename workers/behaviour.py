"""One round of a job whose donor has memory: fit all episodes, and evolve the next interrogators."""

import json

import numpy as np

from app.store import audit, claims, clones, episodes, jobs
from app.store.claims import Claim
from app.store.database import Database
from cgan.messages.jobs import Round
from cgan.turing import agreement
from cgan.turing.families.recurrent import Recurrent
from cgan.turing.families.recurrent_fit import TrainableRecurrent
from cgan.turing.interrogator import gene_count
from cgan.turing.learner import EpisodeLearner
from workers.learners import Learners


def step(database: Database, claim: Claim, _: Learners) -> None:
    with claims.reading(database, claim) as (session, job):
        busy, played = episodes.waiting(session, job), episodes.finished(session, job)
        stored = clones.checkpoint(session, job)
        state = stored and json.loads(stored.data)
    if busy:
        with claims.committing(database, claim):
            return
    description = jobs.describe_behaviour(job)
    family = description.family
    if isinstance(family, Recurrent):
        family = TrainableRecurrent(family.stimuli, family.observations, family.hidden)
    learner = EpisodeLearner(family, description.steps, description.seed)
    if state:
        learner.restore(state)
    training, audited = (
        [e for e in played if e.purpose == purpose] for purpose in ("training", "audit")
    )
    refitted = len(training) > learner.trained_on
    fit = learner.learn(episodes.as_arrays(training)) if refitted else learner.fit
    fidelity = (
        agreement.fidelity(family, fit.best, episodes.as_arrays(audited))
        if fit and audited
        else None
    )
    count = min(description.batch_size, description.budget - job.answered)
    draws = min(count, audit.owed(job, job.answered + count, len(audited)))
    proposed = learner.propose(count - draws).tolist() if count > draws else []

    with claims.committing(database, claim) as (session, now):
        if fit and refitted:
            ranges = zip(family.parameters, fit.best, fit.low, fit.high, strict=False)
            parameters = {
                c.name: {"value": v, "low": a, "high": b, "unit": c.unit} for c, v, a, b in ranges
            }
            files = b"", json.dumps({"parameters": fit.best.tolist()}).encode()
            clones.publish(
                session, now, files, {"trained_on": len(training), "parameters": parameters}
            )
        if fit:
            now.summary = now.summary | {"fidelity": fidelity and fidelity.model_dump()}
            entry = Round(
                version=clones.version(now),
                labels=job.answered,
                trained_on=len(training),
                fidelity=fidelity,
            )
            clones.record(session, now, entry)
        clones.save_checkpoint(session, now, json.dumps(learner.state()).encode())
        # Audit episodes have plain random stimuli, which genes of 0 give.
        batch = [*proposed, *np.zeros((draws, gene_count(family))).tolist()]
        for place, genes in enumerate(batch[: now.description["budget"] - now.answered]):
            episodes.add(session, now, "training" if place < len(proposed) else "audit", genes)
        if not batch:
            claims.finish(now, claim, "budget")
