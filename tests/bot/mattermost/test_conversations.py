"""A question and its answer, from the post to the ledger."""

import pytest

from ledger.mail import threads
from tests.support.basics import local

INCOMPLETE = "book the confocal tomorrow at 2"


def slot_of(post):
    return (post.outcome, post.instrument, post.start, post.end)


def pending(start, end, instrument="INS-01"):
    return ("pending", instrument, *(f"{local(f'2026-11-{each}'):%Y-%m-%dT%H:%M:%SZ}" for each in (start, end)))


COMPLETED = pending("07 14:00", "07 15:30")


async def answer(lab, who, text, reply):
    """Write in that reply's thread without naming the bot."""
    return await lab.replies_to(await who.post(lab.channel, text, reply.root))


@pytest.fixture
async def question(lab):
    question = await lab.ask(lab.sam, INCOMPLETE)
    assert (question.outcome, "how long" in question.text) == ("question", True)
    return question


@pytest.fixture
async def offer(lab):
    """Ana has the confocal on Monday from 14:00 to 15:00, so Sam is offered 15:15."""
    await lab.request(lab.ana)
    await lab.tell_desk("A1 1")
    refusal = await lab.ask(lab.sam, "confocal monday 2-3pm")
    assert (refusal.code, "15:15" in refusal.text) == ("conflict", True)
    return refusal


async def test_the_answer_completes_the_request_and_make_it_3pm_revises_it(lab, question):
    assert await lab.cards() == []
    (reply,) = await answer(lab, lab.sam, "90 min", question)
    assert (slot_of(reply), len(await lab.cards())) == (COMPLETED, 1)

    (revised,) = await answer(lab, lab.sam, "make it 3pm", question)
    assert (slot_of(revised), revised.request, revised.revision) == (pending("07 15:00", "07 16:30"), "R1", "2")
    lab.assert_nothing_booked()


async def test_the_answer_may_be_the_next_post_in_the_channel(lab, question):
    assert slot_of(await lab.only_reply_to(await lab.sam.post(lab.channel, "90 min"))) == COMPLETED


async def test_a_direct_channel_is_one_conversation_that_asks_for_one_thing_at_a_time(lab):
    replies = [await lab.tell(lab.sam, lab.labops, text) for text in ("book", "confocal", "tomorrow", "2pm", "90")]
    assert [each.outcome for each in replies[:-1]] == ["question"] * 4
    assert slot_of(replies[-1]) == COMPLETED


async def test_yes_takes_the_offer_once_and_only_for_its_addressee(lab, offer):
    assert await answer(lab, lab.ana, "yes", offer) == []
    (reply,) = await answer(lab, lab.sam, "yes", offer)
    assert slot_of(reply) == pending("09 15:15", "09 16:15")
    assert await answer(lab, lab.sam, "yes", offer) == []
    assert (len(await lab.cards()), len(lab.bookings())) == (2, 1)


async def test_a_new_request_beside_an_offer_is_asked_about(lab, offer):
    (reply,) = await answer(lab, lab.sam, "book the confocal", offer)
    assert (reply.outcome, "When" in reply.text, len(await lab.cards())) == ("question", True, 1)
    (reply,) = await answer(lab, lab.sam, "tuesday 9-10", offer)
    assert slot_of(reply) == pending("10 09:00", "10 10:00")


async def test_a_conversation_survives_a_restart(lab, question):
    await lab.restart()
    assert [slot_of(each) for each in await answer(lab, lab.sam, "90 min", question)] == [COMPLETED]


async def test_a_conversation_expires(lab, question):
    lab.clock.advance(seconds=threads.CONVERSATION_LASTS.total_seconds() + 1)
    assert await answer(lab, lab.sam, "90 min", question) == []
    assert (await lab.ask(lab.sam, "90 min", question.root)).outcome == "question"
    assert await lab.cards() == []


async def test_another_persons_answer_never_completes_it(lab, question):
    assert await answer(lab, lab.ana, "2 hours", question) == []
    assert (await lab.ask(lab.ana, "2 hours", question.root)).outcome == "question"
    assert await lab.cards() == []
    assert [slot_of(each) for each in await answer(lab, lab.sam, "90 min", question)] == [COMPLETED]


async def test_each_thread_has_its_own_conversation(lab, question):
    other = await lab.ask(lab.sam, "book the hplc monday at 9")
    assert [slot_of(each) for each in await answer(lab, lab.sam, "90 min", question)] == [COMPLETED]
    (reply,) = await answer(lab, lab.sam, "1 hour", other)
    assert slot_of(reply) == pending("09 09:00", "09 10:00", "INS-02")


async def test_a_card_reply_never_enters_it(lab):
    await lab.request()
    assert (await lab.tell(lab.rao, lab.labops, INCOMPLETE)).outcome == "question"

    stray = await lab.tell(lab.rao, lab.labops, "A1 2 30 min")
    assert (stray.outcome, stray.code, len(await lab.cards())) == ("refused", "wrong_channel", 1)
    assert slot_of(await lab.tell(lab.rao, lab.labops, "90 min")) == COMPLETED


async def test_chatter_in_the_thread_is_met_with_silence_and_leaves_the_question_open(lab, question):
    for text in ("hang on, let me look", "lunch at 1?", "哈哈", f"@{lab.ana.name} is 2 hours enough?"):
        assert await answer(lab, lab.sam, text, question) == [], text
    assert [slot_of(each) for each in await answer(lab, lab.sam, "90 min", question)] == [COMPLETED]


async def test_the_language_follows_the_message(lab):
    async def tell(text):
        return (await lab.tell(lab.sam, lab.labops, text)).text

    assert "多久" in await tell("明天下午两点用共聚焦")
    assert (await tell("90")).startswith("**待审批，尚未约上**")
    assert (await tell("make it 3pm")).startswith("**Pending, not booked.**")
    assert (await tell("改成下午四点")).startswith("**待审批，尚未约上**")


async def test_it_in_a_direct_message_is_not_an_older_request_once_another_was_made_in_the_channel(lab):
    await lab.tell(lab.sam, lab.labops, "book INS-02 2026-11-09 14:00-15:00")
    await lab.ask(lab.sam, "book INS-01 2026-11-10 10:00-11:00")

    asked = await lab.tell(lab.sam, lab.labops, "make it 11-12 instead")
    assert (asked.outcome, len(lab.events("proposed"))) == ("question", 2)
