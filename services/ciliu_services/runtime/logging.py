"""Structured logs: one JSON object a line on standard error, with no text from documents."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": moment, "level": record.levelname.lower(), "message": record.getMessage()}
        line |= {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):  # its message may quote a document
            frames = traceback.extract_tb(error.__traceback__)
            line |= {
                "error": type(error).__name__,
                "at": " > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames),
            }
        return json.dumps(line, default=str)


def log_as_json(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("ciliu", "ciliu_services"):
        logging.getLogger(name).setLevel(level)
