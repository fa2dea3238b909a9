import asyncio
import json
import logging
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import structlog
from structlog.testing import capture_logs
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

from config.logs import set_up_logging
from ledger.core.values import UserText

log = structlog.get_logger()
TOKEN = "s3cr3t/\\'x"
WORDS = "what a person wrote"
both_formats = pytest.mark.parametrize("log_format", ["json", "console"])


@pytest.fixture(autouse=True)
def restored_logging():
    root, before = logging.getLogger(), structlog.get_config()
    handlers, level = root.handlers[:], root.level
    yield
    root.handlers[:] = handlers
    root.setLevel(level)
    logging.captureWarnings(False)
    structlog.configure(**before)


@pytest.fixture
def lines(capsys):
    def lines():
        printed = capsys.readouterr()
        assert printed.out == ""
        return printed.err.splitlines()

    return lines


def fail():
    try:
        raise KeyError(WORDS)
    except KeyError as error:
        raise ExceptionGroup(WORDS, [ValueError(WORDS)]) from error


def test_json_line_has_time_level_event_and_context(lines):
    set_up_logging("console", "debug")
    set_up_logging("auto", "info")
    with structlog.contextvars.bound_contextvars(post_id="p1"):
        log.debug("hidden")
        log.info("handled", duration_ms=1.5, ratio=float("nan"), text=UserText("hi"))
        logging.getLogger("uvicorn.error").warning("slow %s", "client")
    ours, theirs = map(json.loads, lines())
    assert datetime.fromisoformat(ours.pop("timestamp")).utcoffset() == timedelta(0)
    assert ours == {
        "level": "info",
        "event": "handled",
        "post_id": "p1",
        "duration_ms": 1.5,
        "ratio": "nan",
        "text": "<2 characters of a person's text>",
    }
    assert (theirs["level"], theirs["event"], theirs["post_id"]) == ("warning", "slow client", "p1")


def test_auto_is_console_on_a_terminal(lines, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    set_up_logging("auto", "info")
    log.info("ready")
    (line,) = lines()
    assert "ready" in line
    assert not line.startswith("{")


@both_formats
def test_secrets_are_scrubbed_wherever_they_stand(lines, log_format):
    set_up_logging(log_format, "debug", iter(["", TOKEN]))
    log.info(f"a {TOKEN}", deep={TOKEN: [TOKEN]}, raw=TOKEN.encode(), exc_info=ValueError(TOKEN))
    logging.getLogger("httpx2").error("refused %r", TOKEN)
    ours, theirs = lines()
    assert (ours.count("[secret]"), theirs.count("[secret]")) == (5, 1)
    assert "s3cr3t" not in ours + theirs


@both_formats
@pytest.mark.parametrize("character", ["\n", "\r", "\x1b", "\x7f", "\x85", "\u2028", "\u202e", "\ud800"], ids=ascii)
def test_value_cannot_fake_a_line(lines, log_format, character):
    set_up_logging(log_format, "debug")
    forged = f"a{character}forged"
    log.info(forged, value=forged, stack=forged, items=[forged], exc_info=ValueError(forged), **{forged: 1})
    (line,) = lines()
    assert line.isprintable()
    assert line.count("forged") == 6


@both_formats
@pytest.mark.parametrize("level", ["info", "debug"])
def test_exception_keeps_its_message_only_at_debug(lines, log_format, level):
    set_up_logging(log_format, level)
    try:
        fail()
    except ExceptionGroup as error:
        log.exception("failed")
        log.warning("failed", error=error)
        logging.getLogger("uvicorn.error").exception("failed")
    printed = lines()
    assert len(printed) == 3
    for line in printed:
        assert all(part in line for part in ("ExceptionGroup", "KeyError", "ValueError", "test_logs.py:", " fail"))
        assert (WORDS in line) == (level == "debug")


async def test_asyncio_does_not_quote_a_failed_callback_or_task(lines):
    set_up_logging("json", "info")
    loop = asyncio.get_running_loop()
    loop.call_soon(int, WORDS)
    await asyncio.sleep(0)
    loop.create_future().set_exception(ValueError(WORDS))
    printed = lines()
    assert [json.loads(line)["exception"]["type"] for line in printed] == ["ValueError", "ValueError"]
    assert WORDS not in "".join(printed)


async def test_websockets_never_prints_its_authorization_header(lines):
    set_up_logging("json", "debug")
    library = logging.getLogger("websockets")
    library.setLevel(logging.DEBUG)
    async with serve(lambda socket: socket.send("hello"), "127.0.0.1", 0) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with connect(url, additional_headers={"Authorization": "Bearer unlisted"}, proxy=None) as socket:
            assert await socket.recv() == "hello"
    library.setLevel(logging.WARNING)
    assert lines() == []


def test_warnings_and_broken_records_are_json_too(lines, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])  # The handler of pytest raises on a broken record.
    set_up_logging("json", "info")
    warnings.warn("old way", stacklevel=1)
    logging.getLogger("alembic").error("%d", WORDS)
    warned, broken = map(json.loads, lines())
    assert warned["event"].endswith("UserWarning: old way")
    assert (broken["level"], broken["event"]) == ("error", "unloggable record (TypeError)")


def test_a_logger_already_used_can_be_captured(lines):
    set_up_logging("json", "info")
    log.info("first")
    with capture_logs() as captured:
        log.debug("second")
    assert ([each["event"] for each in captured], len(lines())) == (["second"], 1)


def test_lines_from_threads_are_not_mixed(monkeypatch):
    written = []

    def write_in_halves(text):
        written.append(text[:20])
        time.sleep(0.001)  # Lets another thread in, if anything would.
        written.append(text[20:])

    set_up_logging("json", "info")
    monkeypatch.setattr("sys.stderr", SimpleNamespace(write=write_in_halves, flush=lambda: None))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda number: log.info("line", number=number), range(40)))
    assert sorted(json.loads(line)["number"] for line in "".join(written).splitlines()) == list(range(40))
