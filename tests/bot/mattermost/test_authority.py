"""Standing approvals and managers, from the PI's words to the booking."""

from tests.support.basics import eventually


async def test_a_grant_by_chat_and_button_books_the_next_request_at_once(lab):
    assert (
        await lab.tell_desk("everyone may book the HPLC up to 3 hours, up to two weeks ahead")
    ).outcome == "question"
    card = await lab.tell_desk("until March")
    assert (card.outcome, "28 Feb 2027" in card.text, lab.events("granted")) == ("card", True, [])
    await lab.rao.click(card, "approve")
    await eventually(lambda: lab.events("granted"), "the grant")

    inside = await lab.ask(lab.sam, "book the HPLC Monday 2-4")
    assert (inside.outcome, "G1" in inside.text, len(await lab.cards())) == ("booked", True, 1)
    assert (await lab.ask(lab.ana, "book the HPLC Tuesday 9am-1pm")).outcome == "pending"
    assert len(lab.bookings()) == 1


async def test_a_manager_gets_the_card_and_answers_it_in_their_own_channel(lab):
    naming = await lab.tell_desk(f"@{lab.ana.name} manages the confocal")
    assert (await lab.tell(lab.ana, lab.desk, "queue")).code == "not_owner"
    await lab.tell_desk(f"{naming.card} 1")

    reply = await lab.ask(lab.sam, "book the confocal Monday 2-4")
    [card] = await lab.cards(lab.ana)
    assert (card.request, len(await lab.cards())) == (reply.request, 1)
    assert (await lab.tell(lab.sam, lab.desk, "approve all")).code == "not_owner"
    assert (await lab.tell(lab.ana, lab.desk, "everyone may book the confocal until March")).outcome == "refused"
    lab.assert_nothing_booked()

    assert (await lab.tell(lab.ana, lab.desk, f"{card.card} 1")).outcome == "booked"
    assert [each["actor"]["user"] for each in lab.events("committed")] == [lab.ana.id]
