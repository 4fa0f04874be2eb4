"""Structured logs, one event a line, holding names, ids and numbers, and never record text or keys."""

import json
import logging
import traceback
from datetime import UTC, datetime
from pathlib import Path

import psycopg

_logger = logging.getLogger("memseek.worker")
# These speak only of connections, and of starting and stopping.
_CONTENT_FREE_LOGGERS = ("psycopg.pool", "uvicorn.error")


def log(level: int, event: str, **fields: object) -> None:
    _logger.log(level, event, extra={"fields": fields})


def log_start(message: str) -> None:
    """A line that a command would print before it starts."""
    log(logging.WARNING if message.startswith("warning:") else logging.INFO, "starting", message=message)


def describe(error: BaseException) -> str:
    """An exception's class and origin. Its message is left out, as it may quote a record or a key."""
    if isinstance(error, psycopg.Error) and error.sqlstate:
        return " ".join(filter(None, ["SQLSTATE", error.sqlstate, error.diag.constraint_name]))
    frames = traceback.extract_tb(error.__traceback__)
    origin = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + origin


def log_notice(notice: psycopg.errors.Diagnostic) -> None:
    if notice.severity_nonlocalized == "WARNING":
        log(logging.WARNING, "database_warning", message=notice.message_primary)


def _without_content(record: logging.LogRecord) -> str:
    """The message, but for the arguments in which another library may have put a request or a reply."""
    message = str(record.msg)
    if record.name in _CONTENT_FREE_LOGGERS:
        message = record.getMessage()
    elif record.args and isinstance(record.args, tuple):
        message %= tuple(map(_harmless, record.args))
    # Later lines are where asyncio and uvicorn put an exception's message.
    return message.strip().partition("\n")[0]


def _harmless(argument: object) -> object:
    if isinstance(argument, int | float):
        return argument
    return describe(argument) if isinstance(argument, BaseException) else f"<{type(argument).__name__}>"


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields = dict(getattr(record, "fields", {}))
    if record.exc_info and record.exc_info[1]:
        fields["error"] = describe(record.exc_info[1])
    return fields


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": _without_content(record),
        }
        return json.dumps(line | _fields(record), default=str)


class TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        fields = "".join(
            f" {name}={json.dumps(value, default=str)}"
            for name, value in _fields(record).items()
            if value not in (None, "")
        )
        return f"{self.formatTime(record, '%X')} {level}{_without_content(record)}{fields}"


def start_logging(level: str) -> None:
    """Send Memseek's logs from `level` up, and other libraries' warnings, to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(TerminalFormatter() if handler.stream.isatty() else JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("memseek").setLevel(level.upper())
