"""Series, changes and faults from the first message to the ledger."""

import pytest

from tests.support.ledgers import span


@pytest.mark.parametrize(
    ("asks", "yes", "cancel", "date", "move", "everything"),
    [
        (
            *("furnace every Tuesday 09:00-11:00 for 4 weeks", "yes", "cancel R2", "the 19th"),
            *("move R2 on 26 Jan to 2pm", "all"),
        ),
        ("约furnace 每周二上午9点到11点 连续4周", "好", "取消 R2", "19号", "把R2 1月26日那次改到下午2点", "全部"),
    ],
)
def test_the_life_of_a_series(talk, asks, yes, cancel, date, move, everything):
    talk.book("ana", "furnace", "Tue 10:00-12:00")
    assert talk.say("sam", asks).code == "conflict"
    assert talk.say("sam", yes).dates == "3"
    talk.decide()
    assert talk.say("sam", cancel).outcome == "question"
    assert talk.say("sam", date).outcome == "booked"
    assert talk.say("sam", move).outcome == "pending"
    assert talk.say("sam", cancel).outcome == "question"
    talk.decide()
    assert [slot for _, slot in talk.booked()[1:]] == [span("2027-01-12 09:00-11:00"), span("2027-01-26 14:00-16:00")]
    talk.say("sam", cancel)
    talk.say("sam", everything)
    assert talk.booked() == [("R1", span("Tue 10:00-12:00"))]


@pytest.mark.parametrize(
    ("more", "done", "yes"),
    [("another hour please", "done, the samples look great", "yes"), ("再用一小时", "用完了，温度有点低", "好")],
)
def test_more_time_under_way_and_then_done(talk, more, done, yes):
    talk.book("sam", "furnace", "Mon 09:00-11:00")
    talk.it_is("Mon 10:45")
    assert talk.say("sam", more).outcome == "pending"
    talk.decide()
    assert talk.booked() == [("R1", span("Mon 09:00-12:00"))]
    talk.it_is("Mon 11:20")
    assert talk.say("sam", done).outcome == "question"
    talk.say("sam", yes)
    assert talk.booked() == [("R1", span("Mon 09:00-11:20"))]


@pytest.mark.parametrize(
    ("report", "asks", "close"),
    [("the furnace door is jammed", "is the furnace broken?", "close F1"), ("furnace坏了", "故障列表", "关闭 F1")],
)
def test_the_life_of_a_fault(talk, report, asks, close):
    assert talk.say("sam", report).fault == "F1"
    assert report in talk.told("rao")[0].text
    with talk.nothing_recorded():
        assert (report in talk.say("sam", asks).text, report in talk.say("ana", asks).text) == (True, False)
        assert "F1" in talk.reply.text
        assert talk.say("ana", close).code == "wrong_agent"
    assert "F1" in talk.say("ana", "furnace tuesday 09:00-10:00").text
    talk.tell_desk(close)
    assert "F1" in talk.told("sam")[0].text
    assert "F1" not in talk.say("ana", asks).text
