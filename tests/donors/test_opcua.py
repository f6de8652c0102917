"""Logins, encryption and node types, on a real OPC UA server."""

import struct
import time

import pytest
from asyncua import ua
from asyncua.server.binary_server_asyncio import OPCUAProtocol

from cgan import Boolean, BooleanOutput, Category, Integer, OutputValues, Real, RealOutput
from cgan.donors import opcua_client
from tests.donors.asking import FULL, ask, connect, fault, refusal
from tests.donors.opcua_server import Controller
from tests.service.live import eventually

OLGA = {"user": "olga", "password_env": "RIGHT"}


@pytest.fixture(scope="module")
def controller(certificates):
    controller = Controller(*certificates.opc_ua("controller"))
    with controller.server:
        yield controller


@pytest.fixture
def plc(controller):
    controller.renew()
    return controller


@pytest.fixture
def guarded(plc, passwords, far_away):
    plc.password = passwords["RIGHT"]
    return plc


@pytest.fixture
def security(certificates):
    certificate, key = certificates.opc_ua("runner")
    trusted, _ = certificates.opc_ua("controller")
    return {"certificate": certificate, "key": key, "server_certificate": trusted}


@pytest.mark.parametrize(
    "choice", [{}, {"mode": "Sign"}, {"policy": "Aes256Sha256RsaPss"}], ids=str
)
def test_a_user_logs_in_with_the_runners_own_certificate(guarded, security, choice):
    assert ask(guarded.mapping(security=security | choice, **OLGA)) == "high"


def test_files_may_be_der_or_encrypted_or_given_in_one_line(guarded, security, certificates):
    files = {
        "certificate": certificates.as_der(security["certificate"]),
        "key": certificates.encrypted(security["key"], "RIGHT"),
        "key_password_env": "RIGHT",
    }
    assert ask(guarded.mapping(security=security | files, **OLGA)) == "high"
    wrong = security | files | {"key_password_env": "WRONG"}
    assert refusal(guarded.mapping(security=wrong, **OLGA)).startswith("security.key: cannot")
    line = "Basic256Sha256,Sign,{certificate},{key},{server_certificate}".format(**security)
    assert ask(guarded.mapping(security=line, **OLGA)) == "high"


@pytest.mark.parametrize("login", [OLGA | {"password_env": "WRONG"}, {}], ids=["wrong", "none"])
def test_a_refused_login_ends_the_run_at_the_first_try(guarded, security, login):
    message = refusal(guarded.mapping(security=security, **login))
    assert "refused the login (BadUserAccessDenied)" in message
    assert len(guarded.offered_passwords) == 1


def test_a_server_with_another_certificate_gets_no_password(guarded, security, certificates):
    other, _ = certificates.opc_ua("other", key_of="runner")
    message = refusal(guarded.mapping(security=security | {"server_certificate": other}, **OLGA))
    assert message.startswith("security.server_certificate: is not the one that the server shows")
    assert guarded.offered_passwords == []


def test_what_is_wrong_with_the_runners_side_is_named(plc, security, certificates):
    def refused(**changes):
        return refusal(plc.mapping(security=security | changes))

    stranger, _ = certificates.opc_ua("other", key_of="runner")
    assert "refused it (BadCertificateUntrusted)" in refused(certificate=stranger)
    assert "must have a URI" in refused(certificate=certificates.authority()[0])
    assert "security.certificate: cannot be read" in refused(certificate="nowhere.der")
    assert "is not the key of" in refused(key=certificates.opc_ua("controller")[1])
    assert "but none, Basic256Sha256 with Sign, " in refused(policy="Aes128Sha256RsaOaep")


def test_a_password_goes_to_an_unverified_server_only_on_request(guarded, security):
    for unverified in (None, security | {"server_certificate": None}):
        mapping = guarded.mapping(security=unverified, **OLGA)
        guarded.offered_passwords.clear()
        assert refusal(mapping).startswith("security.server_certificate: is missing")
        assert guarded.offered_passwords == []
        assert ask(mapping | {"insecure_login": True}) == "high"


def test_a_signed_channel_carries_no_password_in_clear(guarded, security, monkeypatch):
    for endpoint in guarded.inner.iserver.endpoints:
        for token in endpoint.UserIdentityTokens:
            monkeypatch.setattr(token, "SecurityPolicyUri", opcua_client.NO_POLICY)
    message = refusal(guarded.mapping(security=security | {"mode": "Sign"}, **OLGA))
    assert message.startswith("security.mode: must be SignAndEncrypt")
    assert guarded.offered_passwords == []
    assert ask(guarded.mapping(security=security, **OLGA)) == "high"


def test_a_secret_in_the_mapping_itself_is_refused_and_not_repeated(plc):
    for written in (
        {"url": plc.url.replace("//", "//olga:hunter2@")},
        {"security": "Basic256Sha256,Sign,own.der,own.pem::hunter2"},
        {"user": "olga", "password_env": "hunter2"},
    ):
        message = refusal(plc.mapping(**written))
        assert "password_env" in message
        assert "hunter2" not in message


def test_a_write_carries_no_status_and_no_time_stamp(plc, monkeypatch):
    received, receive = [], OPCUAProtocol.data_received

    def noting(protocol, data):
        received.append(data)
        receive(protocol, data)

    monkeypatch.setattr(OPCUAProtocol, "data_received", noting)
    assert ask(plc.mapping()) == "high"
    only_a_value = 1  # The mask with which a DataValue begins.
    written = struct.pack("<BBf", only_a_value, ua.VariantType.Float, FULL["level"])
    assert written in b"".join(received)


def test_a_server_may_stall_for_as_long_as_the_timeout(plc):
    with connect(plc.mapping(timeout=30)) as donor:
        assert donor.decide(FULL) == "high"
        plc.stalls_until = time.monotonic() + 2.1  # asyncua by itself hangs up after 2 s.
        assert donor.decide({"level": 1.0}) == "low"


def test_an_idle_session_is_kept_alive(plc, monkeypatch):
    monkeypatch.setattr(plc.inner.iserver, "max_session_timeout_ms", 3000)
    with connect(plc.mapping()) as donor:
        assert donor.decide(FULL) == "high"
        reads = plc.reads
        eventually(lambda: plc.reads > reads)
        assert donor.decide(FULL) == "high"


@pytest.mark.parametrize(
    ("kind", "last", "following"),
    [("Byte", 254, [255, 1]), ("SByte", 126, [127, 1]), ("String", "32766", ["32767", "1"])],
)
def test_request_numbers_wrap_within_their_node(plc, kind, last, following):
    request, echo = plc.node(kind, last), plc.node(kind, last)
    with connect(plc.mapping(request=request, echo=echo)) as donor:
        for number in following:
            assert donor.decide(FULL) == "high"
            assert plc.server.get_node(echo["node"]).read_value() == number


@pytest.mark.parametrize(
    ("kind", "declared"),
    [("Double", "Number"), ("Float", "BaseDataType"), ("Double", "Duration"), ("String", None)],
)
def test_a_node_takes_what_its_value_or_base_type_holds(plc, kind, declared):
    with connect(plc.mapping(plc.node(kind, declared=declared))) as donor:
        assert [donor.decide({"level": level}) for level in (60.0, 60.5)] == ["low", "high"]


@pytest.mark.parametrize(
    ("kind", "feature", "cause"),
    [
        ("Int16", Integer(name="level", low=0, high=40_000), "40000.0 does not fit"),
        ("Byte", Integer(name="level", low=-1, high=9), "-1.0 does not fit"),
        ("Float", Integer(name="level", low=0, high=123_456_789), "32-bit float"),
        ("Int32", Real(name="level", low=0, high=1), "would round the case"),
        ("Int32", Category(name="level", values=("1.5", "2.5")), "codes: is missing"),
        ("DateTime", Integer(name="level", low=0, high=9), "holds DateTime"),
    ],
)
def test_a_node_that_cannot_carry_the_feature_is_refused(plc, kind, feature, cause):
    assert cause in refusal(plc.mapping(plc.node(kind)), features=[feature])


def test_a_handshake_that_proves_nothing_is_refused(plc):
    number = plc.node("UInt16")
    assert "is used twice" in refusal(plc.mapping(request=number, echo=number))
    assert "is a Boolean" in refusal(plc.mapping(request=plc.node("Boolean")))


def test_a_wrong_node_is_named(plc):
    mapping = plc.mapping()
    unknown = fault(mapping | {"echo": {"node": "ns=1;s=Eco"}})
    assert unknown.startswith("ns=1;s=Eco: ")
    assert "BadNodeIdUnknown" in unknown
    assert "'Echo' is no NodeId" in refusal(mapping | {"echo": {"node": "Echo"}})


@pytest.mark.parametrize(
    ("habit", "status"),
    [
        ("write_status", "GoodClamped"),
        ("output_status", "GoodLocalOverride"),
        ("output_status", "UncertainLastUsableValue"),
    ],
)
def test_a_clamped_forced_or_old_value_is_a_fault(plc, habit, status):
    setattr(plc, habit, getattr(ua.StatusCodes, status))
    assert fault(plc.mapping()).endswith(f"gave the status {status}")


def test_nodes_carry_booleans_flags_and_bounds(plc):
    heater, x, x_is_valid = plc.node("Boolean"), plc.node("Float"), plc.node("Boolean")
    job = {
        "features": [Boolean(name="heater"), Real(name="x", low=0, high=30, missing=0.2)],
        "decides": [BooleanOutput(name="lamp"), RealOutput(name="level", low=0, high=0.1)],
        "case": {"heater": True, "x": 0.1},
    }

    def mapping(level):
        inputs = {"heater": heater, "x": x | {"valid": x_is_valid}}
        outputs = {"lamp": plc.node("Boolean", True), "level": level}
        fields = {"url": plc.url, "settle": 0.01, "inputs": inputs, "outputs": outputs}
        return {"protocol": "opcua"} | fields

    def held():
        return [plc.server.get_node(point["node"]).read_value() for point in (heater, x_is_valid)]

    level = plc.node("Float", 0.1)
    assert ask(mapping(level), **job) == OutputValues({"lamp": True, "level": 0.1})
    assert held() == [True, True]
    flagged = mapping(level | {"valid": plc.node("Boolean", False)})
    assert fault(flagged, **job | {"case": {"heater": False, "x": None}}).startswith("level: ")
    assert held() == [False, False]
    narrow = mapping(plc.node("SByte") | {"scale": 1e4})
    assert "outputs.level: 0.1 does not fit" in refusal(narrow, **job)
