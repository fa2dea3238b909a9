"""The week and the day as a picture and as text, and an instrument's last users."""

from datetime import date, timedelta
from io import BytesIO
from itertools import combinations

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageStat

from adapters.pictures import fonts
from adapters.pictures.canvas import Box, Canvas
from adapters.pictures.shapes import Block, Kind, side_by_side
from bot.chat.features.week.charts import Charts
from bot.chat.wording.voice import Voice
from ledger.booking.calendar import bookings
from ledger.booking.schedule import CheckAvailability
from ledger.booking.week import InstrumentHistory, ShowDay, ShowWeek
from ledger.core.callers import Role
from ledger.core.lab import WEEKDAYS, Closure, Instrument
from ledger.core.values import Slot
from ledger.gate import perform
from ledger.overview import LabView
from tests.support.basics import missing
from tests.support.ledgers import at, caller, open_story
from tests.support.talk import open_talk
from tests.support.timetables import enter, meaning_of, put_out_of_service

OFFICE_HOURS = dict.fromkeys(WEEKDAYS[:6], ((8 * 60, 20 * 60),))


def drawn(talk):
    """The last week's blocks, day by day."""
    chart = talk.read(lambda tx: Charts(Voice(LabView.of(tx), "id-sam")).week(talk.result.timetable))
    return [[(each.kind, each.start / 60, each.end / 60) for each in track.blocks] for track in chart.tracks]


def picture(reply):
    [file] = reply.outgoing.files
    return Image.open(BytesIO(file.content))


@pytest.fixture(autouse=True)
def only_pillows_font(request, monkeypatch):
    """So that nothing here depends on which fonts are installed."""
    if "system_fonts" not in request.fixturenames:
        monkeypatch.setattr(fonts, "installed", lambda bold: (fonts.Face(None),))
    fonts.writable.cache_clear()
    yield
    fonts.writable.cache_clear()


@pytest.fixture
def system_fonts():
    if not fonts.can_write("周"):
        missing("a Chinese font, such as fonts-noto-cjk")


@pytest.fixture
def written(monkeypatch):
    """Every piece of text that is put on a picture."""
    pieces, text = [], ImageDraw.ImageDraw.text

    def spy(self, xy, words, *more, **options):
        pieces.append(words)
        text(self, xy, words, *more, **options)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", spy)
    return pieces


def test_picture_and_text_give_the_same_facts(talk):
    talk.configure(hours=OFFICE_HOURS, closures=(Closure(first="2027-01-09", last="2027-01-09", reason="Move"),))
    enter(talk, "ana", "confocal", "Mon 09:00-09:15")
    enter(talk, "mei", "furnace", "Mon 12:00-13:00")
    talk.say("ben", "book confocal 2027-01-05 14:00-15:00")
    put_out_of_service(talk, "confocal", "Wed 10:00-12:00")
    events = talk.read(lambda tx: tx.last_number("R")), len(talk.open_cards())

    reply = talk.say("sam", "week confocal")

    monday, tuesday, wednesday, _, _, saturday, _ = (each for each in reply.text.splitlines() if each.startswith("- "))
    assert all(each in monday for each in ("09:00–09:15", "@ana", "R1"))
    assert all(each in tuesday for each in ("14:00–15:00", "@ben", "R3"))
    assert ("10:00–12:00" in wednesday, "Move" in saturday, "@mei" in reply.text) == (True, True, False)
    night = [("closed", 0, 8), ("closed", 20, 24)]
    assert drawn(talk) == [
        [*night, ("booked", 9, 9.25)],
        [*night, ("pending", 14, 15)],
        [*night, ("out_of_service", 10, 12)],
        night,
        night,
        [("closed", 0, 24)],
        [("closed", 0, 24)],
    ]
    width, height = picture(reply).size
    assert 1 < height / width < 1.25
    assert (reply.outcome, talk.read(lambda tx: tx.last_number("R")), len(talk.open_cards())) == ("info", *events)


def test_a_booking_that_starts_before_the_week_and_ends_after_it_is_shown(talk):
    enter(talk, "ana", "furnace", "2027-01-04 09:00 to 2027-02-26 17:00")
    enter(talk, "ben", "furnace", "2027-03-01 00:00-01:00")

    assert talk.say("sam", "show the furnace the week of 25 January").text.count("@ana") == 7
    assert drawn(talk) == [[("booked", 0, 24)]] * 7
    assert "@ben" not in talk.say("sam", "week furnace 2027-02-28").text
    assert drawn(talk)[4:] == [[("booked", 0, 17)], [], []]


@pytest.mark.parametrize(
    ("start", "hours", "blocks"),
    [
        ("2027-03-27 22:00", 7, [[("booked", 22, 24)], [("booked", 0, 6)]]),
        ("2027-10-30 22:00", 9, [[("booked", 22, 24)], [("booked", 0, 6)]]),
        ("2027-10-31 02:00", 1, [[], [("booked", 2, 3)]]),
    ],
)
def test_a_week_in_which_the_clocks_change_follows_the_wall_clock(start, hours, blocks):
    with open_talk() as talk:
        enter(talk, "ana", "furnace", Slot(at(start), at(start) + timedelta(hours=hours)))
        assert "The clocks change on Sun" in talk.say("sam", f"week furnace {start[:10]}").text
        assert drawn(talk)[5:] == blocks


def test_rivals_stand_side_by_side_and_a_crowd_is_counted():
    def asked(*spans):
        placed = side_by_side([Block(Kind.PENDING, *each, ("x",)) for each in spans], "{count} asking")
        return sorted((each.start, each.end, each.label[0], lane, lanes) for each, lane, lanes in placed)

    assert asked((0, 60), (30, 90), (90, 99)) == [(0, 60, "x", 0, 2), (30, 90, "x", 1, 2), (90, 99, "x", 0, 1)]
    assert asked((0, 60), (10, 90), (20, 30)) == [(0, 90, "3 asking", 0, 1)]


def test_the_four_kinds_differ_in_black_and_white():
    def sample(kind):
        canvas = Canvas(40)
        if kind:
            canvas.pattern(kind, Box(0, 0, 40, 40))
        grey = Image.open(BytesIO(canvas.png())).convert("L")
        return grey.crop((0, 0, grey.height, grey.height)).point(lambda level: 255 * (level > 190))

    for one, other in combinations(map(sample, (None, *Kind)), 2):
        assert ImageStat.Stat(ImageChops.difference(one, other)).mean[0] > 0.05 * 255


def test_today_has_every_instrument_however_busy(talk, written):
    talk.configure(instruments=tuple(Instrument(id=f"INS-{each:02}", name=f"Unit {each}") for each in range(30)))
    enter(talk, "x" * 64, "INS-29", *(f"Mon {each:02}:00-{each:02}:15" for each in range(24)))

    reply = talk.say("sam", "today")

    assert all(f"INS-{each:02}" in reply.text and f"INS-{each:02}" in written for each in range(30))
    assert "…" in reply.text.splitlines()[30]
    assert "Europe/Berlin" in reply.text.splitlines()[-1]


def test_the_day_cuts_no_name_short_that_can_be_made_to_fit(talk, written):
    talk.configure(hours=OFFICE_HOURS)
    for name, when in (("alexandra.petrova", "09:00-12:00"), ("christopher", "13:00-15:00"), ("sam", "16:00-17:00")):
        enter(talk, name, "furnace", f"Mon {when}")
    talk.say("ben", "today")
    assert {"alexandra.", "petrova", "christopher", "sam"} <= set(written)

    talk.configure(instruments=())
    talk.configure(instruments=tuple(Instrument(id=f"INS-{each}", name="Confocal microscope") for each in range(9)))
    written.clear()
    talk.say("ben", "today")
    assert written.count("Confocal microscope") == 9


@pytest.mark.parametrize(
    ("now", "later"), [("week furnace", "week furnace 2027-01-11"), ("today", "tomorrow's schedule")]
)
def test_the_present_is_marked_with_its_time_only_where_it_is_in_the_picture(talk, written, now, later):
    talk.it_is("Tue 11:20")
    talk.say("sam", now)
    assert {"now", "11:20"} <= set(written)

    written.clear()
    assert picture(talk.say("sam", later))
    assert not {"now", "11:20"} & set(written)


def test_history_has_the_last_ten_and_nothing_still_to_come(talk):
    assert "@" not in talk.say("sam", "history furnace").text
    for hour in range(12):
        enter(talk, f"user{hour}", "furnace", f"Tue {hour:02}:00-{hour + 1:02}:00")
    enter(talk, "later", "furnace", "Wed 09:00-10:00")
    talk.it_is("Tue 11:30")

    reply = talk.say("sam", "history furnace")

    assert [each.holder.name.raw for each in talk.result.uses] == [f"user{hour}" for hour in range(11, 1, -1)]
    assert reply.text.count("@user") == 10


def test_chinese_is_written_where_a_font_has_it(written, system_fonts):
    with open_talk("zh") as talk:
        enter(talk, "王小明", "furnace", "Tue 09:00-15:00", member=False)
        enter(talk, "\U00013000", "furnace", "Wed 09:00-15:00", member=False)
        talk.say("sam", "周表 furnace")
    assert {"周一", "已预约", "王小明", "R2"} <= set(written)


def test_with_no_font_at_all_it_falls_back_to_english_and_ids(written):
    with open_talk("zh") as talk:
        talk.configure_instrument("furnace", name="管式炉")
        enter(talk, "王小明", "furnace", "Tue 09:00-15:00", member=False)
        enter(talk, "Jürgen", "furnace", "Wed 09:00-15:00", member=False)
        assert "王小明" in talk.say("sam", "周表 furnace").text
        talk.say("sam", "今天")
    assert {"Mon", "Booked", "furnace", "R1", "Jurgen"} <= set(written)
    assert [each for each in written if not fonts.can_write(each)] == []
    assert not fonts.can_write("周")


def test_looking_takes_no_more_work_with_years_of_bookings():
    def steps(story):
        counted = []
        for action in (ShowWeek(instrument="furnace"), ShowDay(), InstrumentHistory(instrument="furnace")):

            def look(tx, action=action):
                tx.db.connection.connection.driver_connection.set_progress_handler(lambda: counted.append(1), 10)
                perform(tx, caller(Role.PROPOSER, "sam"), action)
                tx.db.connection.connection.driver_connection.set_progress_handler(None, 0)

            story.read(look)
        return len(counted)

    def add(story, days):
        starts = [(each, at("Mon 01:00") + timedelta(days=each)) for each in days]
        same = {"instrument": "furnace", "holder": None, "holder_name": "x", "revision": 1, "basis": "import"}
        rows = [same | {"request": f"R{n}", "start": start, "end": start + timedelta(hours=1)} for n, start in starts]
        story.write(lambda tx: tx.db.execute_each(bookings.insert(), rows))

    with open_story("sqlite://") as story:
        add(story, range(-20, 20))
        few = steps(story)
        add(story, [*range(-2000, -20), *range(20, 2000)])
        assert 0 < steps(story) <= few * 1.1


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("show the confocal this week", ShowWeek(instrument="confocal", day=date(2027, 1, 4))),
        ("can I see the confocal next week?", ShowWeek(instrument="confocal", day=date(2027, 1, 11))),
        ("what does the confocal look like next week?", ShowWeek(instrument="confocal", day=date(2027, 1, 11))),
        ("confocal schedule last week", ShowWeek(instrument="confocal", day=date(2026, 12, 28))),
        ("看一下 confocal 1月25日那周", ShowWeek(instrument="confocal", day=date(2027, 1, 25))),
        ("confocal 下周的安排", ShowWeek(instrument="confocal", day=date(2027, 1, 11))),
        ("tomorrow's schedule", ShowDay(day=date(2027, 1, 5))),
        ("今天的安排", ShowDay()),
        ("who used the furnace last?", InstrumentHistory(instrument="furnace")),
        ("furnace 上次是谁用的", InstrumentHistory(instrument="furnace")),
    ],
)
def test_plain_words_ask_for_it(text, action):
    assert meaning_of(text) == action


@pytest.mark.parametrize("text", ["Is the confocal free this week?", "confocal 这周有空吗", "confocal 下周的预约情况"])
def test_asking_what_is_free_brings_no_picture(text):
    assert isinstance(meaning_of(text), CheckAvailability)


@pytest.mark.parametrize(
    "text",
    [
        "I need the confocal next week to look at cells",
        "can I schedule the confocal next week?",
        "帮我安排一下下周的 confocal",
    ],
)
def test_wanting_it_next_week_starts_a_booking(text):
    assert meaning_of(text).key == "ask.what_day"


def test_today_shows_the_day_unless_it_answers_a_question():
    with open_talk() as talk:
        assert picture(talk.say("sam", "today"))
        assert talk.say("sam", "book the furnace").outcome == "question"
        assert talk.say("sam", "today").outcome == "question"
        assert talk.say("sam", "14:00-15:00").start == "2027-01-04T13:00:00Z"
