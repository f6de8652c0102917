"""The folder where a service keeps its data, and leaves its address and token for local clients."""

import os
from pathlib import Path

from platformdirs import user_data_path

TOKEN_FILE = "token"
ADDRESS_FILE = "address"


def home() -> Path:
    named = os.environ.get("CGAN_HOME")
    return Path(named).expanduser() if named else user_data_path("cgan", appauthor=False)


def read(name: str) -> str | None:
    path = home() / name
    return path.read_text().strip() if path.is_file() else None
