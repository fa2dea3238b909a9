from datetime import timedelta

import pytest

from bot.chat.grammar.reading import Memory, Offer
from ledger.booking.series import MOST_DATES, ProposeSeries
from tests.bot.chat.reader.catalogues import catalogue
from tests.bot.chat.reader.test_examples import LANGUAGES, forms


def dates(chat, *texts):
    line, action = chat.say(*texts), chat.reading.meaning
    if not isinstance(action, ProposeSeries):
        return line
    hours = "-".join(f"{each.astimezone(chat.scene.lab.zone):%H:%M}" for each in (action.start, action.end))
    return " ".join([hours, *(f"{day:%m-%d}" for day in action.days)])


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("every Monday 9-11 for six weeks", "11-09 11-16 11-23 11-30 12-07 12-14"),
        ("每周一上午9点到11点连续6周", "11-09 11-16 11-23 11-30 12-07 12-14"),
        ("Mondays and Thursdays 9-11 until 19 November", "11-09 11-12 11-16 11-19"),
        ("every other Tuesday 9-11 for six weeks", "11-10 11-24 12-08"),
        ("every other week on Monday and Saturday 9-11, 4 times", "11-07 11-16 11-21 11-30"),
        ("daily next week 9-11", "11-09 11-10 11-11 11-12 11-13 11-14 11-15"),
        ("weekdays next week 9-11", "11-09 11-10 11-11 11-12 11-13"),
        ("every day 9-11 until Monday", "11-07 11-08 11-09"),
        ("every Friday 9-11 for 2 weeks", "11-13 11-20"),
        ("Tuesday 9-11, weekly, three times", "11-10 11-17 11-24"),
        ("Mondays 9-11 starting next month for 2 weeks", "12-07 12-14"),
        ("每周一、三、五上午9点到11点，下周", "11-09 11-11 11-13"),
        ("每周一到周三早上9点到11点，共3次", "11-09 11-10 11-11"),
        ("隔天上午9点到11点，从明天开始，共3次", "11-07 11-09 11-11"),
        ("隔周二上午9点到11点，到12月底", "11-10 11-24 12-08 12-22"),
    ],
)
def test_a_series_is_read(chat, text, days):
    assert dates(chat, f"book hplc {text}") == f"09:00-11:00 {days}"


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (("hplc every monday 9-11",), "ask.series_end"),
        (("hplc every monday 9-11", "2"), "09:00-11:00 11-09 11-16"),
        (("hplc every monday 9-11", "16 Nov"), "09:00-11:00 11-09 11-16"),
        (("hplc mondays and thursdays 9-11", "2"), "ask.series_end"),
        (("hplc daily 9-11", "monday"), "09:00-11:00 11-07 11-08 11-09"),
        (("hplc every monday 9-11 until 12/11", "the second"), "09:00-11:00 11-09 11-16 11-23 11-30 12-07"),
        (("hplc every monday 9-11 until tomorrow",), "ask.series_empty"),
        (("hplc every monday 9-11, 3 times, until 30 nov",), "ask.series_ends_differ"),
        (("hplc every friday 2-4, twice", "today"), "14:00-16:00 11-06 11-13"),
        (("hplc every friday 2-4, twice", "the second"), "14:00-16:00 11-13 11-20"),
        (("hplc weekly 2-4, twice", "tuesday"), "14:00-16:00 11-10 11-17"),
        (("book every monday for 2 weeks", "hplc", "at 2", "90 min"), "14:00-15:30 11-09 11-16"),
        (("book the hplc", "every monday 9-11", "for 2 weeks"), "09:00-11:00 11-09 11-16"),
        (("maybe hplc nov 17 9-11", "make it weekly, twice"), "ask.confirm"),
        (("maybe hplc mondays 9-11, twice", "yes"), "09:00-11:00 11-09 11-16"),
        (("hplc every monday 9-11", "never mind", "for 2 weeks"), "ask.unread"),
        (("hplc mondays, sorry tuesdays 9-11 for 2 weeks",), "ask.confirm"),
        (("hplc mondays 9-11 for 3 weeks, not the 16th",), "ask.day_aside"),
        (("hplc mondays 9-11 for 3 weeks but 16 nov",), "ask.confirm"),
        (("book hplc monday 2-4 for my weekly QC",), "ProposeBooking INS-02 11-09 14:00 11-09 16:00 my weekly QC"),
        (("hplc mondays any 2 hours for 3 weeks",), "ask.series_time"),
    ],
)
def test_what_is_missing_is_asked_and_the_answer_completes_it(chat, texts, meaning):
    assert dates(chat, *texts) == meaning


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("opening", "question"),
    [
        ("hplc mondays 9-11", "series_end"),
        ("hplc mondays 9-11 until tomorrow", "series_empty"),
        ("hplc weekdays 9-11 for 10 days", "series_ends_differ"),
        ("hplc fridays 2-4, twice", "series_start"),
        ("hplc mondays, twice", "series_time"),
    ],
)
def test_each_answer_that_a_question_suggests_settles_it(chat, language, opening, question):
    for answer in forms(catalogue(language, "ask")[question].replace("{options}", "")):
        assert chat.given(memory=Memory()).say(opening) == f"ask.{question}"
        assert chat.say(answer).startswith("ProposeSeries"), answer


def test_the_time_of_an_offer_can_be_changed_and_its_dates_stay(chat):
    chat.say("hplc mondays 9-11, 3 times")
    rest = chat.reading.meaning.model_copy(update={"days": chat.reading.meaning.days[::2]})
    assert dates(chat.given(memory=Memory(offer=Offer.of(rest))), "make it 3pm") == "15:00-17:00 11-09 11-23"


def test_each_date_may_run_over_several_days(chat):
    chat.in_lab(hours=None).say("book hplc every friday 18:00 to monday 08:00, twice, from 13 nov")
    action = chat.reading.meaning
    assert (action.end - action.start, len(action.days)) == (timedelta(hours=62), 2)


def test_an_endless_count_is_left_for_the_ledger_to_refuse(chat):
    chat.say("book hplc daily 9-11, 999999 times")
    assert len(chat.reading.meaning.days) == MOST_DATES + 1
