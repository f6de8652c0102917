"""Logs on standard error, as text or as one JSON object a line."""

import json
import logging
import threading
import time
from datetime import UTC, datetime

from app.settings import Settings
from cgan.base.printable import one_line, printable

STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}
REPEAT_SECONDS = 10


class TextFormatter(logging.Formatter):
    """Only an entry starts at the margin, and nothing in it steers a terminal."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        return one_line(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record)).replace("\n", "\n    ")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
        } | {name: value for name, value in vars(record).items() if name not in STANDARD}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


class FewRepeats(logging.Filter):
    """In an outage each retry fails alike, and its log may lie on the very disk that is full."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[tuple[str, str]] = set()
        self._forget_at = 0.0
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        entry = record.getMessage(), repr(record.exc_info and record.exc_info[1])
        with self._lock:
            if time.monotonic() > self._forget_at:
                self._seen.clear()
                self._forget_at = time.monotonic() + REPEAT_SECONDS
            is_new = entry not in self._seen
            self._seen.add(entry)
        return is_new


def configure(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if settings.log_format == "json" else TextFormatter())
    handler.addFilter(FewRepeats())
    logging.basicConfig(handlers=[handler])
    for name in ("app", "workers"):
        logging.getLogger(name).setLevel(settings.log_level.upper())
