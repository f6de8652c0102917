"""No other user of the machine can read what is stored."""

import os
from contextlib import closing

import pytest
from pydantic import SecretStr

from app.settings import Settings
from app.store.core import schema
from app.store.core.database import Database
from tests.service.live import cgan

FILES = [f"cgan.db{queue}{part}" for queue in ("", ".queue") for part in ("", "-wal", "-shm")]


@pytest.fixture(autouse=True)
def open_folder(own_home):
    """A folder that was there before, under a mask that would hide nothing."""
    mask = os.umask(0)
    Settings().home.mkdir(0o777)
    yield
    os.umask(mask)


def modes(folder):
    return {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("by_url", [False, True])
def test_new_files_and_those_of_an_earlier_release_are_private(by_url, tmp_path):
    folder = tmp_path if by_url else Settings().home
    settings = Settings(database_url=SecretStr(f"sqlite:///{folder}/cgan.db") if by_url else None)
    with closing(Database(settings)) as database:
        schema.migrate(database)
        database.queue.send("job", "default", urgent=False)
        assert modes(folder) == dict.fromkeys(FILES, 0o600)
        for name in FILES:
            (folder / name).chmod(0o644)
        Database(settings).close()
        assert modes(folder) == dict.fromkeys(FILES, 0o600)


def test_the_token_is_private_even_if_it_was_copied_in():
    settings = Settings()
    token = settings.owner_token()
    assert modes(settings.home) == {"token": 0o600}
    (settings.home / "token").chmod(0o644)
    assert settings.owner_token() == token
    assert modes(settings.home) == {"token": 0o600}


def test_copies_are_private_and_so_is_what_a_move_leaves_behind(tmp_path):
    home = Settings().home
    with closing(Database(Settings())) as database:
        schema.migrate(database)
    assert cgan("backup", tmp_path / "backup.db").returncode == 0
    assert cgan("move", f"sqlite:///{tmp_path}/moved.db").returncode == 0
    (home / "cgan.db").chmod(0o644)
    elsewhere = os.environ | {"CGAN_DATABASE_URL": f"sqlite:///{tmp_path}/restored.db"}
    assert cgan("restore", tmp_path / "backup.db", env=elsewhere).returncode == 0
    found = modes(tmp_path) | modes(home)
    assert found.keys() >= {"backup.db", "moved.db", "restored.db", "cgan.db"}
    assert set(found.values()) == {0o600}
