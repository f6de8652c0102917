"""Keeps what the service stores from the machine's other users."""

import logging
import stat
from contextlib import suppress
from pathlib import Path

OWNER_ONLY = 0o600
logger = logging.getLogger(__name__)


def create(path: Path) -> None:
    """An empty file, unless there is one. Whoever uses it reports a folder that will not take it."""
    # An existing one is never opened: closing it would drop SQLite's locks in this process.
    with suppress(OSError):
        path.touch(OWNER_ONLY, exist_ok=False)


def restrict(path: Path) -> None:
    """Takes away what the group and others may do with a file, if it exists."""
    try:
        mode = path.stat().st_mode
        if stat.S_ISREG(mode) and mode & (stat.S_IRWXG | stat.S_IRWXO):
            path.chmod(mode & stat.S_IRWXU)
    except FileNotFoundError:
        pass
    except OSError as error:  # It is another user's, or on a read-only mount.
        logger.warning("could not close %s to other users: %s", path, error.strerror)
