"""One line per event on standard error, from us and from our libraries, with no secret in it."""

import logging
import math
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from config.errors import one_line

__all__ = ["set_up_logging"]

_LIBRARIES = ("alembic", "asyncio", "httpcore2", "httpx2", "uvicorn", "uvicorn.access", "uvicorn.error", "websockets")
_MAX_DEPTH = 8


def set_up_logging(log_format: str, log_level: str, secrets: Iterable[str] = ()) -> None:
    """Send structlog, `logging` and warnings to standard error. A later call replaces an earlier one.

    Libraries are heard from WARNING up, whatever the level. Exceptions keep their messages only at `debug`.
    """
    level = logging.getLevelNamesMapping()[log_level.upper()]
    terminal = sys.stderr is not None and sys.stderr.isatty()
    console = log_format == "console" or (log_format == "auto" and terminal)
    render: list[Processor] = (
        [_on_one_line, structlog.dev.ConsoleRenderer(colors=terminal and sys.platform != "win32")]
        if console
        else [structlog.processors.JSONRenderer()]
    )
    debug = level <= logging.DEBUG
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[structlog.stdlib.add_logger_name, *([] if debug else [_headline_only])],
        processors=[
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            _Scrubber(secrets, with_messages=debug),
            *render,
        ],
    )
    handler, root, ours = _StandardError(level), logging.getLogger(), logging.getLogger("labquorum")
    handler.setFormatter(formatter)
    # A library may lower its own logger's level later, and `websockets` then prints its headers.
    handler.addFilter(lambda record: record.name == ours.name or record.levelno >= logging.WARNING)
    root.handlers = [*(each for each in root.handlers if not isinstance(each, _StandardError)), handler]
    root.setLevel(logging.WARNING)
    ours.handlers, ours.propagate = [handler], False  # Any other handler would get our events unscrubbed.
    ours.setLevel(level)
    for library in map(logging.getLogger, _LIBRARIES):
        library.handlers.clear()
        library.propagate = True
        library.setLevel(logging.WARNING)
    # Switched off first, or it would not notice that someone has put `warnings.showwarning` back.
    logging.captureWarnings(False)
    logging.captureWarnings(True)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG),
        logger_factory=lambda *_: ours,
        cache_logger_on_first_use=False,
    )


class _StandardError(logging.Handler):
    """Writes to whatever `sys.stderr` is at the time, since progress bars and test runners replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = self.format(record)
        except Exception as error:  # `logging` would print the record's arguments as they are.
            said = f"unloggable record ({type(error).__name__})"
            line = self.format(logging.makeLogRecord({"name": record.name, "levelname": record.levelname, "msg": said}))
        # A full disk or a closed pipe must not fail the work that was being logged.
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.write(line + "\n")
            sys.stderr.flush()


def _headline_only(logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
    """Libraries put the values concerned below a message's first line; asyncio also in a callback's brackets."""
    headline = str(event["event"]).strip().partition("\n")[0]
    event["event"] = headline.partition("(")[0] if event["logger"] == "asyncio" else headline
    return event


class _Scrubber:
    """Reduces an event to plain JSON values, without the secrets and (unless wanted) exceptions' messages."""

    def __init__(self, secrets: Iterable[str], *, with_messages: bool) -> None:
        forms = {form for each in secrets if each for form in (each, repr(each)[1:-1], quote(each, safe=""))}
        longest_first = sorted(forms, key=len, reverse=True)
        self._secrets = re.compile("|".join(map(re.escape, longest_first))) if forms else None
        self._with_messages = with_messages

    def __call__(self, logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
        raised = event.pop("exc_info", None)
        event.pop("stack_info", None)
        if raised and not isinstance(raised, BaseException):
            raised = raised[1] if isinstance(raised, tuple) else sys.exception()
        if raised not in (None, False):
            event["exception"] = raised
        head = {"timestamp": event.pop("timestamp"), "level": event.pop("level")}
        head["event"] = self._text(str(self._plain(event.pop("event", ""), 0)))
        return head | {self._text(key): self._plain(value, 0) for key, value in event.items()}

    def _text(self, text: str) -> str:
        return self._secrets.sub("[secret]", text) if self._secrets else text

    def _plain(self, value: object, depth: int) -> Any:
        if type(value) is str:
            return self._text(value)
        if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if isinstance(value, BaseException):
            value = self._described(value)
        if not isinstance(value, Mapping | list | tuple | set | frozenset):
            return self._text(str(value))
        if depth > _MAX_DEPTH:
            return "..."
        if isinstance(value, Mapping):
            return {self._text(str(key)): self._plain(item, depth + 1) for key, item in value.items()}
        return [self._plain(item, depth + 1) for item in value]

    def _described(self, error: BaseException) -> dict[str, object]:
        described: dict[str, object] = {"type": type(error).__qualname__}
        if self._with_messages:
            described["message"] = str(error)
        described["frames"] = frames_of(error)
        cause = error.__cause__ if error.__suppress_context__ else error.__context__
        if cause is not None:
            described["cause"] = cause
        if isinstance(error, BaseExceptionGroup):
            described["exceptions"] = error.exceptions
        return described


def _on_one_line(logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
    # The console renderer gives these two keys lines of their own. It shows lists and tables by `repr`, which escapes.
    renamed = {"exception": "raised", "stack": "at"}
    return {
        one_line(renamed.get(key, key)): one_line(value) if isinstance(value, str) else value
        for key, value in event.items()
    }


def frames_of(error: BaseException) -> list[str]:
    """Where it passed. One that comes from another process may bring the frames that it had there."""
    here = (
        f"{at.f_code.co_filename}:{line} {at.f_code.co_name}" for at, line in traceback.walk_tb(error.__traceback__)
    )
    return [*here, *vars(error).get("earlier_frames", ())]
