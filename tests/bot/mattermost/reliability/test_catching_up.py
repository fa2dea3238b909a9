"""Whatever is said while the bot is away is answered once it is back, and nothing older is."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from adapters.mattermost import rest
from adapters.mattermost.rest import Client, Server
from adapters.sandbox import posting
from bot.mattermost import listener
from ledger.mail import cursors, inbox
from tests.bot.mattermost.reliability.outages import BOOK, bot_stopped, into, reason, say, sockets_down
from tests.support.basics import eventually


@pytest.mark.sandbox_only
@pytest.mark.parametrize("resumable", [True, False])
async def test_a_message_sent_while_the_socket_is_down_is_answered(lab, logged, resumable):
    """https://github.com/ChrisRomp/copilot-bridge/issues/14"""
    async with sockets_down(lab, resumable=resumable):
        posts = [await say(lab, lab.sam, BOOK), await lab.rao.post(lab.desk_channel, "help")]

    assert [(await lab.only_reply_to(post)).outcome for post in posts] == ["pending", "info"]
    assert [line["resumed"] for line in logged("connected")] == [resumable] * 2
    assert len(logged("caught_up")) == (0 if resumable else 2)


@pytest.mark.sandbox_only
@pytest.mark.parametrize("resumable", [True, False])
async def test_a_direct_channel_opened_while_the_socket_is_down_is_read(lab, resumable):
    async with sockets_down(lab, resumable=resumable):
        post = await lab.ana.post(await lab.ana.direct(lab.labops), BOOK)
    assert (await lab.only_reply_to(post)).outcome == "pending"


async def test_a_person_who_wrote_in_two_channels_while_the_bot_was_stopped_is_handled_in_order(lab):
    async with bot_stopped(lab):
        direct = await lab.sam.direct(lab.labops)
        posts = [
            await lab.sam.post(direct, BOOK),
            await say(lab, lab.sam, "move R1 to 2026-11-10 09:00-10:00"),
            await lab.sam.post(direct, "cancel R1"),
        ]
    assert [(await lab.only_reply_to(post)).outcome for post in posts] == ["pending", "pending", "cancelled"]


@pytest.mark.sandbox_only
async def test_a_doubled_event_is_answered_once(lab):
    lab.faults.double_events(True)
    post = await say(lab, lab.sam, BOOK)
    await lab.ask(lab.sam, "mine")
    assert ((await lab.only_reply_to(post)).request, len(await lab.cards())) == ("R1", 1)


async def test_posts_from_before_the_first_run_are_never_answered(idle_lab):
    lab = idle_lab
    direct = await lab.sam.direct(lab.labops)
    old = [await say(lab, lab.sam, BOOK), await lab.sam.post(direct, BOOK)]
    await lab.start()
    await lab.sam.edit(old[0], f"@{lab.labops.name} help")
    await lab.restart()

    reply = await lab.ask(lab.sam, "mine")

    assert ([each.id for each in await lab.said_in(lab.channel)], await lab.said_in(direct)) == ([reply.id], [])


@pytest.mark.sandbox_only
async def test_a_request_whose_time_passed_in_the_outage_is_told_so(lab, pass_time):
    async with bot_stopped(lab):
        passed = await say(lab, lab.sam, "book INS-02 today 11:00-12:00")
        still_ahead = await say(lab, lab.ana, "book INS-02 tomorrow 14:00-15:00")
        pass_time(hours=24)

    refusal, pending = await lab.only_reply_to(passed), await lab.only_reply_to(still_ahead)

    assert (refusal.outcome, refusal.code) == ("refused", "in_the_past")
    assert "That time has passed" in refusal.text
    assert "Fri 6 Nov" in refusal.text.partition("You wrote this on")[2]
    assert (pending.outcome, pending.start) == ("pending", "2026-11-07T19:00:00Z")  # The day after it was written.


@pytest.mark.sandbox_only
async def test_an_approval_whose_slot_passed_in_the_outage_books_nothing(lab, pass_time):
    reply, _ = await lab.request(text="book INS-02 2026-11-06 11:00-12:00")
    async with bot_stopped(lab):
        answer = await lab.rao.post(lab.desk_channel, "A1 1")
        pass_time(hours=3)
    assert (await lab.only_reply_to(answer)).code == "in_the_past"
    assert "has passed" in (await lab.notices(reply))[0].text  # Word of its lapse follows.
    lab.assert_nothing_booked()


@pytest.mark.timeout(600)
async def test_a_gap_of_1500_posts_is_caught_up_in_full_and_each_persons_in_order(lab):
    """https://github.com/mattermost/mattermost/issues/13846 and https://github.com/mattermost/mattermost/issues/34055"""
    lab.options["messages_per_minute"] = 500

    async def write(who):
        return [await say(lab, who, f"status R{number + 1}") for number in range(500)]

    async with bot_stopped(lab):
        written = await asyncio.gather(*map(write, (lab.sam, lab.ana, lab.rao)))
    await lab.settled(*(posts[-1] for posts in written), patience=500)

    said = await lab.said_in(lab.channel)
    assert len(said) == 1500
    for posts in written:
        own = {post.id for post in posts}
        assert [each.reply_to for each in said if each.reply_to in own] == [post.id for post in posts]


async def test_paging_loses_no_post_that_shares_its_millisecond_with_many(idle_lab):
    lab = idle_lab
    await lab.site.join(lab.channel, lab.admin)
    at = (await lab.sam.post(lab.channel, "now")).raw["create_at"] + 1000
    times = [at] * 3 + [at + 1] * 205 + [at + 2] * 3
    made = [await lab.admin.post(lab.channel, "imported", create_at=each) for each in times]
    assert [post.raw["create_at"] for post in made] == times

    async with Client(Server(lab.site.url), lab.labops.token) as client:
        fetched = [post.id async for post in client.posts_since(lab.channel, at)]

    assert sorted(fetched) == sorted(post.id for post in made)


async def test_an_old_command_that_is_touched_in_the_gap_does_not_run_again(lab):
    """https://github.com/42wim/matterircd/pull/375"""
    old = [await say(lab, lab.sam, f"book INS-02 2026-11-{day} 14:00-15:00") for day in (10, 11, 12)]
    for number in (1, 2, 3):
        await lab.ask(lab.sam, f"cancel R{number}")  # Running one again would now make a new request.
    before = lab.events()

    async with bot_stopped(lab):
        await lab.sam.edit(old[0], f"@{lab.labops.name} {BOOK}")
        await lab.ana.call("POST /reactions", {"user_id": lab.ana.id, "post_id": old[1].id, "emoji_name": "smile"})
        await lab.ana.post(lab.channel, "good luck", old[2].id)

    assert [(await lab.only_reply_to(post)).request for post in old] == ["R1", "R2", "R3"]
    assert lab.events() == before


@pytest.mark.parametrize("written", ["before the gap", "in the gap"])
async def test_a_post_edited_into_a_cards_answer_in_the_gap_decides_nothing(lab, written):
    _, card = await lab.request()
    if written == "before the gap":
        await lab.settled(post := await lab.rao.post(lab.desk_channel, "queue"))
    async with bot_stopped(lab):
        if written == "in the gap":
            post = await lab.rao.post(lab.desk_channel, "queue")
        await lab.admin.edit(post, "A1 1")

    assert (await lab.only_reply_to(post)).code == ("edited" if written == "in the gap" else None)
    assert (await lab.reread(card)).outcome == "card"
    lab.assert_nothing_booked()


async def test_a_post_first_seen_edited_is_answered_once_however_often_it_is_fetched(lab):
    async with bot_stopped(lab):
        direct = await lab.sam.direct(lab.desk)
        await lab.sam.edit(await lab.sam.post(direct, "hello"), "queue")
    await lab.restart()
    await lab.settled()
    assert [each.outcome for each in await lab.said_in(direct)] == ["refused"]


async def test_a_post_deleted_in_the_gap_is_not_run(lab):
    async with bot_stopped(lab):
        await lab.sam.call(f"DELETE /posts/{(await say(lab, lab.sam, BOOK)).id}")
    await lab.ask(lab.sam, "mine")
    assert await lab.cards() == []


@pytest.mark.sandbox_only
async def test_a_channel_that_cannot_be_fetched_holds_up_no_other_and_loses_nothing(
    lab, logged, pass_time, monkeypatch
):
    monkeypatch.setattr(listener, "STRAGGLER_SECONDS", 0.2)
    stuck = (await lab.tell(lab.sam, lab.labops, "mine")).channel
    await lab.stop()
    missed = await lab.sam.post(stuck, BOOK)
    pass_time(hours=1)  # Far past the overlap, so a cursor that moved too soon would skip it.
    lab.faults.fail("GET", f"/channels/{stuck}/posts", times=None, when=lambda body, token: token == lab.labops.token)
    position = lab.read(cursors.positions)[stuck]
    await lab.start(wait=False)
    assert "500" in await reason(lab, f"proposer channel {stuck} fetch")

    live = await lab.sam.post(stuck, "cancel R1")
    assert (await lab.ask(lab.ana, "mine")).outcome == "info"
    assert (lab.read(cursors.positions)[stuck], lab.read(lambda tx: inbox.fate(tx, live.id))) == (position, None)

    lab.faults.clear()
    await lab.ready()
    assert [(await lab.only_reply_to(post)).outcome for post in (missed, live)] == ["pending", "cancelled"]
    assert [line["channel_id"] for line in logged("channel_caught_up")] == [stuck]


@pytest.mark.sandbox_only
async def test_a_post_that_cannot_be_read_does_not_close_its_channel(lab, logged, monkeypatch):
    plain = posting.Post.wire
    async with bot_stopped(lab):
        odd, good = await lab.ana.post(lab.channel, "odd"), await say(lab, lab.sam, BOOK)
        monkeypatch.setattr(
            posting.Post, "wire", lambda post: plain(post) | ({"edit_at": "never"} if post.id == odd.id else {})
        )
    assert (await lab.only_reply_to(good)).outcome == "pending"
    assert {line["post_id"] for line in logged("post_unreadable")} == {odd.id}


@pytest.mark.sandbox_only
async def test_a_post_dated_in_the_future_does_not_carry_the_cursor_with_it(lab):
    await lab.site.join(lab.channel, lab.admin)
    now = (await lab.ask(lab.sam, "mine")).raw["create_at"]
    await lab.settled(await lab.admin.post(lab.channel, "next year", create_at=now + 365 * 86_400_000))
    async with bot_stopped(lab):
        post = await say(lab, lab.sam, BOOK)
    assert (await lab.only_reply_to(post)).outcome == "pending"


async def test_the_proposer_says_when_it_is_out_of_the_channel_and_catches_up_when_it_is_back(lab):
    await lab.admin.call(f"DELETE /channels/{lab.channel}/members/{lab.labops.id}")
    assert "Add it again" in await reason(lab, "channel")
    post = await say(lab, lab.sam, BOOK)
    await lab.site.join(lab.channel, lab.labops)
    await lab.ready()
    assert (await lab.only_reply_to(post)).outcome == "pending"


@pytest.mark.sandbox_only
async def test_a_lab_pc_whose_clock_is_an_hour_fast_still_finds_what_it_had_sent(lab, monkeypatch):
    await lab.stop()
    monkeypatch.setattr(rest, "time", SimpleNamespace(time=lambda: time.time() + 3600, monotonic=time.monotonic))
    await lab.start()
    held = lab.faults.hold("POST", "/posts$", when=into(lab.desk_channel))
    await say(lab, lab.sam, BOOK)
    await eventually(held.reached.is_set)
    await lab.stop()
    lab.faults.clear()
    lab.faults.expire_pending_ids()
    lab.faults.refuse_sockets(503)

    await lab.start(wait=False)

    assert len(await lab.cards()) == 1
