"""Posting, correcting and downloading labels."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from tempfile import TemporaryFile
from typing import IO, Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse

from app.api import guard
from app.api.context import TheDatabase
from app.store import answers, jobs, listing, trials
from cgan.messages import labels as messages
from cgan.messages.base import Id
from cgan.messages.labels import LabelBatch, Receipt
from cgan.schema.labels import in_words
from cgan.tables.cells import as_text, free_names

router = guard.router("queries and labels")


@router.post("/jobs/{job_id}/labels", openapi_extra=guard.open_to("labeller"))
def post_labels(
    job_id: str, batch: LabelBatch, database: TheDatabase, caller: guard.TheCaller
) -> Receipt:
    """Store all of the labels or none. Sending the same again is harmless."""
    with database.writing() as session:
        return answers.post(
            session, jobs.get(session, job_id, lock=True), caller.name, batch.labels
        )


@router.put("/jobs/{job_id}/labels/{query_id}", openapi_extra=guard.open_to("labeller"))
def correct_label(
    job_id: str,
    query_id: Id,
    response: messages.Response,
    database: TheDatabase,
    caller: guard.TheCaller,
) -> Receipt:
    """Replace an answer. The clone is trained afresh without the old one."""
    with database.writing() as session:
        job = jobs.get(session, job_id, lock=True)
        receipt = answers.correct(session, job, caller.name, query_id, response)
        trials.reconsider(session, job, query_id)
    return receipt


@router.get("/jobs/{job_id}/labels")
def list_labels(
    job_id: str,
    database: TheDatabase,
    skips: bool = False,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[messages.GivenAnswer]:
    """The latest answers, or with `skips` the latest skips, newest first."""
    with database.reading() as session:
        return listing.latest(session, jobs.get(session, job_id), skips, limit)


@router.get("/jobs/{job_id}/labels.csv", response_class=StreamingResponse)
def download_labels(job_id: str, database: TheDatabase, skips: bool = False) -> StreamingResponse:
    """One row for each current answer; with `skips`, one for each skip too."""
    # Through a file, so that a slow reader holds neither memory nor a transaction.
    file = TemporaryFile("w+", encoding="utf-8", newline="")  # noqa: SIM115
    with database.reading() as session:
        job = jobs.get(session, job_id)
        classes, names = (
            job.description["classes"],
            [f["name"] for f in job.description["features"]],
        )
        extras = ["skip", "purpose", "origin", "author", "counts", "answered_at", "note"]
        extras = free_names([*(f"p({name})" for name in classes), *extras], taken=names)
        writer = csv.writer(file)
        writer.writerow(map(as_text, ["query_id", *names, "label", *extras]))
        for entry in listing.current(session, job):
            label = entry.said.get("label")
            if label or skips:
                shares = entry.said.get("probabilities", {label: 1})
                cells = [entry.query_id, *entry.values, label and in_words(shares)]
                cells += [label and shares.get(name, 0) for name in classes]
                cells += [entry.said.get("skip"), entry.purpose, entry.origin, entry.author]
                moment = datetime.fromtimestamp(entry.created_at, UTC)
                cells += [entry.counts, moment.isoformat(timespec="seconds"), entry.note]
                writer.writerow(map(as_text, cells))
    headers = {"Content-Disposition": 'attachment; filename="labels.csv"'}
    return StreamingResponse(_drain(file), media_type="text/csv", headers=headers)


def _drain(file: IO[str]) -> Iterator[str]:
    with file:
        file.seek(0)
        while chunk := file.read(2**18):
            yield chunk
