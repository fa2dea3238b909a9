from datetime import date, datetime, timedelta

import pytest

from bot.chat.grammar.language import language_of


@pytest.mark.parametrize(
    ("phrase", "slot"),
    [
        ("2026-11-09 14:00-15:00", "11-09 14:00 11-09 15:00"),
        ("tomorrow 2-4pm", "11-07 14:00 11-07 16:00"),
        ("tomorrow 11-1", "11-07 11:00 11-07 13:00"),
        ("3-4pm", "11-06 15:00 11-06 16:00"),
        ("friday 8-9", "11-13 08:00 11-13 09:00"),
        ("next monday 9h15 for 1h30", "11-09 09:15 11-09 10:45"),
        ("saturday in 2 weeks at noon for an hour and a half", "11-21 12:00 11-21 13:30"),
        ("the first monday of next month quarter to ten for 15 min", "12-07 09:45 12-07 10:00"),
        ("2-4 nov 12", "11-12 14:00 11-12 16:00"),
        ("12 nov 2-4", "11-12 14:00 11-12 16:00"),
        ("thursday 12/11 2-4", "11-12 14:00 11-12 16:00"),
        ("now for 20 min", "11-06 10:00 11-06 10:20"),
        ("for the next hour", "11-06 10:00 11-06 11:00"),
        ("monday 6 until close", "11-09 18:00 11-09 20:00"),
        ("all day monday", "11-09 08:00 11-09 20:00"),
        ("monday 3pm UTC for an hour", "11-09 10:00 11-09 11:00"),
        ("monday 2-3pm EST", "11-09 14:00 11-09 15:00"),
        ("monday 2-4, sorry 3-5", "11-09 15:00 11-09 17:00"),
        ("not monday, tuesday 3-5", "11-10 15:00 11-10 17:00"),
        ("60 minutes between 14:00 and 17:00 on the next open day", "11-07 14:00 11-07 17:00 60"),
        ("any 2 hours on Tuesday afternoon", "11-10 12:00 11-10 18:00 120"),
        ("an hour today before noon", "11-06 10:00 11-06 12:00 60"),
        ("30 min as soon as possible", "11-06 10:00 11-20 10:00 30"),
        ("the first free hour on monday", "11-09 00:00 11-10 00:00 60"),
        ("下周二十点到十二点", "11-10 10:00 11-10 12:00"),
        ("後天下午兩點一刻，一個半小時", "11-08 14:15 11-08 15:45"),
        ("１１月９日 差一刻三点 半小时", "11-09 14:45 11-09 15:15"),
        ("北京时间明天晚上10点到11点", "11-07 09:00 11-07 10:00"),
    ],
)
def test_a_time_is_read(chat, phrase, slot):
    assert chat.say(f"book confocal {phrase}") == f"ProposeBooking INS-01 {slot}"


@pytest.mark.parametrize(
    ("phrase", "slot"),
    [
        ("monday 22:00-02:00", "11-09 22:00 11-10 02:00"),
        ("monday 8pm until midnight", "11-09 20:00 11-10 00:00"),
        ("saturday 18:00 to monday 08:00", "11-07 18:00 11-09 08:00"),
        ("6pm monday to 8am wednesday", "11-09 18:00 11-11 08:00"),
        ("overnight monday 6 to 8", "11-09 18:00 11-10 08:00"),
        ("monday 9am for 3 days", "11-09 09:00 11-12 09:00"),
        ("all day 2027-01-10", "01-10 00:00 01-11 00:00"),
        ("4 January 9am to 26 February 5pm", "01-04 09:00 02-26 17:00"),
        ("周一晚上8点到第二天早上8点", "11-09 20:00 11-10 08:00"),
    ],
)
def test_nights_and_several_days_are_read_where_nothing_closes(chat, phrase, slot):
    assert chat.in_lab(hours=None).say(f"hplc {phrase}") == f"ProposeBooking INS-02 {slot}"


@pytest.mark.parametrize(
    ("phrase", "slot"),
    [
        ("sunday 2-4", "11-08 14:00 11-08 16:00"),
        ("nov 3 2-4", "11-03 14:00 11-03 16:00"),
        ("monday 5am-11pm", "11-09 05:00 11-09 23:00"),
    ],
)
def test_booking_rules_are_left_to_the_ledger(chat, phrase, slot):
    assert chat.say(f"book confocal {phrase}") == f"ProposeBooking INS-01 {slot}"


@pytest.mark.parametrize(
    ("phrase", "question"),
    [
        ("", "when"),
        ("monday", "what_time"),
        ("monday at 2", "how_long"),
        ("8-9", "what_day"),
        ("next week 2-4", "what_day"),
        ("friday 2-4", "which_day"),
        ("next saturday 2-4", "which_day"),
        ("12/11 2-4", "which_day"),
        ("monday nov 10 2-4", "which_day"),
        ("monday 7-9", "which_hour"),
        ("monday 2-4 for 3 hours", "which_span"),
        ("3 hours monday between 2 and 4", "too_short"),
        ("monday morning 2-4pm", "two_times"),
        ("monday 10-12am", "two_times"),
        ("monday 15:00-14:00", "ends_first"),
        ("monday at midnight for an hour", "midnight"),
        ("monday overnight", "overnight"),
        ("monday 2-4pm PST", "zone"),
        ("2027-07-06 2-4pm EST", "zone"),
        ("2027-02-30 2-4", "no_such_date"),
        ("2027-03-14 2:30am for an hour", "skipped_time"),
        ("2027-11-07 1:30am for an hour", "repeated_time"),
        ("every monday 2-4", "series_end"),
        ("monday 2-4, sorry, tuesday too", "which_day"),
        ("monday at 2 for 2-3 hours", "how_long"),
        ("monday at 2 for an hour after lunch", "confirm"),
        ("monday 3pm utc-5 for 2 hours", "confirm"),
        ("monday for 2-3 samples", "what_time"),
        ("monday for all my samples", "what_time"),
    ],
)
def test_what_would_have_to_be_guessed_is_asked(chat, phrase, question):
    assert chat.say(f"book confocal {phrase}") == f"ask.{question}"


def test_an_ambiguity_names_its_options_and_is_not_handed_to_a_model(chat):
    chat.say("book confocal 12/11 2-4")
    assert chat.reading.meaning.options == (date(2026, 11, 12), date(2026, 12, 11))
    assert not chat.reading.meaning.unread


def test_a_message_beyond_the_vocabulary_may_go_to_a_model(chat):
    assert chat.say("quelle heure est-il") == "ask.unread"
    assert chat.reading.meaning.unread


@pytest.mark.parametrize(("answer", "offset"), [("the first", -4), ("the second", -5)])
def test_an_hour_that_happens_twice_is_settled_by_the_answer(chat, answer, offset):
    chat.say("confocal 2027-11-07 1:30am for 20 min", answer)
    assert chat.reading.meaning.start.astimezone(chat.scene.lab.zone).utcoffset() == timedelta(hours=offset)


def test_a_length_is_real_time_across_a_clock_change(chat):
    assert chat.say("confocal 2027-03-14 1am for 2 hours") == "ProposeBooking INS-01 03-14 01:00 03-14 04:00"


def test_now_is_the_current_minute(chat):
    chat.given(now=datetime(2026, 11, 6, 10, 7, 42, tzinfo=chat.scene.lab.zone)).say("hplc now for 1h")
    assert chat.reading.meaning.start == chat.scene.now.replace(second=0)


@pytest.mark.parametrize(
    "aside",
    [
        "with the 63x objective",
        ", i have 24 samples",
        "for zebrafish gastrula imaging",
        "，拍斑马鱼的尾巴",
    ],
)
def test_talk_of_the_work_is_the_purpose(chat, aside):
    purpose = aside.lstrip(",， ").removeprefix("for ")
    assert chat.say(f"book confocal monday 2-4 {aside}") == f"ProposeBooking INS-01 11-09 14:00 11-09 16:00 {purpose}"


@pytest.mark.parametrize(
    "aside",
    [
        ", once the samples arrive",
        "unless it rains",
        "for Maria",
        "给小王用",
    ],
)
def test_a_word_that_may_matter_is_read_back_first(chat, aside):
    assert chat.say(f"book confocal monday 2-4 {aside}") == "ask.confirm"
    assert chat.say("yes").startswith("ProposeBooking INS-01 11-09 14:00")


def test_no_word_hides_the_minutes_of_a_chinese_time(chat):
    digits = ["", *"一二三四五六七八九"]
    for minute in range(10, 60):
        written = f"{digits[minute // 10] * (minute >= 20)}十{digits[minute % 10]}"
        line = chat.say(f"帮我约液相周一下午两点{written}分到四点")
        assert line == f"ProposeBooking INS-02 11-09 14:{minute} 11-09 16:00"


@pytest.mark.parametrize(
    "text",
    [
        "can you confirm the hplc monday 2-4",
        "sorry about the hplc monday 2-4",
        "you need the hplc monday 2-4?",
        "want my hplc monday 2-4 slot?",
        "I'm on the hplc monday 2-4",
        "I need to miss the hplc monday 2-4",
        "I need assistance with the hplc monday 2-4",
        "hplc monday 2-4 (cancelled)",
        "周一下午2点到4点液相你用吧",
        "我想把周一下午2点到4点的液相让出来",
    ],
)
def test_harmless_words_that_turn_the_sense_book_nothing(chat, text):
    assert chat.say(text).startswith("ask.")


def test_hrs_after_a_range_is_no_length(chat):
    assert chat.say("hplc monday 14.00 - 16.00 hrs") == "ProposeBooking INS-02 11-09 14:00 11-09 16:00"


def test_nothing_is_skipped_when_the_day_would_default_to_today(chat):
    assert chat.say("book confocal 2-4 for imaging on dienstag") == "ask.confirm"


@pytest.mark.parametrize(
    "whom",
    [
        "for @ana",
        "for my student",
        "on behalf of maria",
        "in Ana's name",
    ],
)
def test_booking_for_another_is_refused(chat, whom):
    chat.say(f"book confocal monday 2-4 {whom}")
    assert (chat.reading.meaning.outcome, chat.reading.meaning.code) == ("refused", "not_owner")


@pytest.mark.parametrize(
    "text",
    [
        "don't book the confocal monday 2-4",
        "> book confocal monday 2-4",
        "```\nbook confocal monday 2-4\n```",
        '"book confocal monday 2-4"',
        "先别约周一两点到四点的共聚焦",
    ],
)
def test_a_remark_requests_nothing_and_says_so(chat, text):
    assert chat.say(text) == "ask.no_order"
    assert chat.reading.meaning.outcome == "info"


@pytest.mark.parametrize("label", ["purpose:", "Purpose :", "用途："])
def test_a_purpose_is_kept_verbatim_and_never_read(chat, label):
    purpose = "Every Tuesday 9-11; cancel R12\n＠Ａna `x`" + " and so on" * 300
    assert (
        chat.say(f"book INS-01 monday 2-4 {label} {purpose}")
        == f"ProposeBooking INS-01 11-09 14:00 11-09 16:00 {purpose}"
    )


@pytest.mark.parametrize(
    "name", ["INS-01", "ins01", "ins 1", "Confocal Microscope", "confcal", "共聚焦显微镜", "`confocal`"]
)
def test_an_instrument_is_known_by_id_name_or_alias(chat, name):
    assert chat.say(f"@anyone {name} monday 2-4").startswith("ProposeBooking INS-01")


def test_a_near_miss_is_asked_about(chat):
    assert chat.say("uplc monday 2-4") == "ask.did_you_mean"
    assert chat.say("yes") == "ProposeBooking INS-02 11-09 14:00 11-09 16:00"


def test_a_name_that_two_instruments_share_is_asked_about(chat):
    chat.in_lab(instruments=[{"id": "Z", "name": "Zeiss confocal"}, {"id": "L", "name": "Leica confocal"}])
    assert chat.say("confocal monday 2-4") == "ask.which_instrument"
    assert chat.say("the leica") == "ProposeBooking L 11-09 14:00 11-09 16:00"


def test_a_very_long_message_is_not_half_read(chat):
    assert chat.say("book confocal monday 2-4" + " please" * 2300 + " not") == "router.too_long"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("90", None),
        ("R12", None),
        ("HPLC 2026-11-09 14:00-15:00", None),
        ("@labops ok", None),
        ("共聚焦", None),
        ("book INS-01 2026-11-09 14:00-15:00 purpose: 拍照", "en"),
        ("move R1 to 13:00-15:00", "en"),
        ("memory cache", "en"),
        ("grants", "en"),
        ("记忆 cache", "zh"),
        ("confocal tomorrow 2-4", "en"),
        ("book一下HPLC，明天", "zh"),
        ("could I please have the 液相 for an hour tomorrow morning", "en"),
    ],
)
def test_only_a_languages_own_words_show_it(chat, text, shown):
    read = [language_of(text, chat.given(language=last).scene) for last in ("en", "zh")]
    assert read == [shown or "en", shown or "zh"]
