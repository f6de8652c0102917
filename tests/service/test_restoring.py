"""Only a whole backup is restored."""

import sqlite3
from contextlib import closing

from app.settings import Settings
from tests.fixtures import on_sqlite
from tests.service.commands import run


@on_sqlite
def test_what_is_no_whole_backup_is_refused(service, tmp_path, capsys):
    service.create()
    (folder := tmp_path / "50%25 done?").mkdir()
    file, target = folder / "backup.db", tmp_path / "new.db"
    assert run(capsys, "backup", file).code == 0
    whole = file.read_bytes()
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE jobs (id)")

    def restored(content):
        file.write_bytes(content)
        return run(capsys, "restore", file, CGAN_DATABASE_URL=f"sqlite:///{target}")

    for content, flaw in [
        (b"", "is empty"),
        (b"x,y\n1,2\n" * 100, "is not a backup"),
        ((tmp_path / "other.db").read_bytes(), "is not a backup"),
        (whole[:4096] + bytes(8192) + whole[12288:], "damaged"),
        *((whole[:end], "is cut short") for end in (100, 4096, len(whole) // 2, -4096, -1)),
    ]:
        ran = restored(content)
        assert (ran.code, ran.out, target.exists()) == (2, "", False)
        assert flaw in ran.err
    assert restored(whole).out.startswith("Restored 1 jobs")


@on_sqlite
def test_a_database_that_was_copied_by_hand_keeps_the_rows_in_its_log(service, tmp_path, capsys):
    service.create(pool="none")
    for name in ("cgan.db", "cgan.db-wal"):
        (tmp_path / name).write_bytes((Settings().home / name).read_bytes())
    target = f"sqlite:///{tmp_path}/new.db"
    ran = run(capsys, "restore", tmp_path / "cgan.db", CGAN_DATABASE_URL=target)
    assert ran.out.startswith("Restored 1 jobs")
