"""The service's settings, read from CGAN_* variables."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from app import private_files
from cgan.base import home
from cgan.base.errors import InputError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CGAN_", env_ignore_empty=True)

    home: Path = Field(default_factory=home.home)
    database_url: SecretStr | None = None
    token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    worker_lease: float = Field(default=10, gt=0)
    """Seconds after which a silent worker's job is given to another."""

    @property
    def folder(self) -> Path:
        folder = self.home.expanduser()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def owner_token(self) -> str:
        """The one that was set, or else the folder's own, made on first use."""
        if self.token:
            return self.token.get_secret_value()
        path = self.folder / home.TOKEN_FILE
        if not path.exists():
            # Linked into place whole, with mode 0600, so that racing processes agree on it.
            with tempfile.NamedTemporaryFile("w", dir=self.folder) as draft:
                draft.write(secrets.token_urlsafe(32))
                draft.flush()
                os.fsync(draft.fileno())
                with contextlib.suppress(FileExistsError):
                    path.hardlink_to(draft.name)
        private_files.restrict(path)
        if not (token := path.read_text().strip()):
            raise InputError(f"{path} is empty; delete it to get a new token")
        return token
