from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from bot.chat.grammar.vocabulary import vocabulary
from ledger.booking.requests.tools import ProposeBooking
from ledger.core.callers import Role

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)

ZONES = ["America/New_York", "Europe/Berlin", "Asia/Shanghai", "Australia/Lord_Howe", "Asia/Kathmandu"]
CLOCK_CHANGES = [date(2027, 3, 14), date(2027, 3, 28), date(2027, 4, 4), date(2027, 10, 3), date(2027, 10, 31)]
HAN = "零一二三四五六七八九"


def han(number):
    tens, units = divmod(number, 10)
    return HAN[units] if not tens else (HAN[tens] if tens > 1 else "") + "十" + (HAN[units] if units else "")


def han_clock(t):
    part = (
        "凌晨"
        if t.hour < 6
        else "上午"
        if t.hour < 12
        else "中午"
        if t.hour < 13
        else "下午"
        if t.hour < 18
        else "晚上"
    )
    minutes = {0: "", 15: "一刻", 30: "半", 45: "三刻"}.get(t.minute, f"{'零' * (t.minute < 10)}{han(t.minute)}分")
    return f"{part}{han(t.hour - 12 if t.hour > 12 else t.hour)}点{minutes}"


def twelve(t):
    return t.hour % 12 or 12, "am" if t.hour < 12 else "pm"


DAYS = [
    lambda d, today: d.isoformat(),
    lambda d, today: f"{d:%B} {d.day}",
    lambda d, today: f"{d:%a} {d.day} {d:%b} {d.year}",
    lambda d, today: f"{d:%A}, {d:%b}. {d.day}, {d.year}",
    lambda d, today: f"in {(d - today).days} days",
    lambda d, today: f"{d.month}月{d.day}日",
    lambda d, today: f"{han(d.month)}月{han(d.day)}號 星期{'一二三四五六日'[d.weekday()]}，",
]
CLOCKS = [
    lambda t: f"{t:%H:%M}",
    lambda t: f"{t:%Hh%M}",
    lambda t: f"{t:%H%M}",
    lambda t: f"{twelve(t)[0]}:{t:%M}{twelve(t)[1]}",
    lambda t: f"{twelve(t)[0]}.{t:%M} {twelve(t)[1].upper()}",
    han_clock,
]
LENGTHS = [
    lambda minutes: f"for {minutes} min",
    lambda minutes: f"for {minutes // 60}h{minutes % 60:02}",
    lambda minutes: f"，{minutes}分钟",
]


@seeded
@given(
    zone=st.sampled_from(ZONES),
    day=st.sampled_from(CLOCK_CHANGES) | st.dates(date(2027, 1, 1), date(2027, 12, 31)),
    ahead=st.integers(1, 200),
    start=(st.integers(0, 48) | st.integers(0, 287)).map(lambda steps: steps * 5),
    length=st.integers(1, 96).map(lambda steps: steps * 5),
    spellings=st.tuples(st.sampled_from(DAYS), st.sampled_from(CLOCKS), st.sampled_from([None, None, *LENGTHS])),
    joint=st.sampled_from(["-", " – ", " to ", " until ", "到"]),
)
@example("Europe/Berlin", date(2027, 3, 28), 5, 150, 60, (DAYS[0], CLOCKS[0], None), "-")
@example("Europe/Berlin", date(2027, 10, 31), 5, 150, 60, (DAYS[0], CLOCKS[0], None), "-")
@example("Europe/Berlin", date(2027, 10, 31), 5, 60, 240, (DAYS[0], CLOCKS[0], LENGTHS[0]), "-")
def test_a_slot_reads_back_the_same_in_every_spelling(new_chat, zone, day, ahead, start, length, spellings, joint):
    write_day, write_clock, write_length = spellings
    today = day - timedelta(days=ahead)
    chat = new_chat().in_lab(timezone=zone, hours=None).given(now=datetime.combine(today, time(12), ZoneInfo(zone)))
    first = datetime.combine(day, time(), ZoneInfo(zone)) + timedelta(minutes=start)
    last = first + timedelta(minutes=length)
    written = [first] if write_length else [first, last]
    times = joint.join(map(write_clock, written)) + (f" {write_length(length)}" if write_length else "")

    reply = chat.say(f"book INS-02 {write_day(day, today)} from {times}")

    if any(each.utcoffset() != each.replace(fold=1).utcoffset() for each in written):
        assert reply in ("ask.skipped_time", "ask.repeated_time")
    else:
        end = first.astimezone(UTC) + timedelta(minutes=length) if write_length else last
        assert chat.reading.meaning == ProposeBooking(instrument="INS-02", start=first, end=end)


# Each is for Monday 14:00-16:00, and is cut where another word could be put in.
READABLE = [
    ["can I", "get", "the confocal", "on monday", "2-4pm", "please"],
    ["book", "hplc", "nov 9", "at 14:00", "for 2 hours", "with the C18 column"],
    ["i have 24 samples,", "need", "the facs", "monday", "from two to four", "for zebrafish", "gastrula imaging"],
    ["hi!", "flow", "mon", "1400-1600,", "my cells", "are finicky.", "thanks"],
    ["帮我", "约", "下周一", "下午两点到四点", "的共聚焦", "，拍", "斑马鱼尾巴"],
]
STRAYS = [
    *(
        "tomorrow",
        "today",
        "wednesday",
        "thurs",
        "the 20th",
        "dec 3",
        "2026-11-18",
        "tonight",
        "this weekend",
        "yesterday",
    ),
    *(
        "9am",
        "17:30",
        "at 5",
        "noon",
        "10-11",
        "in the morning",
        "for 3 hours",
        "now",
        "all day",
        "overnight",
        "UTC",
        "7",
    ),
    *("not", "don't", "never", "no", "can't", "no longer", "every week"),
    *("明天", "周三", "二十号", "上午", "五点半", "三个小时", "不", "别", "不要", "每周"),
]


@settings(seeded, max_examples=1500)
@given(st.sampled_from(READABLE), st.sampled_from(STRAYS), st.integers(0, 7))
def test_a_stray_day_time_or_negation_is_never_ignored(new_chat, pieces, stray, place):
    assume(place <= len(pieces))
    assume(stray not in ("no", "不") or place > 0)  # "No, book …" answers something earlier.
    assume(
        stray != "now" or (place > 0 and not pieces[place - 1].endswith((",", ".", "!")))
    )  # "Now book …" names no time.
    before = new_chat().say(" ".join(pieces))
    assert before.startswith("ProposeBooking")
    assert new_chat().say(" ".join([*pieces[:place], stray, *pieces[place:]])) != before


BY_KIND = [
    [" ".join(phrase) for phrase in vocabulary().of_kind(kind)]
    for kind in sorted({kind for entry in vocabulary().phrases.values() for kind in entry.senses})
]
FIGURES = st.from_regex(r"[0-9]{1,4}([-:./h][0-9]{1,4}){0,2}", fullmatch=True)
NAMES = st.sampled_from(
    ["hplc", "共聚焦", "R12", "R13", "R99", "@ana", "Maria", ",", "?", "-", "`", "purpose:", "9" * 30]
)
PIECES = st.sampled_from(BY_KIND).flatmap(st.sampled_from) | FIGURES | NAMES | st.integers(0, 31).map(str)
OPENINGS = st.sampled_from(
    ["", "book hplc", "hplc monday", "hplc at 2", "move R12", "free", "train @ana facs", "decline"]
)
SOUP = st.builds(lambda opening, pieces: " ".join([opening, *pieces]), OPENINGS, st.lists(PIECES, max_size=6))


@settings(seeded, max_examples=500)
@given(
    st.lists(SOUP | st.text(st.characters(), max_size=40), min_size=1, max_size=3),
    st.sampled_from([Role.PROPOSER, Role.PROPOSER, Role.DESK]),
    st.booleans(),
)
@example(["\ud800 \x00", "x" * 16000, "`" * 16000, "一" * 16000, "1-" * 8000, "ﷺ" * 1400], Role.PROPOSER, False)
def test_no_text_makes_the_reader_raise_or_fall_silent(new_chat, texts, role, always_open):
    chat = new_chat().holding("R12", "INS-01", "2026-11-10T14:00", 2).given(role=role)
    if always_open:
        chat.in_lab(hours=None)
    for text in texts:
        assert chat.say(text) != "silence"
