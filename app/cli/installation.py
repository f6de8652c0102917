"""Whether this installation can run the service. A plant PC has its source, but not its packages."""

from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from typing import ParamSpec

from cgan.base.errors import InputError

SERVICE_PACKAGES = ("alembic", "fastapi", "huey", "sqlalchemy", "uvicorn")
ADD_SERVICE = "install the service with `pip install .` in the checkout"

P = ParamSpec("P")


def has_service() -> bool:
    return all(map(find_spec, SERVICE_PACKAGES))


def needing_service(command: Callable[P, None]) -> Callable[P, None]:
    """The same command, but refused before it does anything where there is no service."""

    @wraps(command)
    def checked(*arguments: P.args, **options: P.kwargs) -> None:
        if not has_service():
            raise InputError(f"this installation has only the client and the donors; {ADD_SERVICE}")
        command(*arguments, **options)

    return checked
