"""After months, the bot neither remembers every post nor looks into every channel."""

import time
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from bot.mattermost import listener
from bot.service import pruning
from ledger.core.values import UserText
from ledger.mail import cursors, inbox
from ledger.mail.card_posts import card_posts
from ledger.mail.pruning import prune
from ledger.mail.threads import request_threads
from tests.bot.mattermost.reliability.outages import BOOK, bot_stopped, sockets_down
from tests.support.basics import eventually
from tests.support.ledgers import open_story

pytestmark = pytest.mark.sandbox_only


@pytest.mark.parametrize("gap", [bot_stopped, lambda lab: sockets_down(lab, resumable=False)])
async def test_a_gap_fetches_only_the_channels_with_news(lab, monkeypatch, gap):
    monkeypatch.setattr(listener, "OVERLAP_MS", 0)
    monkeypatch.setattr(listener, "_NOTE_EVERY_MS", 0)
    quiet, busy = [await each.direct(lab.labops) for each in (lab.ana, lab.sam)]
    await lab.tell(lab.ana, lab.labops, "mine")
    await lab.tell(lab.sam, lab.labops, "mine")
    await lab.tell(lab.sam, lab.labops, "mine")
    async with gap(lab):
        post = await lab.sam.post(busy, BOOK)
        lab.faults.requests.clear()
    await lab.settled(post)

    fetched = {each.path.split("/")[-2] for each in lab.faults.requests if each.path.endswith("/posts")}
    assert (busy in fetched, quiet in fetched) == (True, False)
    assert (await lab.only_reply_to(post)).outcome == "pending"


async def test_old_posts_are_forgotten_and_never_answered_again(lab, monkeypatch):
    old = await lab.ana.post(await lab.ana.direct(lab.labops), BOOK)
    await lab.only_reply_to(old)
    await lab.tell_desk("A1 1")
    await lab.tell_desk("grant INS-02 until 2027-12-31")  # Its card stays open.
    await lab.stop()

    later, real = timedelta(days=100), time.time
    monkeypatch.setattr(time, "time", lambda: real() + later.total_seconds())
    monkeypatch.setattr(time, "time_ns", lambda: int(time.time() * 1e9))
    for module in ("bot.service.clock", "bot.service.timers"):
        monkeypatch.setattr(f"{module}.time", time.time)
    lab.clock.now = datetime.fromtimestamp(time.time(), UTC)
    new = await lab.sam.post(await lab.sam.direct(lab.labops), "mine")
    monkeypatch.setattr(pruning, "_FIRST_AFTER_SECONDS", 0)
    monkeypatch.setattr(pruning, "_EVERY_SECONDS", 0.1)
    await lab.start()

    def left(column):
        return lab.read(lambda tx: tx.db.scalars(sa.select(column)))

    await lab.only_reply_to(new)
    await eventually(lambda: (left(inbox.inbox.c.post), left(card_posts.c.handle)) == ([new.id], ["A2"]), "the pruning")
    assert left(request_threads.c.request) == []

    await lab.ana.edit(old, BOOK + " again")
    await lab.restart()
    await lab.tell(lab.ana, lab.labops, "mine")
    assert [each.reply_to for each in await lab.said_in(old.channel)].count(old.id) == 1
    assert len(lab.events("proposed")) == 1
    assert (await lab.tell_desk("A1 1")).code == "card_closed"
    assert (await lab.tell_desk("A2 1")).outcome == "booked"


def test_a_post_is_remembered_for_as_long_as_a_late_answer_to_it_is_read():
    with open_story("sqlite://") as story:
        began = story.clock()

        def write_on(day):
            story.clock.now = began + timedelta(days=day)
            at = round(story.clock().timestamp() * 1000)
            post = inbox.Incoming(f"day-{day}", "id-sam", "lab", None, "", UserText("mine"), at, cursor=at)
            story.write(lambda tx: (inbox.store(tx, post), inbox.mark_handled(tx, post, "info", None, counted=True)))

        def is_remembered_on(day):
            story.clock.now = began + timedelta(days=day)
            story.write(prune)
            return story.read(lambda tx: inbox.fate(tx, "day-1")) is not None

        story.write(lambda tx: cursors.begin_at(tx, round(began.timestamp() * 1000)))
        write_on(1)
        write_on(62)
        assert is_remembered_on(94)
        write_on(95)
        assert not is_remembered_on(95)
