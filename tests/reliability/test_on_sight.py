"""A live post is stored by the transaction that answers it, unless that keeps it waiting."""

import asyncio
from types import SimpleNamespace

import pytest

from adapters.mattermost.rest import Server
from bot.router import intake
from bot.runtime.health import Health
from bot.runtime.storage import Storage
from bot.write_path import Origin, Silence
from ledger.mail import cursors, inbox
from ledger.values import UserText
from tests.reliability.outages import BOOK, say
from tests.support.basics import eventually
from tests.support.ledgers import open_story

pytestmark = pytest.mark.sandbox_only


async def held_up(lab, who, text):
    """Its author is being looked up, and Mattermost does not answer."""
    hold = lab.faults.hold("GET", f"/users/{who.id}$")
    post = await say(lab, who, text)
    await hold.reached.wait()
    return post, hold


async def test_a_post_that_was_in_hand_at_a_stop_is_fetched_again(lab, monkeypatch):
    monkeypatch.setattr(intake, "ON_SIGHT_SECONDS", 600)
    post, hold = await held_up(lab, lab.sam, BOOK)
    assert lab.read(lambda tx: inbox.fate(tx, post.id)) is None
    assert lab.read(cursors.positions).get(lab.channel, 0) < post.raw["create_at"]

    await lab.stop()
    hold.release()
    await lab.start()

    assert (await lab.only_reply_to(post)).outcome == "pending"


async def test_its_answer_moves_the_cursor(lab, monkeypatch):
    monkeypatch.setattr(intake, "ON_SIGHT_SECONDS", 600)
    assert lab.channel not in lab.read(cursors.positions)
    post = await say(lab, lab.sam, "mine")
    await lab.only_reply_to(post)
    assert 0 < lab.read(cursors.positions)[lab.channel] <= post.raw["create_at"]


async def test_one_that_has_to_wait_is_stored_holds_up_nobody_else_and_keeps_its_turn(lab, logged):
    first, hold = await held_up(lab, lab.sam, BOOK)
    second = await say(lab, lab.sam, "cancel R1")
    other = await say(lab, lab.ana, "mine")
    await eventually(lambda: [line for line in logged("post_sent") if line["post_id"] == other.id], "Ana's answer")
    assert [lab.read(lambda tx, post=post: inbox.fate(tx, post.id)).outcome for post in (first, second)] == [None, None]

    hold.release()

    assert [(await lab.only_reply_to(post)).outcome for post in (first, second)] == ["pending", "cancelled"]
    await eventually(lambda: len(logged("post_handled")) == 3)
    trail = [line["event"] for line in logged("post_received", "post_handled") if line["post_id"] == first.id]
    assert trail == ["post_received", "post_handled"]


async def test_two_sockets_that_bring_one_persons_posts_at_once_keep_their_order(tmp_path):
    order = []

    async def route(post):
        order.append(post.post)
        return await storage.write(Origin(post=post), lambda tx: Silence("chatter"))

    with open_story(f"sqlite:///{tmp_path}/ledger.db") as story:
        storage = Storage(story.ledger, None, Health(), Server("http://127.0.0.1"))
        taking = intake.Intake(storage, Health(), SimpleNamespace(route=route))
        posts = [inbox.Incoming(name, "id-sam", name, None, "", UserText("mine"), at) for at, name in enumerate("ab")]
        async with asyncio.TaskGroup() as group:
            working = group.create_task(taking.lanes.run())
            await asyncio.gather(*map(taking.take, posts))
            await eventually(lambda: len(order) == 2)
            working.cancel()
        storage.close()
    assert order == ["a", "b"]
