"""Connects to an OPC UA server: the secure channel, and the login. It loads asyncua."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from asyncua import Client, ua
from asyncua.crypto import security_policies, uacrypto
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from cgan.base.errors import InputError
from cgan.donors.credentials import Login, host_of, read_secret
from cgan.donors.opcua_security import Security

NO_POLICY = security_policies.SecurityPolicyNone.URI
PEM_MARK = b"-----BEGIN"
SHORTEST_SESSION_SECONDS = 60  # A controller has few sessions, and keeps a lost one this long.
NO_WATCHDOG_SECONDS = 10**7
LOGIN_DENIALS = ("BadUserAccessDenied", "BadIdentityTokenRejected", "BadIdentityTokenInvalid")
CERTIFICATE_DENIALS = ("BadCertificate", "BadSecurityChecksFailed")


class SecuredClient(Client):  # type: ignore[misc]
    """What a server denies is an `InputError`, as trying again might lock the account."""

    def __init__(self, url: str, timeout: float, login: Login, security: Security | None) -> None:
        # asyncua's watchdog would hang up on a server that stalls for less than the time-out.
        super().__init__(url, timeout, watchdog_intervall=NO_WATCHDOG_SECONDS)
        self.name = self.description = "cloning-gan"
        self.session_timeout = 1000 * max(SHORTEST_SESSION_SECONDS, 2 * timeout)
        self._host = host_of(url)
        self._login = login
        self._security = security
        if login.user:
            self.set_user(login.user)
        if login.password:
            self.set_password(login.password)

    async def log_in(self) -> None:
        endpoint = _chosen(await self.connect_and_get_server_endpoints(), self._security)
        if self._security:
            await self._secure(self._security, uacrypto.x509_from_der(endpoint.ServerCertificate))
        try:
            await self.connect()
        except ua.UaStatusCodeError as error:
            _raise_denial(ua.StatusCode(error.code).name)
            raise
        self._keeping_alive = asyncio.create_task(self._keep_alive())

    async def activate_session(self, *arguments: Any, **named: Any) -> Any:
        """Only by now has the server said, under its signature, how it takes a password."""
        is_encrypted = self.security_policy.Mode == ua.MessageSecurityMode.SignAndEncrypt
        token_policy = self.server_policy(ua.UserTokenType.UserName).SecurityPolicyUri
        if self._login.password and not is_encrypted and token_policy == NO_POLICY:
            danger = "must be SignAndEncrypt, as this server takes the password in clear"
            self._login.refuse_exposure(self._host, danger, "security", "mode")
        return await super().activate_session(*arguments, **named)

    async def _secure(self, security: Security, shown: x509.Certificate) -> None:
        trusted = security.server_certificate
        if trusted and _certificate(trusted, "server_certificate") != shown:
            thumbprint = shown.fingerprint(hashes.SHA1()).hex().upper()  # As OPC UA tools show it.
            message = f"is not the one that the server shows, whose thumbprint is {thumbprint}"
            raise InputError(message, "security", "server_certificate")
        own = _certificate(security.certificate, "certificate")
        self.application_uri = _application_uri(own)
        await self.set_security(
            getattr(security_policies, f"SecurityPolicy{security.policy}"),
            own.public_bytes(serialization.Encoding.DER),
            _key(security, own),
            server_certificate=shown.public_bytes(serialization.Encoding.DER),
            mode=ua.MessageSecurityMode[security.mode],
        )

    async def _keep_alive(self) -> None:
        """While the job is paused, say. If the server is gone, the next case finds that out."""
        while True:
            await asyncio.sleep(self.session_timeout / 1000 / 3)
            with suppress(Exception):
                await self.nodes.server_state.read_value()


def _chosen(endpoints: Sequence[Any], security: Security | None) -> Any:
    offered = {_described(endpoint): endpoint for endpoint in endpoints}
    wanted = f"{security.policy} with {security.mode}" if security else "none"
    if wanted not in offered:
        raise InputError(
            f"the server does not offer {wanted}, but {', '.join(offered)}", "security"
        )
    return offered[wanted]


def _described(endpoint: Any) -> str:
    """In a mapping's words."""
    if endpoint.SecurityMode == ua.MessageSecurityMode.None_:
        return "none"
    policy = endpoint.SecurityPolicyUri.rpartition("#")[2].replace("_", "")
    return f"{policy} with {endpoint.SecurityMode.name}"


def _raise_denial(status: str) -> None:
    if status in LOGIN_DENIALS:
        message = f"the server refused the login ({status}); check `user` and `password_env`"
        raise InputError(message) from None
    if status.startswith(CERTIFICATE_DENIALS):
        message = (
            f"the server refused it ({status}); is it in date, and in the server's trust list?"
        )
        raise InputError(message, "security", "certificate") from None


def _certificate(file: Path, field: str) -> x509.Certificate:
    try:
        content = file.read_bytes()
        is_pem = PEM_MARK in content
        load = x509.load_pem_x509_certificate if is_pem else x509.load_der_x509_certificate
        return load(content)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read as a certificate: {error}", "security", field) from None


def _key(security: Security, certificate: x509.Certificate) -> bytes:
    """In DER format, and decrypted."""
    password = read_secret(security.key_password_env, "security", "key_password_env")
    load: Callable[[bytes, bytes | None], Any] = serialization.load_der_private_key
    try:
        content = security.key.read_bytes()
        if PEM_MARK in content:
            load = serialization.load_pem_private_key
        key = load(content, password.encode() if password else None)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot be read as a key: {error}", "security", "key") from None
    if key.public_key() != certificate.public_key():
        raise InputError("is not the key of `certificate`", "security", "key")
    plain = serialization.NoEncryption()
    return bytes(
        key.private_bytes(serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, plain)
    )


def _application_uri(certificate: x509.Certificate) -> str:
    with suppress(x509.ExtensionNotFound, IndexError):
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName)
        return names.value.get_values_for_type(x509.UniformResourceIdentifier)[0]
    message = "must have a URI among its subject's alternative names"
    raise InputError(message, "security", "certificate")
