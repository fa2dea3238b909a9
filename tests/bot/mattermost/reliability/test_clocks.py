"""While the clock is wrong, nothing is done that depends on it."""

import asyncio
import time
from datetime import timedelta

import pytest

from bot.service import clock as wrong_time
from ledger.mail import inbox
from tests.bot.mattermost.reliability.outages import BOOK, reason, say
from tests.support.basics import eventually
from tests.support.processes import LQ, lq

SHIFTED = "import time; real = time.time; time.time = lambda: real() - 2 * 86400"


@pytest.fixture
def set_clock(idle_lab, monkeypatch):
    """The computer's clock, and with it the lab's. The server's stays."""
    right = idle_lab.clock.now

    def shift(**span):
        monkeypatch.setattr(wrong_time, "time", lambda: time.time() + timedelta(**span).total_seconds())
        idle_lab.clock.now = right + timedelta(**span)

    return shift


async def test_a_jump_ahead_lapses_nothing_and_what_was_written_meanwhile_is_read_by_the_right_day(
    lab, set_clock, logged
):
    pending, _ = await lab.request()
    events = lab.events()

    set_clock(days=30)
    asked = await say(lab, lab.ana, "HPLC tomorrow 9-10am")
    assert "30 days ahead" in await reason(lab, "clock")
    await asyncio.sleep(2.5)  # Two glances of the timers, which must find nothing to do.
    assert (lab.events(), lab.read(lambda tx: inbox.fate(tx, asked.id)).outcome) == (events, None)

    set_clock(minutes=4)
    assert (await lab.only_reply_to(asked)).start == "2026-11-07T14:00:00Z"
    await lab.ready()
    assert (await lab.tell_desk("A1 1")).request == pending.request
    assert [line["event"] for line in logged("clock_wrong", "clock_right")] == ["clock_wrong", "clock_right"]


async def test_a_clock_that_is_behind_at_the_start_books_no_yesterday(lab, set_clock):
    await lab.stop()
    set_clock(days=-2)
    asked = await say(lab, lab.sam, "book INS-01 2026-11-05 14:00-15:00")
    await lab.start(wait=False)
    await eventually(lambda: _says(lab, "2 days behind"))

    set_clock()
    assert (await lab.only_reply_to(asked)).code == "in_the_past"


async def _says(lab, words):
    return words in await reason(lab, "clock")


@pytest.mark.sandbox_only
async def test_with_no_server_a_clock_before_the_last_event_is_wrong(lab):
    await lab.request()
    await lab.stop()
    lab.clock.advance(days=-2)
    lab.options["mattermost_url"] = "http://127.0.0.1:1"
    await lab.start(wait=False)
    assert "before the ledger's last event" in await reason(lab, "clock")


@pytest.mark.sandbox_only
async def test_a_server_that_has_gone_back_with_the_computer_vouches_for_nothing(lab, pass_time):
    await lab.request()
    await lab.stop()
    pass_time(days=-2)
    await lab.start(wait=False)
    await eventually(lambda: lab.faults.requests[-1].path.endswith("/websocket"), "it to ask the server's time")

    async def blames_the_last_event():  # Until the socket answers, it goes by the `Date` header, which has not moved.
        return "before the ledger's last event" in await reason(lab, "clock")

    assert await eventually(blames_the_last_event, "/readyz to name the ledger's last event")


async def test_an_event_from_a_clock_that_was_ahead_does_not_keep_a_right_one_out(lab):
    lab.clock.advance(days=30)
    await lab.ask(lab.sam, "reminders off")
    lab.clock.advance(days=-30)
    await lab.restart()
    assert (await lab.ask(lab.sam, BOOK)).outcome == "pending"


async def test_the_doctor_says_why(idle_lab):
    done = await lq("doctor", program=(*LQ[:2], f"{SHIFTED}; {LQ[2]}"), **idle_lab.environment())
    [line] = [each for each in done.out.splitlines() if each.startswith("FAIL")]
    assert ("clock" in line, "2 days behind" in line) == (True, True)


async def test_an_import_is_refused_while_the_clock_stands_before_the_last_event(lab, tmp_path):
    lab.clock.advance(days=36500)
    await lab.ask(lab.sam, "reminders off")
    (tmp_path / "list.csv").write_text(f"username,instrument\n{lab.sam.name},INS-03\n")
    assert "clock" in (await lq("import", "trainings", tmp_path / "list.csv", **lab.environment())).complaint()
