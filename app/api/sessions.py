"""Who is calling: by bearer token, or by the cookie that a page got for one."""

import hmac
import time
from dataclasses import dataclass
from typing import Literal

from fastapi import Request

from app.store import tokens
from app.store.database import Database
from app.store.tables import OWNER
from cgan.messages.people import Role

SESSION_HEADER = "Cgan-Session"
LINK_SECONDS = 3600
OWNER_SECONDS = 30 * 86_400
MEMBER_SECONDS = 365 * 86_400

Pass = Literal["link", "cookie"]


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role | Literal["owner"]
    job_id: str | None = None
    session: str = OWNER


THE_OWNER = Caller(OWNER, "owner")


def member(database: Database, secret: str) -> Caller | None:
    with database.reading() as session:
        token = tokens.find(session, secret)
        return Caller(token.name, token.role, token.job_id, token.id) if token else None


def is_owner_token(owner_token: str, given: str) -> bool:
    return hmac.compare_digest(owner_token.encode(), given.encode())


def issue(owner_token: str, kind: Pass) -> str:
    """A pass that stands for the owner for a while, so that links and cookies hold no token."""
    expiry = int(time.time()) + (LINK_SECONDS if kind == "link" else OWNER_SECONDS)
    return _signed(owner_token, kind, str(expiry))


def is_pass(owner_token: str, kind: Pass, given: str) -> bool:
    expiry = given.partition(".")[0]
    genuine = hmac.compare_digest(_signed(owner_token, kind, expiry).encode(), given.encode())
    return genuine and int(expiry) > time.time()


def cookie_name(request: Request, session: str) -> str:
    """One for each link, so that people can share a tablet; browsers do not tell ports apart."""
    return f"cgan_{session}_{request.url.port or 0}"


def _signed(owner_token: str, kind: Pass, expiry: str) -> str:
    signature = hmac.digest(owner_token.encode(), f"{kind} {expiry}".encode(), "sha256")
    return f"{expiry}.{signature.hex()[:40]}"
