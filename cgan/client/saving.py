"""Saves a file so that a failure leaves the old one, and never half of the new."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cgan.base.errors import InputError


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A draft to write to, which takes the target's place if the block ends without an error."""
    if target.exists() and not target.is_file():  # Such as /dev/stdout, which must stay what it is.
        with target.open("wb") as stream:
            yield stream
        return
    target = target.resolve()
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {target.parent}")
    draft = target.with_name(f".cgan-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
