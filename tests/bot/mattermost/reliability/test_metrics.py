"""What an operator's monitoring sees."""

import asyncio
import re
import signal
from pathlib import Path

import pytest

from ledger.mail import inbox
from tests.bot.mattermost.reliability.outages import BOOK, into, metrics, reason, say
from tests.support.basics import eventually
from tests.support.processes import log_of, lq_run

ROOT = Path(__file__).parents[4]


async def test_handled_posts_are_counted_by_outcome_and_answers_are_timed(lab, logged):
    assert (await metrics(lab))["lq_posts_handled_total", "refused"] == 0
    await lab.request()
    await lab.ask(lab.ana, "cancel R1")
    await lab.settled(await lab.ana.post(lab.channel, "lunch?"))
    await lab.tell_desk("A1 1")
    await eventually(lambda: (len(logged("post_handled")), len(logged("post_sent"))) == (4, 5))

    figures = await metrics(lab)

    handled = {key[1]: value for key, value in figures.items() if key[0] == "lq_posts_handled_total" and value}
    assert handled == {"pending": 1, "refused": 1, "ignored": 1, "booked": 1}
    assert (figures["lq_reply_seconds_count"], figures["lq_reply_seconds_sum"] > 0) == (3, True)
    page = (ROOT / "docs/operating.md").read_text(encoding="utf-8")
    names = {re.sub("_(bucket|count|sum)$", "", key if isinstance(key, str) else key[0]) for key in figures}
    assert {name for name in names if not name.endswith("_created")} == set(re.findall(r"\| `(lq_\w+)", page))


@pytest.mark.sandbox_only
async def test_the_queues_ages_show_what_is_stuck_and_fall_back_to_zero(lab, logged):
    async def queues():
        figures = await metrics(lab)
        return [(figures["lq_queue_length", each], figures[f"lq_{each}_age_seconds"]) for each in ("inbox", "outbox")]

    lab.faults.fail("POST", "/posts$", times=None, when=into(lab.channel))
    lab.faults.fail("GET", f"/members/{lab.ana.id}", times=None)
    await say(lab, lab.sam, "mine")
    await eventually(lambda: logged("delivery_failed"))
    lab.clock.advance(seconds=30)
    stuck = await say(lab, lab.ana, BOOK)
    await eventually(lambda: lab.read(lambda tx: inbox.fate(tx, stuck.id)))
    lab.clock.advance(seconds=60)

    assert await queues() == [(1, 60), (1, 90)]
    lab.faults.clear()
    await lab.settled()
    assert await queues() == [(0, 0), (0, 0)]


@pytest.mark.sandbox_only
async def test_sigterm_ends_a_bot_that_is_still_waiting_for_mattermost(idle_lab):
    lab = idle_lab
    held = lab.faults.hold("GET", "/users/me")
    async with lq_run(lab, wait=False) as process:
        await eventually(held.reached.is_set)
        assert await reason(lab, "start") == "Starting."
        process.send_signal(signal.SIGTERM)
        assert await asyncio.wait_for(process.wait(), 45) == 0
    assert [line["event"] for line in log_of(lab)] == ["stopped"]
