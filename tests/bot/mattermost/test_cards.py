"""The PI answers a card."""

import asyncio

import pytest

from ledger.audit import chain as audit
from tests.support.basics import eventually

pytestmark = pytest.mark.servers("old", "newest")


async def assert_booked_once(lab, reply, card):
    (notice,) = await lab.notices(reply)
    assert (notice.outcome, notice.request, notice.user) == ("booked", reply.request, lab.labops.id)
    assert f"@{lab.sam.name}" in notice.text
    assert [(each.request, each.holder.user) for each in lab.bookings()] == [(reply.request, lab.sam.id)]
    (commit,) = lab.events("committed")
    assert (commit["level"], commit["actor"]["user"], commit["basis"]) == ("L3", lab.rao.id, f"card:{card.card}")
    assert commit["data"]["hash"][:12] in card.text
    rewritten = await lab.reread(card)
    assert (rewritten.outcome, rewritten.buttons, rewritten.key, rewritten.card) == ("booked", [], card.key, card.card)
    lab.read(audit.verify)


async def test_the_card_shows_what_is_approved_and_what_to_type(lab):
    _, card = await lab.request(text="book INS-01 2026-11-09 14:00-15:00 purpose: live imaging")
    assert (card.outcome, card.buttons, card.reply_to) == ("card", ["approve", "decline", "later"], None)
    facts = ("Confocal microscope (INS-01)", lab.sam.name, "Mon 9 Nov 14:00–15:00", "**UTC:** Mon 9 Nov 19:00–20:00")
    for fact in (*facts, "R1, revision 1", "live imaging", "`A1 1`", "`A1 2`", "`A1 3`"):
        assert fact in card.text


async def test_a_click_on_approve_books_once(lab):
    reply, card = await lab.request()
    await lab.rao.click(card, "approve")
    await assert_booked_once(lab, reply, card)
    assert lab.events("committed")[0]["actor"]["proof"] == "signed_click"


@pytest.mark.parametrize("typed", ["A1 1", "ａ１　１"])
async def test_a_typed_answer_books_once_with_no_public_url_and_after_a_restart(idle_lab, typed):
    lab = idle_lab
    lab.buttons = False
    await lab.start()
    reply, card = await lab.request()
    assert card.buttons == []
    await lab.restart()

    answer = await lab.tell_desk(typed)

    assert (answer.outcome, answer.request) == ("booked", reply.request)
    await assert_booked_once(lab, reply, card)
    assert lab.events("committed")[0]["actor"]["proof"] == "typed"


async def test_buttons_work_after_a_restart(lab):
    reply, card = await lab.request()
    await lab.restart()
    await lab.rao.click(card, "approve")
    await assert_booked_once(lab, reply, card)


async def test_a_second_answer_changes_nothing_and_is_told_why(lab):
    reply, card = await lab.request()
    await lab.tell_desk("A1 1")
    before = lab.events()
    for again in ("A1 1", "A1 2 changed my mind", "A1 3"):
        answer = await lab.tell_desk(again)
        assert (answer.outcome, answer.code, "It was approved" in answer.text) == ("refused", "card_closed", True)
    assert lab.events() == before
    await assert_booked_once(lab, reply, card)


@pytest.mark.parametrize("words", ["a1 2 laser is being aligned", "decline R1 laser is being aligned"])
async def test_decline_passes_its_reason_on(lab, words):
    reply, card = await lab.request()
    assert (await lab.tell_desk(words)).outcome == "declined"
    (notice,) = await lab.notices(reply)
    assert (notice.outcome, "laser is being aligned" in (await lab.told_directly(lab.sam))[0].text) == (
        "declined",
        True,
    )
    card = await lab.reread(card)
    assert (card.outcome, card.buttons) == ("declined", [])
    assert "laser" not in (await lab.ask(lab.ana, "status R1")).text
    lab.assert_nothing_booked()


async def test_a_click_on_decline_declines(lab):
    reply, card = await lab.request()
    await lab.rao.click(card, "decline")
    assert [each.outcome for each in await lab.notices(reply)] == ["declined"]
    lab.assert_nothing_booked()


async def test_not_now_leaves_it_pending_and_approve_only_brings_a_new_card(lab):
    reply, card = await lab.request()
    await lab.rao.click(card, "later")
    card = await lab.reread(card)
    assert (card.outcome, card.buttons, await lab.notices(reply)) == ("info", [], [])
    assert "Pending" in (await lab.ask(lab.sam, "status R1")).text

    new = await lab.tell_desk("approve R1")

    assert (new.outcome, new.card) == ("card", "A2")
    lab.assert_nothing_booked()
    await lab.rao.click(new, "approve")
    await assert_booked_once(lab, reply, new)


async def test_a_card_asked_for_in_the_channel_still_goes_to_the_direct_channel(lab):
    await lab.request()
    answer = await lab.only_reply_to(await lab.rao.post(lab.channel, f"@{lab.desk.name} approve R1"))
    assert (answer.outcome, answer.card, answer.buttons) == ("info", None, [])
    await lab.tell_desk("A2 1")
    assert [(card.outcome, card.buttons) for card in await lab.cards()] == [("booked", [])] * 2
    assert len(lab.bookings()) == 1


async def test_an_answer_with_a_condition_decides_nothing(lab):
    await lab.request()
    for words in ("A1 1 but only until 3", "A1", "A1 4", "ok A1 1", "A1 1 A1 2", "yes"):
        assert (await lab.tell_desk(words)).outcome in ("question", "card")
    lab.assert_nothing_booked()


async def test_one_message_may_answer_several_cards(lab):
    for day in (9, 10, 11):
        await lab.request(text=f"book INS-02 2026-11-{day:02} 14:00-15:00")
    assert (await lab.tell_desk("A1 1 A2 1 A3 2 too many")).outcome == "booked"
    assert [card.outcome for card in await lab.cards()] == ["booked", "booked", "declined"]


async def test_a_bare_number_answers_the_card_whose_thread_it_is_in(lab):
    reply, card = await lab.request()
    await lab.tell_desk("1")
    lab.assert_nothing_booked()
    assert (await lab.tell_desk("1", root=card.id)).outcome == "booked"
    await assert_booked_once(lab, reply, card)


async def test_the_pi_may_approve_their_own_request(lab):
    _, card = await lab.request(lab.rao)
    await lab.rao.click(card, "approve")
    assert [each.holder.user for each in lab.bookings()] == [lab.rao.id]


async def test_twenty_clicks_at_once_make_one_booking_and_one_notice(lab):
    reply, card = await lab.request()
    # Those that arrive after the card was rewritten find no button, and fail at the server.
    await asyncio.gather(*(lab.rao.send(f"POST /posts/{card.id}/actions/approve", {}) for _ in range(20)))
    await assert_booked_once(lab, reply, card)


async def test_rival_cards_name_each_other_and_only_one_is_booked(lab):
    first, _ = await lab.request(lab.sam, "book INS-02 2026-11-09 14:00-15:00")
    second, _ = await lab.request(lab.ana, "book INS-02 2026-11-09 14:30-15:30")
    cards = await lab.cards()
    assert (first.request in second.text, second.request in cards[0].text, first.request in cards[1].text) == (
        True,
    ) * 3

    await asyncio.gather(*(lab.rao.send(f"POST /posts/{card.id}/actions/approve", {}) for card in cards))

    (booking,) = lab.bookings()
    winner, loser = (first, second) if booking.request == first.request else (second, first)
    assert [each.outcome for each in await lab.notices(winner)] == ["booked"]
    (told,) = await lab.notices(loser)
    assert (told.outcome, winner.request in told.text, "next free slot" in told.text) == ("declined", True, True)
    assert sorted(card.outcome for card in await lab.cards()) == ["booked", "declined"]
    who = lab.ana if loser is second else lab.sam
    assert (await lab.only_reply_to(await who.post(lab.channel, "yes", loser.root))).start == winner.end


@pytest.mark.sandbox_only
@pytest.mark.parametrize("way", ["typed", "in its thread", "clicked"])
async def test_an_answer_that_outruns_the_storing_of_its_card_waits_for_it(lab, way, monkeypatch):
    pauses = []
    monkeypatch.setattr("adapters.mattermost.retrying.pause", lambda state: pauses.append(state) or 0.05)
    held = lab.faults.hold("POST", "/posts$", when=lambda body, token: token == lab.desk.token)
    await lab.sam.post(lab.channel, f"@{lab.labops.name} book INS-01 2026-11-09 14:00-15:00")
    (card,) = await eventually(lambda: lab.said_in(lab.desk_channel))
    if way == "clicked":
        answering = asyncio.create_task(lab.rao.click(card, "approve"))
    else:
        words, root = ("A1 1", "") if way == "typed" else ("1", card.id)
        answering = asyncio.create_task(lab.rao.post(lab.desk_channel, words, root))
    await eventually(lambda: pauses, "the answer to start waiting")
    lab.assert_nothing_booked()

    held.release()

    await answering
    await eventually(lab.bookings)
