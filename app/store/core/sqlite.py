"""What is particular to SQLite."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event

from app import private_files

BUSY_SECONDS = 60
SUFFIXES = ("", "-wal", "-shm", "-journal")


def engine(url: URL) -> Engine:
    # SQLite would make its files readable by all. Its -wal and -shm take the main file's mode.
    for path in _files(url):
        private_files.create(path)
    keep_private(url)
    arguments = {"timeout": BUSY_SECONDS, "isolation_level": None}
    made = create_engine(
        url, pool_size=10, max_overflow=-1, hide_parameters=True, connect_args=arguments
    )

    @event.listens_for(made, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "synchronous=FULL"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(made, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns into a writer fails at once, whatever the busy timeout.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return made


def queue_file(url: URL) -> str:
    """The queues have a file of their own, beside the database's."""
    return f"{url.database}.queue"


def keep_private(url: URL) -> None:
    for path in _files(url):
        for suffix in SUFFIXES:
            private_files.restrict(Path(f"{path}{suffix}"))


def take_room(url: URL, kilobytes: int) -> None:
    """Write a file beside the database, and drop it. Unlike free space, that heeds a quota."""
    with TemporaryFile(dir=_main_file(url).parent) as file:
        file.write(bytes(1024 * kilobytes))


def is_in_use(url: URL) -> bool:
    """Whether any connection is open, even an idle one."""
    with closing(sqlite3.connect(_main_file(url), timeout=0, isolation_level=None)) as connection:
        try:
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _main_file(url: URL) -> Path:
    return Path(str(url.database)).resolve()


def _files(url: URL) -> list[Path]:
    return [_main_file(url), Path(queue_file(url)).resolve()]
