"""Moving a job between installations, and seeing all that it shows."""

import io
from contextlib import closing, contextmanager

from pydantic import SecretStr
from sqlalchemy import func, select

from app.settings import Settings
from app.store.core import schema
from app.store.core.database import Database
from app.store.core.tables import Base
from app.store.transfer import archive_file
from tests.service.inline import Job, Service

NAMED = {"name": "v1", "number": 1, "form": "onnx"}


@contextmanager
def installation(url):
    with closing(Database(Settings(database_url=SecretStr(url)))) as database:
        schema.migrate(database)
        with Service(database) as service:
            yield service


def exported(job):
    reply = job.send("GET", "/archive")
    assert reply.status_code == 200, reply.text
    return reply.content


def send(service, archive):
    return service.post("/v1/archives", files={"file": ("job.cgan", archive)})


def opened(service, archive):
    reply = send(service, archive)
    assert reply.status_code == 201, reply.text
    return Job(service, reply.json()["id"])


def shown(job):
    """The reply of every route that reads the job, but for its tokens and where it came from."""
    replies = {}
    for route, methods in job.service.app.openapi()["paths"].items():
        path = route.removeprefix("/v1/jobs/{job_id}")
        if path == route or "get" not in methods or "{query_id}" in path:
            continue
        if path not in ("/archive", "/tokens") and not path.endswith(".html"):
            reply = job.send("GET", path.format_map(NAMED))
            is_report = path.endswith("report.json") and reply.is_success
            replies[path] = reply.json() | {"arrivals": None} if is_report else reply.content
    return replies


def row_counts(service):
    with service.database.reading() as session:
        return {
            table.name: session.scalar(select(func.count()).select_from(table))
            for table in Base.metadata.sorted_tables
        }


def taken_apart(archive):
    """Its origin, and each table's rows."""
    origin, pages = archive_file.read(io.BytesIO(archive))
    tables = {}
    for name, page in pages:
        tables.setdefault(name, []).extend(page)
    return origin, tables


def sealed(origin, tables):
    file = io.BytesIO()
    archive_file.write(file, origin, [(name, rows) for name, rows in tables.items() if rows])
    return file.getvalue()
