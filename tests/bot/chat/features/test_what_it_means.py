"""After news of another request, "it" is never taken for the earlier one."""

import pytest


def test_a_member_is_asked_first(talk):
    first = talk.say("sam", "book furnace 2027-01-05 09:00-10:00").request
    talk.say("sam", "book furnace 2027-01-06 09:00-10:00")
    talk.decide(card=talk.open_cards()[0].handle)

    asked = talk.say("sam", "cancel it")
    assert (asked.outcome, first in asked.text, talk.events("released")) == ("question", True, [])


def test_news_of_the_same_request_changes_nothing(talk):
    talk.say("sam", "book furnace 2027-01-05 09:00-10:00")
    second = talk.say("sam", "book furnace 2027-01-06 09:00-10:00").request
    talk.decide()
    assert talk.say("sam", "cancel it").request == second


def test_the_pi_declines_nothing_by_a_word_that_a_new_card_has_overtaken(talk):
    first = talk.say("sam", "book furnace 2027-01-05 09:00-10:00").request
    talk.tell_desk(f"show {first}")
    talk.say("ana", "book furnace 2027-01-06 09:00-10:00")

    assert talk.tell_desk("decline that one").outcome == "question"
    assert len(talk.open_cards()) == 2


@pytest.mark.parametrize(
    "words", ["oh sorry I meant 10:00 to 11:00", "oh I meant 10:00 to 11:00", "well, actually 10:00 to 11:00"]
)
def test_a_correction_that_opens_with_a_sigh_is_still_a_correction(talk, words):
    request = talk.say("sam", "book furnace 2027-01-06 09:00-10:00").request
    moved = talk.say("sam", words)
    assert (moved.request, moved.start) == (request, "2027-01-06T09:00:00Z")


def test_the_question_gives_the_time_that_stands_and_not_that_of_a_pending_move(talk):
    moving = talk.book("sam", "furnace", "Tue 09:00-11:00")
    talk.book("sam", "furnace", "Tue 17:00-19:30")
    talk.say("sam", f"move {moving} to 2027-01-06 14:00-16:00")
    for words in ("cancel my furnace booking on Tuesday", "cancel my furnace booking"):
        asked = talk.say("sam", words).text
        assert ("09:00–11:00" in asked, "14:00" in asked) == (True, False)
        talk.say("sam", "never mind")


@pytest.mark.parametrize("words", ["move the 19 jan furnace to 20 jan", "move furnace to 20 jan", "move furnace"])
def test_a_move_that_names_another_instrument_is_not_of_the_last_request(talk, words):
    furnace = talk.book("sam", "furnace", "2027-01-19 15:00-16:00")
    confocal = talk.say("sam", "book confocal 2027-01-06 14:00-16:00").request
    talk.decide()

    if talk.say("sam", words).outcome == "question":
        talk.say("sam", "20 jan 15:00-16:00")
    assert (talk.states(furnace), talk.states(confocal)) == (["booked", "pending"], ["booked"])
