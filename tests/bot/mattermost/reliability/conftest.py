import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
import structlog

from adapters.sandbox import wire
from bot.service import clock as wrong_time


@pytest.fixture
def logged():
    """`logged("event")` gives the bot's log lines of that name so far."""
    with structlog.testing.capture_logs([structlog.contextvars.merge_contextvars]) as lines:
        yield lambda *events: [line for line in lines if not events or line["event"] in events]


@pytest.fixture
def pass_time(idle_lab, monkeypatch):
    """Moves every clock together. The bot learns the server's time when it next connects."""
    ahead = SimpleNamespace(ns=0)
    monkeypatch.setattr(wire, "time", SimpleNamespace(time_ns=lambda: time.time_ns() + ahead.ns))

    monkeypatch.setattr(wrong_time, "time", lambda: time.time() + ahead.ns / 10**9)

    def advance(**span):
        ahead.ns += int(timedelta(**span).total_seconds()) * 10**9
        idle_lab.clock.advance(**span)

    return advance
