"""Commands that work on the database itself."""

import shutil
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import httpx
import typer
from pydantic import SecretStr

from app.settings import Settings
from cgan import InputError
from cgan.base import home


def migrate() -> None:
    """Create the database, or bring it up to this release."""
    upgrade(Settings())
    print("The database is up to date.")


def backup(file: Path) -> None:
    """Save all jobs in one new SQLite file. The service may keep running."""
    if file.exists():
        raise InputError(f"{file} exists already")
    with TemporaryDirectory(dir=file.parent) as folder:  # So that no half backup gets the name.
        counts = _copy(Settings(), f"sqlite:///{folder}/backup.db")
        Path(folder, "backup.db").rename(file)
    print(f"Saved {counts} in {file}")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty database from a backup."""
    with TemporaryDirectory() as folder:  # An older backup is migrated, but not in place.
        source = Settings(database_url=SecretStr(f"sqlite:///{shutil.copy(file, folder)}"))
        upgrade(source)
        print(f"Restored {_copy(source, None)}")


def move(url: Annotated[str, typer.Argument(help="As in postgresql://cgan@host/cgan")]) -> None:
    """Copy this installation, whole, to an empty database. Stop the service first."""
    if address := home.read(home.ADDRESS_FILE):
        with suppress(httpx.TransportError):
            httpx.get(f"{address}/healthz", trust_env=False)
            raise InputError(
                f"the service at {address} is running, and later answers would stay behind"
            )
    print(f"Copied {_copy(Settings(), url)}. Now set CGAN_DATABASE_URL to the new address.")


def upgrade(settings: Settings) -> None:
    from app.store.core import schema
    from app.store.core.database import Database

    with closing(Database(settings)) as database:
        schema.migrate(database)


def _copy(source: Settings, url: str | None) -> str:
    from app.store.core import copying
    from app.store.core.database import Database

    target = Settings(database_url=SecretStr(url)) if url else Settings()
    with closing(Database(source)) as old, closing(Database(target)) as new:
        counts = copying.copy(old, new)
    return f"{counts['jobs']} jobs with {counts['answers'] + counts['episodes']} answers"
