"""Unpacks an archive into a database of its own, where the migrations bring it up to date.

That database is built by this release's migrations, so an archive brings rows and never SQL.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from tempfile import TemporaryDirectory

from sqlalchemy import URL, MetaData, NullPool, create_engine

from app.store.core import copying, schema
from app.store.core.copying import Page
from app.store.core.database import Session
from app.store.core.outages import is_outage
from app.store.transfer import checks
from app.store.transfer.archive_file import NEWER, ArchiveError, Origin, UnsoundError
from app.store.transfer.contents import SECRET_TABLES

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
    with TemporaryDirectory(prefix="cgan-archive-") as folder:
        url = URL.create("sqlite", database=f"{folder}/job.db")
        engine = create_engine(url, poolclass=NullPool, hide_parameters=True)
        with engine.connect() as connection, Session(connection) as session:
            for pragma in PRAGMAS:
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            schema.upgrade(connection, origin.revision)
            with _blamed_on_the_archive(origin):
                _fill(session, pages)
                schema.upgrade(connection)
                checks.check(session, origin.job_id)
            yield session


def _fill(session: Session, pages: Iterable[tuple[str, Page]]) -> None:
    found = MetaData()
    barred = ("alembic_version", *SECRET_TABLES)
    found.reflect(session.connection(), only=lambda name, _: name not in barred)
    for name, page in pages:
        table = found.tables.get(name)
        if table is None or page[0].keys() != set(table.columns.keys()):
            raise UnsoundError("it has a table or a column that is no part of a job")
        copying.insert(session, table, page)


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
