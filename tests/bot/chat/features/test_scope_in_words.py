"""The part that a message names is the part that changes."""

import pytest


@pytest.mark.parametrize(
    ("words", "start"),
    [
        ("shorten R1 by an hour at the start", "09:00"),
        ("shorten R1 by 30 min from the beginning", "08:30"),
        ("extend R1 by 30 min at the start", "07:30"),
    ],
)
def test_a_change_at_the_start_leaves_the_end_alone(talk, words, start):
    talk.book("sam", "furnace", "Tue 09:00-12:00")
    reply = talk.say("sam", words)
    assert (reply.start, reply.end) == (f"2027-01-05T{start}:00Z", "2027-01-05T11:00:00Z")


@pytest.mark.parametrize(
    "words", ["cancel R1 and R2, he has left", "cancel R1, R2 he has left", "取消 R1 和 R2 已离开"]
)
def test_a_second_id_is_not_taken_for_the_reason(talk, words):
    talk.book("sam", "furnace", "Tue 09:00-12:00")
    talk.book("sam", "furnace", "Wed 09:00-12:00")
    talk.tell_desk(words)
    for card in talk.open_cards():
        talk.tell_desk(f"{card.handle} 1")
    assert talk.say("sam", "book furnace tomorrow 09:00-12:00").outcome == "pending"
    assert talk.say("sam", "book furnace wednesday 09:00-12:00").outcome == "pending"


def test_a_batch_marks_what_cannot_be_booked(talk):
    talk.train("sam")
    talk.pending("sam", "sem", "Tue 09:00-10:00")
    talk.pending("sam", "furnace", "Tue 09:00-10:00")
    talk.tell_desk("untrain @sam sem")
    marked = [line for line in talk.tell_desk("approve all").text.splitlines() if "can't be booked" in line]
    assert ["R1" in line for line in marked] == [True]
