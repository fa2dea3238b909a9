"""A question of the bot's is answered by a button, or by a word in its thread."""

import pytest

from tests.support.basics import eventually


@pytest.fixture(params=["channel", "direct"])
def says(lab, request):
    return lambda who, text: lab.ask(who, text) if request.param == "channel" else lab.tell(who, lab.labops, text)


async def test_a_button_picks_a_choice_once_and_only_for_whoever_was_asked(lab, says):
    question = await says(lab.sam, "book hplc friday 14:00-15:00")
    assert question.outcome == "question"
    if question.channel == lab.channel:
        await lab.ana.click(question, "answer1")
    for _ in range(2):
        await lab.sam.click(question, "answer2")
    await eventually(lambda: lab.events("proposed"))
    await lab.settled()
    [proposed] = lab.events("proposed")
    assert (proposed["actor"]["username"], "2026-11-13" in str(proposed["data"])) == (lab.sam.name, True)
    assert (await says(lab.sam, "mine")).outcome == "info"


async def test_an_old_yes_does_not_answer_a_newer_question(lab):
    await lab.request()
    old = await lab.tell(lab.sam, lab.labops, "maybe hplc tuesday 2-4")
    assert (await lab.tell(lab.sam, lab.labops, "cancel R1?")).outcome == "question"
    before = lab.events()
    await lab.sam.click(old, "answer1")
    await lab.settled()
    assert lab.events() == before


async def test_a_word_in_the_thread_is_heard(lab):
    question = await lab.ask(lab.sam, "book hplc friday 14:00-15:00")
    await lab.sam.post(lab.channel, "either is fine", question.root)
    await eventually(lambda: lab.events("proposed"))
    await lab.sam.post(lab.channel, "never mind", question.root)
    await eventually(lambda: lab.events("withdrawn"))


async def test_in_a_cards_thread_it_is_that_cards_request(lab):
    await lab.request()
    _, card = await lab.request(lab.ana, "book INS-02 2026-11-10 09:00-10:00")
    await lab.tell_desk("show R1")
    await lab.rao.post(card.channel, "decline it, the column is being replaced", card.id)
    await eventually(lambda: lab.events("declined"))
    assert [each["data"]["request"] for each in lab.events("declined")] == ["R2"]


async def test_a_reason_typed_after_a_click_on_decline_reaches_the_requester(lab):
    _, card = await lab.request()
    await lab.rao.click(card, "decline")
    await lab.tell_desk("the laser is being aligned")
    assert any("the laser is being aligned" in each.text for each in await lab.told_directly(lab.sam))
