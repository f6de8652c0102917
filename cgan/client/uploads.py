"""A file as a multipart form, with the options that say how to read it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cgan.base.printable import printable
from cgan.client.base import FILE_TIMEOUT
from cgan.client.encoding import without_none


@contextmanager
def upload(path: str | Path, options: Mapping[str, Any] | None = None) -> Iterator[dict[str, Any]]:
    """The keyword arguments of a request that streams the file within the block.

    Args:
        options: Further form fields, such as those of `FileOptions`. The service checks them.
    """
    path = Path(path)
    fields = {
        name: json.dumps(dict(value)) if isinstance(value, Mapping) else value
        for name, value in without_none(**options or {}).items()
    }
    with path.open("rb") as file:
        content = file if path.is_file() else file.read()  # A pipe does not tell its length.
        part = (printable(path.name), content)
        yield {"files": {"file": part}, "data": fields, "timeout": FILE_TIMEOUT}
