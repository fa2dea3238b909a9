"""The log as an operator's collector gets it."""

import io
import json
import logging
from contextlib import contextmanager, redirect_stderr

import structlog

from config.logs import set_up_logging


class Log(io.StringIO):
    def events(self, name=None):
        """Fails on a line that is not one JSON object."""
        return [each for each in map(json.loads, self.getvalue().splitlines()) if name in (None, each["event"])]


@contextmanager
def captured_logs():
    root, before, log = logging.getLogger(), structlog.get_config(), Log()
    handlers, level = root.handlers[:], root.level
    set_up_logging("json", "info")
    # pytest replaces standard error between a test's phases, so it is redirected anew for each line.
    [handler] = [each for each in root.handlers if each not in handlers]
    emit = handler.emit

    def redirected(record):
        with redirect_stderr(log):
            emit(record)

    handler.emit = redirected
    try:
        yield log
    finally:
        root.handlers[:] = handlers
        root.setLevel(level)
        logging.captureWarnings(False)
        structlog.configure(**before)
