"""HTTP endpoints: tokens, TLS, and the tensors that a KServe model declares."""

import ssl
from base64 import b64decode

import pytest

from cgan import Category, Integer
from cgan.donors.credentials import is_this_machine
from cgan.donors.protocols import MAPPING
from tests.donors.asking import FULL, LEVEL, ask, connect, fault, refusal
from tests.donors.endpoints import serving

HIGH = {"outputs": [{"name": "label", "datatype": "BYTES", "data": ["high"]}]}
TOKEN = "eyJ" + "0123456789" * 40


def declaring(*inputs):
    return {"inputs": [dict(zip(("name", "datatype", "shape"), x, strict=True)) for x in inputs]}


def test_a_kserve_model_gets_the_tensor_that_it_declares(endpoint):
    def sent(**fields):
        assert ask(endpoint.replying(HIGH, format="kserve", **fields)) == "high"
        [tensor] = endpoint.posted["inputs"]
        return tuple(tensor.values())

    assert sent() == ("cases", [1, 1], "FP64", [80.5])
    endpoint.metadata = {"inputs": []}
    assert sent(input="x") == ("x", [1, 1], "FP64", [80.5])
    endpoint.metadata = declaring(("input__0", "FP32", [-1, 1, 1]))
    assert sent() == ("input__0", [1, 1, 1], "FP32", [80.5])
    assert sent(datatype="FP64")[2] == "FP64"
    endpoint.metadata = declaring(("input__0", "FP32", [-1, 4]))
    assert "takes 4 features, not 1" in refusal(endpoint.replying(HIGH, format="kserve"))


def test_a_kserve_model_with_an_input_for_each_feature(endpoint):
    endpoint.metadata = declaring(
        ("fluid", "BYTES", [-1, 1]), ("n", "INT32", [-1]), ("level", "FP32", [1])
    )
    features = [
        LEVEL,
        Integer(name="pumps", low=0, high=3),
        Category(name="fluid", values=("w", "o")),
    ]
    case = FULL | {"pumps": 2, "fluid": "o"}
    fields = endpoint.replying(HIGH, format="kserve", inputs={"pumps": {"tensor": "n"}})
    assert ask(fields, case, features=features) == "high"
    assert [tensor["data"] for tensor in endpoint.posted["inputs"]] == [["o"], [2], [80.5]]


def test_a_dry_run_shows_the_declared_tensor_and_posts_nothing(endpoint):
    endpoint.metadata = declaring(("input__0", "FP32", [-1, 1]))
    mapping = MAPPING.validate_python(endpoint.replying(HIGH, format="kserve"))
    with connect(mapping):
        [line] = mapping.describe_writes(FULL)
    assert '"name": "input__0"' in line
    assert endpoint.posted is None


def test_a_flat_list_of_scores_is_not_taken_for_several_predictions(endpoint):
    codes = {"label": {"codes": {"low": 0, "high": 1}}}
    one_hot = endpoint.replying({"predictions": [0, 1]}, format="mlflow", outputs=codes)
    assert fault(one_hot) == "the endpoint gave 2 predictions for one case"
    assert ask(endpoint.replying([0, 1], outputs=codes)) == {"low": 0, "high": 1}


def test_a_place_is_refused_where_features_go_by_name(endpoint):
    mapping = endpoint.replying("high", format="mlflow", inputs={"level": {"column": 0}})
    assert refusal(mapping).startswith("inputs.level: goes by its feature's name")


def test_a_secret_goes_in_clear_only_on_request(endpoint, passwords, far_away):
    for login in ({"token_env": "WRONG"}, {"user": "olga", "password_env": "RIGHT"}):
        mapping = endpoint.replying("high", **login)
        assert refusal(mapping).startswith("url: must start with https://")
        secure = {"url": mapping["url"].replace("http", "https"), "reset_url": mapping["url"]}
        assert refusal(mapping | secure).startswith("reset_url: must start with https://")
    assert endpoint.posted is None
    assert ask(mapping | {"insecure_login": True}) == "high"
    sent = b64decode(endpoint.authorization.removeprefix("Basic ")).decode()
    assert sent == f"olga:{passwords['RIGHT']}"


def test_only_loopback_counts_as_this_machine():
    assert all(map(is_this_machine, ["localhost", "127.0.0.1", "::1"]))
    assert not any(
        map(is_this_machine, ["192.0.2.1", "localhost.invalid", "127.0.0.1.invalid", ""])
    )


@pytest.mark.parametrize("status", [200, 401])
def test_a_token_that_the_endpoint_repeats_is_in_no_note(endpoint, monkeypatch, status):
    monkeypatch.setenv("MODEL_TOKEN", TOKEN + "\r\n")  # As read from a file.
    endpoint.status = status
    note = fault(endpoint.replying({"detail": f"bad token {TOKEN}"}, token_env="MODEL_TOKEN"))
    assert endpoint.authorization == f"Bearer {TOKEN}"
    assert "bad token ***" in note
    assert "0123" not in note


def test_https_with_a_private_authority_and_a_client_certificate(certificates, passwords, far_away):
    authority, _ = certificates.authority()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority)
    context.load_cert_chain(*certificates.signed("server"))
    context.verify_mode = ssl.CERT_REQUIRED
    certificate, key = certificates.signed("client")
    own = {"certificate": certificate, "key": key}
    with serving(context) as endpoint:
        mapping = endpoint.replying("high", token_env="WRONG")
        assert "CERTIFICATE_VERIFY_FAILED" in fault(mapping | {"tls": own})
        assert endpoint.authorization is None
        assert ask(mapping | {"tls": own | {"ca": authority}}) == "high"
