"""The folder where a service keeps its data, and leaves its address and token for local clients."""

import os
from pathlib import Path

from platformdirs import user_data_path

TOKEN_FILE = "token"
ADDRESS_FILE = "address"


def home() -> Path:
    """CGAN_HOME, or else the platform's folder for a user's data."""
    if folder := os.environ.get("CGAN_HOME"):
        return Path(folder).expanduser()
    return user_data_path("cgan", appauthor=False)


def read(name: str) -> str | None:
    """The text of a file in that folder; None if there is no such file."""
    path = home() / name
    return path.read_text().strip() if path.is_file() else None
