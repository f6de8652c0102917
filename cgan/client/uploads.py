"""A file as a multipart form, with the options that say how to read it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from cgan.base.errors import ServiceError
from cgan.base.printable import printable
from cgan.client.base import FILE_TIMEOUT
from cgan.client.encoding import without_none
from cgan.tables.limits import MAX_TEXT_MB, MEGABYTE


@contextmanager
def upload(
    path: str | Path, options: Mapping[str, Any] | None = None, most_mb: float = MAX_TEXT_MB
) -> Iterator[dict[str, Any]]:
    """The keyword arguments of a request that streams the file within the block.

    Args:
        options: Further form fields, such as those of `FileOptions`. The service checks them.
        most_mb: The service's limit. It would refuse a larger file only after all of it was sent.
    """
    path = Path(path)
    if path.stat().st_size > most_mb * MEGABYTE:
        raise ServiceError(
            f"{path} is larger than {most_mb} MB", HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        )
    fields = {
        name: json.dumps(dict(value)) if isinstance(value, Mapping) else value
        for name, value in without_none(**options or {}).items()
    }
    with path.open("rb") as file:
        content = file if path.is_file() else file.read()  # A pipe does not tell its length.
        part = (printable(path.name), content)
        yield {"files": {"file": part}, "data": fields, "timeout": FILE_TIMEOUT}
