"""Logs on standard error, as text or as one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from app.settings import Settings

STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}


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


def configure(settings: Settings) -> None:
    handler, text = logging.StreamHandler(), "%(asctime)s %(levelname)s %(name)s: %(message)s"
    handler.setFormatter(
        JsonFormatter() if settings.log_format == "json" else logging.Formatter(text)
    )
    logging.basicConfig(handlers=[handler])
    for name in ("app", "workers"):
        logging.getLogger(name).setLevel(settings.log_level.upper())
