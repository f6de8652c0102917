"""TLS for MQTT and HTTP. The server's certificate and name are always verified."""

import ssl
from pathlib import Path
from typing import Self

from pydantic import model_validator

from cgan.base.errors import InputError
from cgan.base.model import Model
from cgan.donors.credentials import read_secret


class Tls(Model):
    """All files are in PEM format."""

    ca: Path | None = None
    """The authority that signed the server's certificate; by default those that the system trusts."""
    certificate: Path | None = None
    """The runner's own, for a server that asks for one."""
    key: Path | None = None
    """Of that certificate, if it is in a file of its own."""
    key_password_env: str | None = None

    @model_validator(mode="after")
    def _check_key(self) -> Self:
        if self.key and not self.certificate:
            raise InputError("is missing, and a key needs one", "certificate")
        return self

    def context(self) -> ssl.SSLContext:
        """Raises `InputError` if a file cannot be used."""
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except OSError as error:
            raise InputError(f"cannot be read as a PEM certificate: {error}", "tls", "ca") from None
        if self.certificate:
            # With no password at all, OpenSSL would ask for one at the terminal.
            password = read_secret(self.key_password_env, "tls", "key_password_env") or ""
            try:
                context.load_cert_chain(self.certificate, self.key, password)
            except OSError as error:
                message = (
                    "cannot be loaded; it needs a PEM file, its own `key`, and `key_password_env` "
                    f"if that is encrypted: {error}"
                )
                raise InputError(message, "tls", "certificate") from None
        return context


def untrusted(error: ssl.SSLCertVerificationError) -> InputError:
    cause = error.verify_message.rstrip(".")
    return InputError(
        f"the server's certificate is not trusted: {cause}. It must be signed by `tls.ca`, and "
        "name the host as the mapping does"
    )
