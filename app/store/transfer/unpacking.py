"""Unpacks an archive into a database of its own, where the migrations bring it up to date.

That database is built by this release's migrations, so an archive brings rows and never SQL.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sqlalchemy import URL, Connection, MetaData, NullPool, Table, create_engine

from app.store.core import copying, schema
from app.store.core.copying import Page
from app.store.core.database import Session
from app.store.core.outages import is_outage
from app.store.transfer import checks
from app.store.transfer.archive_file import NEWER, ArchiveError, Origin, UnsoundError
from app.store.transfer.contents import SECRET_TABLES

BARRED_TABLES = ("alembic_version", *SECRET_TABLES)
PRAGMAS = ("journal_mode=OFF", "synchronous=OFF", "foreign_keys=ON")
logger = logging.getLogger(__name__)


@contextmanager
def unpacked(origin: Origin, pages: Iterable[tuple[str, Page]]) -> Iterator[Session]:
    """A session on a temporary database that holds the one job, checked.

    Raises:
        ArchiveError: If the rows are of a later revision, or are not those of a sound job.
    """
    if origin.revision not in schema.revisions():
        raise ArchiveError(NEWER)
    blank = _blank(origin.revision)
    with _temporary_database(blank.file) as (connection, _), Session(connection) as session:
        with _blamed_on_the_archive(origin):
            for name, page in pages:
                table = blank.tables.get(name)
                if table is None or page[0].keys() != set(table.columns.keys()):
                    raise UnsoundError("it has a table or a column that is no part of a job")
                copying.insert(session, table, page)
            if origin.revision != schema.revisions()[0]:
                schema.upgrade(connection)
            checks.check(session, origin.job_id)
        yield session


class _Blank(NamedTuple):
    """An empty SQLite database, and those of its tables that an archive may fill."""

    file: bytes
    tables: Mapping[str, Table]


@cache
def _blank(revision: str) -> _Blank:
    found = MetaData()
    with _temporary_database(b"") as (connection, path):
        schema.upgrade(connection, revision)
        found.reflect(connection, only=lambda name, _: name not in BARRED_TABLES)
        connection.commit()
        return _Blank(path.read_bytes(), found.tables)


@contextmanager
def _temporary_database(file: bytes) -> Iterator[tuple[Connection, Path]]:
    with TemporaryDirectory(prefix="cgan-archive-") as folder:
        path = Path(folder, "job.db")
        path.write_bytes(file)
        url = URL.create("sqlite", database=str(path))
        with create_engine(url, poolclass=NullPool, hide_parameters=True).connect() as connection:
            for pragma in PRAGMAS:
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            yield connection, path


@contextmanager
def _blamed_on_the_archive(origin: Origin) -> Iterator[None]:
    """Rows that the service did not write can break any code that reads them, in any way."""
    try:
        yield
    except Exception as error:
        if is_outage(error):
            raise
        if isinstance(error, ArchiveError):
            refusal = error
        else:
            logger.warning("an archive is refused", exc_info=error)
            refusal = UnsoundError("its rows do not fit together, as the service's log shows")
        # A later release can store more, such as a new type of feature, in the same tables.
        if origin.release != (own := version("cloning-gan")):
            advice = f"Release {origin.release} made it; if that is newer than {own}, upgrade"
            refusal = ArchiveError(f"{refusal.message}. {advice}")
        raise refusal from None
