import pytest

from cgan.donors import credentials
from tests.donors.asking import PASSWORDS
from tests.donors.certificates import Certificates
from tests.donors.endpoints import serving


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def endpoint():
    with serving() as endpoint:
        yield endpoint


@pytest.fixture
def far_away(monkeypatch):
    """The servers on loopback count as other machines."""
    monkeypatch.setattr(credentials, "is_this_machine", lambda host: False)


@pytest.fixture
def passwords(monkeypatch, caplog, capfd):
    """Sets RIGHT and WRONG, and fails the test if the runner's side has shown either."""
    for name, secret in PASSWORDS.items():
        monkeypatch.setenv(name, secret)
    yield PASSWORDS
    shown = [record.getMessage() for record in caplog.get_records("call")]
    shown += capfd.readouterr()
    assert [text for text in shown if any(secret in text for secret in PASSWORDS.values())] == []
