"""Commands that work on the database itself."""

import shutil
from contextlib import closing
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
        counts = _copy(Settings(), target_url=f"sqlite:///{folder}/backup.db")
        Path(folder, "backup.db").rename(file)
    print(f"Saved {counts} in {file}")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty database from a backup."""
    with TemporaryDirectory() as folder:  # An older backup is migrated, but not in place.
        source = Settings(database_url=SecretStr(f"sqlite:///{shutil.copy(file, folder)}"))
        upgrade(source)
        print(f"Restored {_copy(source, target_url=None)}")


def move(url: Annotated[str, typer.Argument(help="As in postgresql://cgan@host/cgan")]) -> None:
    """Copy this installation, whole, to an empty database. Stop the service first."""
    address = home.read(home.ADDRESS_FILE)
    if address and _is_running(address):
        raise InputError(
            f"the service at {address} is running, and later answers would stay behind"
        )
    print(f"Copied {_copy(Settings(), url)}. Now set CGAN_DATABASE_URL to the new address.")


def upgrade(settings: Settings) -> None:
    """Create the database of these settings, or migrate it to this release."""
    from app.store.core import schema
    from app.store.core.database import Database

    with closing(Database(settings)) as database:
        schema.migrate(database)


def _is_running(address: str) -> bool:
    try:
        httpx.get(f"{address}/healthz", trust_env=False)
    except httpx.TransportError:
        return False
    return True


def _copy(source: Settings, target_url: str | None) -> str:
    """Copy to that database, or with None to this installation's. Says how much, in words."""
    from app.store.core import copying
    from app.store.core.database import Database

    target = Settings(database_url=SecretStr(target_url)) if target_url else Settings()
    with closing(Database(source)) as old, closing(Database(target)) as new:
        counts = copying.copy(old, new)
    return f"{counts['jobs']} jobs with {counts['answers'] + counts['episodes']} answers"
