"""A file system of a few megabytes, in memory, that can really be filled."""

import errno
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

MEGABYTE = 2**20
BLOCK = 4096


class NoMountError(Exception):
    pass


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder
        self._ballast = folder / "ballast"
        self._ballast.touch()

    def fill(self):
        """To the last block."""
        size = 64 * MEGABYTE
        with self._ballast.open("ab") as file:
            while size >= BLOCK:
                try:
                    os.posix_fallocate(file.fileno(), self._ballast.stat().st_size, size)
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                    size //= 2

    def free(self, size=None):
        """So many bytes of what `fill` took, or all."""
        left = 0 if size is None else max(0, self._ballast.stat().st_size - size)
        os.truncate(self._ballast, left)


@contextmanager
def mounted(megabytes):
    with TemporaryDirectory(prefix="cgan-disk-") as folder:
        command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
        if subprocess.run(command, capture_output=True).returncode:
            raise NoMountError("this needs the right to mount a tmpfs")
        try:
            yield SmallDisk(Path(folder))
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
