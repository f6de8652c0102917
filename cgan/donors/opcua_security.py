"""How the channel to an OPC UA server is secured."""

from pathlib import Path
from typing import Literal

from pydantic import model_validator

from cgan.base.model import Model

IN_ONE_LINE = ("policy", "mode", "certificate", "key", "server_certificate")


class Security(Model):
    """Each file is in PEM or DER format."""

    policy: Literal[
        "Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss", "Basic256", "Basic128Rsa15"
    ] = "Basic256Sha256"
    mode: Literal["Sign", "SignAndEncrypt"] = "SignAndEncrypt"
    certificate: Path
    """The runner's own. Its URI is the runner's name as an application."""
    key: Path
    key_password_env: str | None = None
    server_certificate: Path | None = None
    """The only one to trust. Without it, the server is not verified."""

    @model_validator(mode="before")
    @classmethod
    def _from_one_line(cls, given: object) -> object:
        """As in `Basic256Sha256,SignAndEncrypt,cert.der,key.pem`."""
        if not isinstance(given, str):
            return given
        if "::" in given:
            raise ValueError("must not hold the key's password; give `key_password_env`")
        return dict(zip(IN_ONE_LINE, map(str.strip, given.split(",")), strict=False))
