import os

import pytest

from app.settings import Settings
from app.store import schema
from app.store.database import Database
from tests.service.inline import Service
from tests.service.live import LiveService


@pytest.fixture
def database(own_home):
    database = Database(Settings())
    schema.migrate(database)
    yield database
    database.close()


@pytest.fixture
def service(database):
    with Service(database) as service:
        yield service


@pytest.fixture
def live(database):
    service = LiveService()
    yield service
    service.stop()


def missing(program):
    """A developer's machine may lack a program; CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
