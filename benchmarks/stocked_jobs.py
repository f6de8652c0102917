"""Jobs that are filled straight through the store, with no worker: their clones are random."""

import numpy as np
from sqlalchemy import insert

from app.store.cases import batches
from app.store.core import clones, jobs, stored_cases
from app.store.core.database import Database, now
from app.store.core.tables import CaseJob, EpisodeJob, LedgerEntry, Query, new_id
from app.store.episodes import ledger
from cgan import Client, Real
from cgan.export import onnx_file, storage
from cgan.export.blocks import Softmax
from cgan.export.heads import ChoiceHead, MemberWeights
from cgan.export.weights import CloneWeights
from cgan.messages.jobs import CloneSummary
from cgan.turing.interrogator import gene_count
from tests.library.hand_built import Builder

AUTHOR = "Ada"
_rng = np.random.default_rng(0)


def create(client: Client, database: Database, features: int, classes: int, width: int = 8) -> str:
    """The id of a job for people, with features x0, x1, ... and classes c0, c1, ..."""
    job_id = client.create_job(
        name="stocked",
        features=[Real(name=f"x{column}", low=0, high=1) for column in range(features)],
        classes=[f"c{number}" for number in range(classes)],
        donor="human",
        budget=1_000_000,
    ).id
    with database.reading() as session:
        description = jobs.get(session, job_id, CaseJob).description
    builder = Builder(description.space)
    network = (builder.dense(features, width, 1, "silu"), builder.dense(width, classes), Softmax())
    head = ChoiceHead((MemberWeights("networks", 1.0, network),))
    clone = CloneWeights(description.space, builder.encoding.scaling(), description.output, (head,))
    files = storage.dump(clone), onnx_file.to_onnx(clone)
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, CaseJob)
        clones.publish(session, job, CloneSummary(version=1, trained_on=1), *files)
    return job_id


def with_episodes(client: Client, database: Database, count: int) -> str:
    """The id of a job with memory that has so many episodes ready."""
    job_id = client.create_job(name="stocked", kind="behaviour", model={"family": "alarm"}).id
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, EpisodeJob)
        size = gene_count(job.description.family)
        for genes in _rng.normal(size=(count, size)).tolist():
            ledger.add(session, job, "training", genes)
    return job_id


def add_queries(database: Database, job_id: str, count: int) -> None:
    """In place of those that were never leased."""
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, CaseJob)
        space = job.description.space
        questions = [(case, "random") for case in space.cases(space.sample(count, _rng))]
        batches.replace(session, job, batches.Batch(questions))


def cancel_queries(database: Database, job_id: str) -> None:
    with database.writing() as session:
        for query in jobs.open_queries(session, jobs.get_for_update(session, job_id, CaseJob)):
            query.state = "cancelled"


def add_answers(database: Database, job_id: str, count: int) -> None:
    """By `AUTHOR`. They have no training examples, which only workers read."""
    if not count:
        return
    with database.writing() as session:
        job = jobs.get_for_update(session, job_id, CaseJob)
        space = job.description.space
        case_ids = stored_cases.store(session, job, space.cases(space.sample(count, _rng)))
        given = {"job_id": job_id, "author": AUTHOR, "answer": "c0"}
        asked = {"purpose": "training", "origin": "random", "trains": True, "audit_number": 0}
        queries = [
            {"id": new_id(), "case_id": one, "rank": job.next_rank(), "state": "answered"}
            for one in case_ids
        ]
        session.execute(insert(Query), [given | asked | query for query in queries])
        entry = given | {"counts": True, "created_at": now(session)}
        session.execute(insert(LedgerEntry), [entry | {"query_id": one["id"]} for one in queries])
        job.training_labels += count
