"""Every end, length and date that one feature reads, all read. It is Friday 6 November 2026."""

from datetime import date

import pytest

# Each with its last day, counted from today.
ENDS = {
    "until 2026-12-18": "12-18",
    "until Dec 18": "12-18",
    "till the 18th of December": "12-18",
    "through December 18th": "12-18",
    "up to and including 18 Dec": "12-18",
    "before 19 December": "12-18",
    "until the end of December": "12-31",
    "until the end of the year": "12-31",
    "through December": "12-31",
    "until January": "12-31",
    "for the rest of the month": "11-30",
    "until the end of next week": "11-15",
    "until Tuesday": "11-10",
    "for thirteen days": "11-18",
    "for a fortnight": "11-19",
    "for the next 3 weeks": "11-26",
    "for a month": "12-05",
    "到12月18日": "12-18",
    "到年底": "12-31",
    "到下周二": "11-10",
    "到12月底": "12-31",
}
DATES = {
    "on 2026-11-18": "11-18",
    "on Nov 18": "11-18",
    "on the 18th": "11-18",
    "on Wed 18 Nov": "11-18",
    "the day after tomorrow": "11-08",
    "on Thursday next week": "11-12",
    "a week on Monday": "11-16",
    "in 12 days": "11-18",
    "on the first Monday of December": "12-07",
    "11月18号": "11-18",
    "下周四": "11-12",
}
LENGTHS = {
    "90 min": 90,
    "an hour and a half": 90,
    "1.5h": 90,
    "two hours": 120,
    "a couple of hours": 120,
    "half an hour": 30,
    "三刻钟": 45,
    "一个半小时": 90,
}


def last_day(chat):
    action, lab = chat.reading.meaning, chat.scene.lab
    return f"{getattr(action, 'until', None) or lab.day_of(action.end - action.end.resolution):%m-%d}"


@pytest.mark.parametrize(("phrase", "day"), ENDS.items())
def test_an_end(new_chat, desk, phrase, day):
    orders = ("let everyone book the hplc", "deputy @ben", "train @ana facs", "outage hplc", "extend X1")
    for order in orders[: -1 if phrase.startswith("for") and "rest" not in phrase else None]:
        desk.afresh().say(f"{order} {phrase}")
        assert last_day(desk) == day, order
    member = new_chat()
    member.say(f"book hplc every other day 14:00-15:00 from today {phrase}")
    assert (date.fromisoformat(f"2026-{day}") - member.reading.meaning.days[-1]).days in (0, 1)


@pytest.mark.parametrize(("phrase", "day"), DATES.items())
def test_a_date(new_chat, desk, phrase, day):
    member = new_chat().holding("R5", "INS-02", f"2026-{day}T09:00", 1, booked=True)
    member.holding("R5", "INS-02", "2027-01-20T09:00", 1, booked=True).holding("R6", "INS-01", "2026-11-09T09:00", 1)
    for chat, order in (
        (member, "book hplc {} 14:00-15:00"),
        (member, "move R6 to {} 14:00-15:00"),
        (member, "waitlist hplc {} 14:00-15:00"),
        (member, "is the hplc free {}?"),
        (member, "cancel R5 {}"),
        (desk, "book hplc {} 14:00-15:00 for @sam"),
        (desk, "outage hplc {} 14:00-15:00"),
    ):
        assert f" {day} " in chat.afresh().say(
            order.format(phrase.removeprefix("on ") if "to {}" in order else phrase)
        ), order


@pytest.mark.parametrize(("phrase", "minutes"), LENGTHS.items())
def test_a_length(new_chat, desk, phrase, minutes):
    member = new_chat().holding("R6", "INS-01", "2026-11-09T09:00", 3)
    for chat, order, before in (
        (member, "book hplc monday 14:00 for {}", 0),
        (member, "waitlist hplc monday 14:00 for {}", 0),
        (member, "extend R6 by {}", 180),
        (desk, "book hplc monday 14:00 for {} for @sam", 0),
        (desk, "outage hplc monday 14:00 for {}", 0),
    ):
        chat.afresh().say(order.format(phrase))
        assert (chat.reading.meaning.end - chat.reading.meaning.start).seconds // 60 == before + minutes, order
    desk.afresh().say(f"extend X1 by {phrase}")
    assert desk.reading.meaning.later_minutes == minutes
    desk.afresh().say(f"grant hplc up to {phrase}, until March")
    assert desk.reading.meaning.max_minutes == minutes
