"""Each answer reaches its reader once, or the operator hears why it could not."""

import signal
from datetime import UTC, datetime

import pytest

from adapters.mattermost.rest import _AT_ONCE
from bot.mattermost import sender
from ledger.mail import outbox
from tests.bot.mattermost.reliability.outages import BOOK, calls, into, metrics, reason, say
from tests.support.basics import eventually
from tests.support.processes import log_of, lq_run


@pytest.mark.sandbox_only
@pytest.mark.parametrize("status", [401, 429, 500, 502, 503])
async def test_a_refused_post_is_tried_again_and_arrives_once(lab, status):
    lab.faults.fail("POST", "/posts$", status=status, times=2, when=into(lab.channel))
    assert (await lab.ask(lab.sam, BOOK)).outcome == "pending"
    assert len(calls(lab, "POST", "/posts", lab.labops)) == 3


@pytest.mark.sandbox_only
async def test_retry_after_is_honoured_by_both_bots(lab, logged):
    lab.faults.fail("POST", "/posts$", status=429, retry_after=2, when=into(lab.channel))
    post = await say(lab, lab.sam, "mine")
    await eventually(lambda: logged("delivery_failed"))
    await lab.tell_desk("queue")
    await lab.only_reply_to(post)

    refused, again = calls(lab, "POST", "/posts", lab.labops)
    (other,) = calls(lab, "POST", "/posts", lab.desk)
    assert min(again.time, other.time) >= refused.time + 2  # A lower bound, which a slow machine cannot break.


@pytest.mark.sandbox_only
async def test_a_lost_response_posts_nothing_twice_even_past_the_servers_30_seconds(lab):
    def forgetting(body, token):
        lab.faults.expire_pending_ids()
        return False

    lab.faults.fail("POST", "/posts$", times=None, when=forgetting)
    lab.faults.lose_response("POST", "/posts$", times=None, when=into(""))

    reply, card = await lab.request()
    await lab.rao.click(card, "approve")

    assert ([each.outcome for each in await lab.notices(reply)], len(await lab.cards())) == (["booked"], 1)


@pytest.mark.sandbox_only
async def test_a_post_by_someone_else_with_our_key_does_not_pass_for_ours(lab, logged):
    lab.faults.fail("POST", "/posts$", times=None, when=lambda body, token: token == lab.labops.token)
    post = await say(lab, lab.sam, "mine")
    await eventually(lambda: logged("delivery_failed"))
    (queued,) = lab.read(outbox.waiting)
    await lab.ana.post(lab.channel, "hello", props={"labquorum": {"key": queued.key}})
    lab.faults.clear()
    assert (await lab.only_reply_to(post)).key == queued.key


@pytest.mark.sandbox_only
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
async def test_a_process_ended_before_the_responses_came_posts_nothing_twice(idle_lab, ending):
    lab = idle_lab
    rules = lab.read(lambda tx: tx.lab)
    day = rules.next_open_day(rules.day_of(datetime.now(UTC)))
    async with lq_run(lab) as process:
        holds = [lab.faults.hold("POST", "/posts$", when=into(each)) for each in (lab.channel, lab.desk_channel)]
        post = await say(lab, lab.sam, f"book INS-02 {day} 14:00-15:00")
        await eventually(lambda: all(hold.reached.is_set() for hold in holds))
        process.send_signal(ending)
        assert await process.wait() == (0 if ending == signal.SIGTERM else -ending)
    assert (log_of(lab)[-1]["event"] == "stopped") == (ending == signal.SIGTERM)
    assert {line["level"] for line in log_of(lab)} == {"info"}
    lab.faults.clear()
    lab.faults.expire_pending_ids()

    await lab.start()

    (card,) = await lab.cards()
    await lab.rao.click(card, "approve")
    assert ((await lab.only_reply_to(post)).outcome, len(lab.bookings())) == ("pending", 1)


@pytest.mark.sandbox_only
async def test_a_restart_sends_what_is_waiting_at_once(lab, logged):
    lab.faults.fail("POST", "/posts$", status=503, retry_after=3000, when=into(lab.channel))
    post = await say(lab, lab.sam, "mine")
    await eventually(lambda: logged("delivery_failed"))
    await lab.restart()
    assert (await lab.only_reply_to(post)).outcome == "info"


@pytest.mark.sandbox_only
async def test_a_channel_that_fails_holds_up_no_other_and_keeps_its_order(lab):
    stuck = await lab.sam.direct(lab.labops)
    lab.faults.fail("POST", "/posts$", times=None, when=into(stuck))
    waiting = [await lab.sam.post(stuck, text) for text in ("mine", "help", "instruments")]
    elsewhere = await say(lab, lab.sam, "mine")

    assert [each.reply_to for each in await eventually(lambda: lab.said_in(lab.channel))] == [elsewhere.id]
    assert await lab.said_in(stuck) == []
    lab.faults.clear()
    await lab.settled(*waiting)
    assert [each.reply_to for each in await lab.said_in(stuck)] == [post.id for post in waiting]


@pytest.mark.sandbox_only
async def test_a_channel_that_hangs_for_many_people_holds_up_no_other(lab, logged):
    lab.faults.hold("POST", "/posts$", when=into(lab.channel))
    for number in range(_AT_ONCE):
        await lab.site.join(lab.channel, person := await lab.site.new_person(f"p{number}"))
        await say(lab, person, "mine")
    await eventually(lambda: len(logged("post_handled")) == _AT_ONCE)

    await lab.ana.post(direct := await lab.ana.direct(lab.labops), "mine")

    await eventually(lambda: lab.said_in(direct))
    assert logged("delivery_failed") == []  # It did not have to wait for a time-out to free a connection.


async def test_a_command_in_a_thread_is_answered_under_the_threads_root(lab):
    """https://github.com/openclaw/openclaw/issues/30977"""
    root = await lab.ana.post(lab.channel, "who needs the confocal?")
    reply = await lab.ask(lab.sam, BOOK, root.id)
    assert (reply.outcome, reply.root) == ("pending", root.id)


async def test_word_for_a_deleted_thread_goes_to_its_channel(lab, logged):
    """https://github.com/NousResearch/hermes-agent/issues/28005"""
    reply, card = await lab.request()
    await lab.sam.call(f"DELETE /posts/{reply.root}")
    await lab.rao.click(card, "approve")
    await lab.settled()
    assert [(each.outcome, each.root) for each in await lab.said_in(lab.channel)] == [("booked", "")]
    assert [line["to"] for line in logged("delivery_redirected")] == ["channel"]


@pytest.mark.sandbox_only
async def test_the_answer_to_a_command_whose_root_was_just_deleted_goes_to_its_channel(lab, logged):
    lab.faults.fail("POST", "/posts$", times=None, when=into(lab.channel))
    root = await lab.ana.post(lab.channel, "who needs the confocal?")
    post = await say(lab, lab.sam, BOOK, root.id)
    await eventually(lambda: logged("delivery_failed"))
    await lab.ana.call(f"DELETE /posts/{root.id}")
    lab.faults.clear()
    assert (await lab.only_reply_to(post)).root == ""


async def test_a_deleted_card_can_still_be_answered_and_costs_one_log_line(lab, logged):
    reply, card = await lab.request()
    await lab.admin.call(f"DELETE /posts/{card.id}")
    assert (await lab.tell_desk("A1 1")).outcome == "booked"
    assert [each.outcome for each in await lab.notices(reply)] == ["booked"]
    assert [(line["event"], line["card"]) for line in logged() if line["log_level"] != "info"] == [
        ("card_not_rewritten", "A1")
    ]


async def test_word_for_an_archived_channel_goes_to_a_direct_message_and_readiness_says_so(lab, logged):
    _, card = await lab.request()
    await lab.admin.call(f"DELETE /channels/{lab.channel}")
    assert "unarchive" in await reason(lab, "channel")

    await lab.rao.click(card, "approve")
    await lab.settled()

    assert [each.outcome for each in await lab.said_in(await lab.sam.direct(lab.labops))] == ["booked"]
    assert (await lab.tell(lab.sam, lab.labops, "mine")).outcome == "info"
    assert [len(logged(event)) for event in ("channel_lost", "delivery_redirected", "delivery_failed")] == [1, 1, 0]
    await lab.admin.call(f"POST /channels/{lab.channel}/restore")
    await lab.ready()
    assert (await lab.ask(lab.sam, "mine")).outcome == "info"


async def test_word_for_a_deactivated_person_with_nowhere_to_go_costs_one_log_line(lab, logged):
    await lab.request()
    await lab.admin.call(f"DELETE /users/{lab.sam.id}")
    assert (await lab.tell_desk("decline R1")).outcome == "declined"
    assert [(line["user_id"], "deactivated" in line["reason"]) for line in logged("post_undeliverable")] == [
        (lab.sam.id, True)
    ]
    assert logged("delivery_failed") == []


async def test_a_card_for_a_deactivated_pi_is_reported_to_the_operator_and_the_requester(lab, logged):
    await lab.admin.call(f"DELETE /users/{lab.rao.id}")
    reply = await lab.ask(lab.sam, BOOK)

    (notice,) = await lab.notices(reply)
    assert ("could not deliver the card" in notice.text, notice.request) == (True, "R1")
    assert [(line["card"], line["log_level"]) for line in logged("card_undeliverable")] == [("A1", "error")]
    assert [each.outgoing.card for each in lab.read(outbox.given_up)] == ["A1"]
    assert (await metrics(lab))["lq_posts_given_up_total"] == 1

    await lab.admin.call(f"PUT /users/{lab.rao.id}/active", {"active": True})
    lab.rao = await lab.site.login(lab.rao.name)
    assert (await lab.tell_desk("A1 1")).outcome == "refused"  # Nobody has seen that card.
    assert (await lab.tell_desk("approve R1")).card == "A2"


@pytest.mark.sandbox_only
async def test_cards_that_mattermost_keeps_refusing_are_reported_once_and_still_delivered(lab, logged, monkeypatch):
    monkeypatch.setattr("adapters.mattermost.retrying.pause", lambda state: 0.01)
    lab.faults.fail("POST", "/posts$", times=None, when=into(lab.desk_channel))
    posts = [await say(lab, lab.sam, BOOK), await say(lab, lab.ana, "book INS-02 2026-11-09 14:00-15:00")]
    await eventually(lambda: len(logged("card_stuck")) == 2)
    await lab.restart()
    failures = len(logged("delivery_failed"))
    await eventually(lambda: len(logged("delivery_failed")) > failures + sender.STUCK_AFTER_RETRIES + 1)

    lab.faults.clear()

    for post in posts:
        notices = await lab.notices(await lab.only_reply_to(post))
        assert ["could not deliver the card" in each.text for each in notices] == [True]
    assert [each.card for each in await lab.cards()] == [line["card"] for line in logged("card_stuck")] == ["A1", "A2"]


@pytest.mark.sandbox_only
async def test_an_answer_at_the_desk_does_not_wait_for_a_card_that_is_held_up(lab):
    _, card = await lab.request()
    held = lab.faults.hold("PUT", f"/posts/{card.id}/patch$")
    await lab.rao.click(card, "later")
    await held.reached.wait()
    post = await lab.rao.post(lab.desk_channel, "queue")

    async def answered():
        return [each for each in await lab.said_in(lab.desk_channel) if each.reply_to == post.id]

    assert [each.outcome for each in await eventually(answered, "the answer")] == ["info"]
    held.release()
    assert (await lab.reread(card)).buttons == []


@pytest.mark.sandbox_only
async def test_a_card_that_is_forbidden_for_a_moment_is_delivered(lab):
    lab.faults.fail("POST", "/posts$", status=403, when=into(lab.desk_channel))
    _, card = await lab.request()
    assert card.card == "A1"
    assert sum(each.token == lab.desk.token and each.path.endswith("/v4/posts") for each in lab.faults.requests) == 2
