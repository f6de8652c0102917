"""The owner's cookies that were signed out. Only their hashes are stored, until they expire."""

import time
from contextlib import suppress
from hashlib import sha256

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from app.store.core.database import Database
from app.store.core.tables import SignOut


def add(database: Database, cookie: str, expires_at: float) -> None:
    # A duplicate means that the cookie is signed out already.
    with suppress(IntegrityError), database.writing() as session:
        # By this machine's clock, not the database's, since a cookie's expiry is too.
        session.execute(delete(SignOut).where(SignOut.expires_at < time.time()))
        session.add(SignOut(digest=_digest(cookie), expires_at=expires_at))


def contains(database: Database, cookie: str) -> bool:
    with database.reading() as session:
        return session.get(SignOut, _digest(cookie)) is not None


def _digest(cookie: str) -> bytes:
    return sha256(cookie.encode()).digest()
