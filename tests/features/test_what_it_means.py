"""After news of another request, "it" is never taken for the earlier one."""


def test_a_member_is_asked_which(talk):
    first = talk.say("sam", "book furnace 2027-01-05 09:00-10:00").request
    second = talk.say("sam", "book furnace 2027-01-06 09:00-10:00").request
    talk.decide(card=talk.open_cards()[0].handle)

    asked = talk.say("sam", "cancel it")
    assert (asked.outcome, first in asked.text, second in asked.text) == ("question", True, True)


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
