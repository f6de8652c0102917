"""Passwords and tokens: where they come from, where they may go, and that no message shows them."""

import ipaddress
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from cgan.base.errors import InputError
from cgan.base.model import Model

MASK = "***"
SHORTEST_MASKED_START = 6


class Login(Model):
    """The fields of a mapping whose donor may ask for a password."""

    user: str | None = None
    password_env: str | None = None
    """The environment variable that holds the password, as mapping files get shared."""
    insecure_login: bool = False
    """Lets a secret go to another machine in clear, or to a server that is not verified."""

    @model_validator(mode="after")
    def _check_user(self) -> Self:
        if self.password_env and not self.user:
            raise InputError("is missing, and a password needs one", "user")
        return self

    @property
    def password(self) -> str | None:
        return read_secret(self.password_env, "password_env")

    def secrets(self) -> list[str]:
        return [self.password] if self.password else []

    def refuse_exposure(self, host: str, danger: str, *field: str) -> None:
        """For a secret that would travel unprotected. Raises `InputError`, unless that is meant."""
        if not self.insecure_login and not is_this_machine(host):
            raise InputError(f"{danger}; to accept that, give `insecure_login: true`", *field)


def read_secret(variable: str | None, *field: str) -> str | None:
    """The error leaves out the variable's name, where users put the secret itself by mistake."""
    if variable and variable not in os.environ:
        raise InputError("must name an environment variable that is set", *field)
    return os.environ[variable] if variable else None


def masked(text: str, secrets: Iterable[str]) -> str:
    """The text without the secrets, and without their starts, as a quoted reply may be cut off."""
    for secret in secrets:
        shortest = min(len(secret), SHORTEST_MASKED_START)
        for length in range(len(secret), shortest - 1, -1):
            text = text.replace(secret[:length], MASK)
    return text


def is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def _without_login(url: str) -> str:
    if "@" in urlsplit(url).netloc:
        raise ValueError("must not hold a login; give `user` and `password_env`")
    return url


HoldsNoLogin = AfterValidator(_without_login)
"""For an address, which dry runs and errors show."""
