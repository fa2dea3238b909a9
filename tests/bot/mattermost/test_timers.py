"""Timers in the running bot: through restarts, after downtime, and beside one that fails."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest
import sqlalchemy as sa
from structlog.testing import capture_logs

from bot.chat.sending.mail import announce
from bot.service import timers
from bot.service.service import Service
from ledger.core.values import UserText
from ledger.mail import inbox
from ledger.mail.inbox import Incoming
from tests.support.basics import eventually
from tests.support.ledgers import DATABASES, empty_database, open_story


async def book(lab, who, text):
    reply, card = await lab.request(who, text)
    assert (await lab.tell_desk(f"{card.card} 1")).outcome == "booked"
    return reply


async def unasked(lab, who):
    await lab.settled()
    return [post for post in await lab.said_in(await who.direct(lab.labops)) if not post.reply_to]


def shortly_before(lab, booking):
    lab.clock.now = booking.slot.start - timedelta(minutes=30)


async def test_a_reminder_fires_once_and_heeds_what_was_written_while_the_bot_was_down(lab):
    await book(lab, lab.sam, "book INS-01 2026-11-09 14:00-15:00")
    dropped = await book(lab, lab.ana, "book INS-02 2026-11-09 14:00-15:00")
    await lab.stop()
    cancel = await lab.ana.post(lab.channel, f"@{lab.labops.name} cancel {dropped.request}")
    shortly_before(lab, lab.bookings()[0])

    await lab.start()
    await eventually(lambda: lab.events("reminded"))
    await lab.settled(cancel)
    await lab.restart()
    # A later timer shows that the restarted bot has looked.
    await lab.request(lab.ana, "book INS-02 2026-11-09 13:30-13:45")
    lab.clock.advance(minutes=15)
    await eventually(lambda: lab.events("lapsed"))

    assert [(post.outcome, post.request) for post in await unasked(lab, lab.sam)] == [("info", "R1")]
    assert await unasked(lab, lab.ana) == []


async def test_from_a_refusal_in_the_channel_to_an_offer_that_yes_takes(lab):
    held = await book(lab, lab.ana, "book INS-01 2026-11-09 14:00-15:00")
    refusal = await lab.ask(lab.sam, "book INS-01 2026-11-09 14:00-15:00")
    assert (
        await lab.only_reply_to(await lab.sam.post(lab.channel, "tell me if it frees up", refusal.root))
    ).outcome == "info"

    await lab.ask(lab.ana, f"cancel {held.request}")

    [offer] = await eventually(lambda: unasked(lab, lab.sam))
    assert (offer.outcome, lab.bookings()) == ("info", [])
    taken = await lab.tell(lab.sam, lab.labops, "yes")
    assert (taken.outcome, taken.start) == ("pending", held.start)


async def test_a_post_that_waits_comes_first_and_a_failing_action_starves_no_other(tmp_path):
    with open_story(f"sqlite:///{tmp_path / 'lab.db'}") as story:
        story.pending("sam", "furnace", "Mon 09:00-10:00")
        story.pending("ana", "furnace", "Mon 10:00-11:00")
        story.by_hand("UPDATE request_revisions SET content = 'unreadable' WHERE request = 'R1'")
        post = Incoming("post", "id-ana", "channel", None, "", UserText("mine"), 1)
        story.write(lambda tx: inbox.store(tx, post))
        story.it_is("Mon 11:00")
        service = Service(story.ledger, partial(announce, None))
        running = timers.Timers(service)
        try:
            await running.fire()
            assert story.states("R2") == ["pending"]
            story.write(lambda tx: inbox.mark_handled(tx, post, "info", None, counted=False))
            await running.fire()
            assert story.states("R2") == ["lapsed"]
        finally:
            service.close()


@pytest.mark.parametrize("database", DATABASES)
async def test_a_timer_that_cannot_say_what_is_due_is_logged_once_and_stops_no_other(database, tmp_path, monkeypatch):
    def broken(tx):
        return tx.db.scalar(sa.text("SELECT 1 / 0"))  # PostgreSQL fails the statement, and SQLite gives None.

    monkeypatch.setattr(timers, "TIMERS", (replace(timers.TIMERS[0], name="broken", due=broken), *timers.TIMERS))
    with empty_database(database, tmp_path) as url, open_story(url) as story, capture_logs() as logged:
        story.pending("sam", "furnace", "Mon 09:00-10:00")
        story.pending("ana", "furnace", "Mon 10:00-11:00")
        service = Service(story.ledger, partial(announce, None))
        running = timers.Timers(service)
        try:
            for time, request in (("Mon 10:00", "R1"), ("Mon 11:00", "R2")):
                story.it_is(time)
                await running.fire()
                assert story.states(request) == ["lapsed"]
        finally:
            service.close()
    assert [line["tool"] for line in logged if line["event"] == "timer_failed"] == ["broken"]
