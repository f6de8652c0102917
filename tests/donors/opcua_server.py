"""An OPC UA controller in this process, with logins, certificates, and a node of each type."""

import asyncio
import time

from asyncua import ua
from asyncua.common.callback import CallbackType
from asyncua.common.utils import ServiceError
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.crypto.validator import CertificateValidator
from asyncua.sync import Server

from tests.donors.asking import CODES
from tests.programs import free_port

SECURITY = [
    ua.SecurityPolicyType.NoSecurity,
    ua.SecurityPolicyType.Basic256Sha256_Sign,
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]
BLANKS = {"Boolean": False, "String": "", "DateTime": ua.get_win_epoch()}


class Controller:
    """Its program calls a level above 60 high. `renew` gives it new nodes and its first habits."""

    def __init__(self, certificate, key):
        self.url = f"opc.tcp://127.0.0.1:{free_port()}"
        self.server = Server()
        self.inner = self.server.aio_obj
        self.inner.set_endpoint(self.url)
        self.inner.set_security_policy(SECURITY)
        self.inner.iserver.set_user_manager(self)
        self.inner.set_certificate_validator(self._check_client)
        self.inner.subscribe_server_callback(CallbackType.PreRead, self._before_read)
        self.inner.subscribe_server_callback(CallbackType.PostWrite, self._after_write)
        self.server.tloop.post(self.inner.load_certificate(certificate, "pem"))
        self.server.tloop.post(self.inner.load_private_key(key, format="pem"))
        self.count = 0
        self.renew()

    def renew(self):
        self.password = None
        """Of the user `olga`. Without one, anybody may come in."""
        self.offered_passwords = []
        self.reads = 0
        self.stalls_until = 0
        self.write_status = self.output_status = ua.StatusCodes.Good
        self.program = None

    def node(self, kind, value=None, declared=None):
        """Adds a node, and gives its point."""
        self.count += 1
        blank = ua.Variant(BLANKS.get(kind, 0) if value is None else value, ua.VariantType[kind])
        data_type = ua.NodeId(getattr(ua.ObjectIds, declared or kind))
        node_id = ua.NodeId(f"{kind}{self.count}", 1)
        self.server.nodes.objects.add_variable(node_id, kind, blank, None, data_type).set_writable()
        return {"node": node_id.to_string()}

    def mapping(self, level=None, request=None, echo=None, **changes):
        level = level or self.node("Float")
        request, echo = request or self.node("UInt16"), echo or self.node("UInt16")
        output = self.node("Byte")
        self.program = [self.inner.get_node(p["node"]) for p in (level, request, echo, output)]
        return {
            "protocol": "opcua",
            "url": self.url,
            "inputs": {"level": level},
            "outputs": {"label": output | {"codes": CODES}},
            "request": request,
            "echo": echo,
        } | changes

    def get_user(self, _server, username=None, password=None, certificate=None):
        self.offered_passwords.append(password)
        is_known = self.password is None or (username, password) == ("olga", self.password)
        return User(role=UserRole.User) if is_known else None

    async def _check_client(self, certificate, description):
        await CertificateValidator().validate(certificate, description)
        if description.ApplicationUri != "urn:works:runner":
            raise ServiceError(ua.StatusCodes.BadCertificateUntrusted)

    async def _before_read(self, event, _dispatcher):
        if event.is_external:
            self.reads += 1
            await asyncio.sleep(self.stalls_until - time.monotonic())

    async def _after_write(self, event, _dispatcher):
        if not event.is_external or not self.program:
            return
        level, request, echo, output = self.program
        [write] = event.request_params.NodesToWrite
        if write.NodeId == level.nodeid:
            event.response_params[0] = ua.StatusCode(self.write_status)
        elif write.NodeId == request.nodeid:
            code = ua.Variant(1 + (float(await level.read_value()) > 60), ua.VariantType.Byte)
            await output.write_value(ua.DataValue(code, ua.StatusCode(self.output_status)))
            await echo.write_value(write.Value.Value)
