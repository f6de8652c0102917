"""Writes a job's archive."""

from importlib.metadata import version
from typing import IO

from app.store.core import jobs, schema
from app.store.core.database import Database, now
from app.store.core.tables import Job
from app.store.transfer import archive_file, contents


def export(database: Database, job_id: str, file: IO[bytes]) -> str:
    """The job as of one moment. It takes no lock, so the job goes on. Gives the job's name."""
    with database.reading() as session:
        job = jobs.get(session, job_id, Job)
        origin = archive_file.Origin(
            job_id=job.id,
            release=version("cloning-gan"),
            revision=schema.revisions()[0],
            exported_at=now(session),
        )
        pages = (
            (table.name, page)
            for table in contents.TABLES
            for page in contents.pages(session.connection(), table, job.id)
        )
        archive_file.write(file, origin, pages)
        return job.outline.name
