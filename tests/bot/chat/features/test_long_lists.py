"""A list that is too long for one post says how long it is, and all of it can be seen."""

import re
from io import BytesIO
from itertools import product

import pytest
from PIL import Image

from ledger.booking.faults import ReportFault
from ledger.booking.grants.tools import RequestGrant
from ledger.cards.terms import SecondStep
from ledger.core.lab import Instrument
from ledger.core.values import UserText
from tests.support.talk import open_talk

MANY = tuple(Instrument(id=f"INS-{number:02}", name=f"Oven {number}") for number in range(1, 71))


@pytest.fixture(scope="module")
def talk():
    with open_talk() as talk:
        talk.enrol("sam", "ana")
        talk.configure(instruments=MANY)
        for number, each in enumerate(MANY[:60]):
            talk.pending("sam" if number < 58 else "ana", each.id, "Tue 09:00-10:00")
        yield talk


def pages(say, text):
    replies = [say(text)]
    while "`more`" in replies[-1].text:
        replies.append(say("more"))
    return replies


@pytest.mark.parametrize("text", ["today", "instruments", "what is free tomorrow 9-12?", "is the oven free tomorrow?"])
def test_every_instrument_comes_once(talk, text):
    replies = pages(lambda words: talk.say("sam", words), text)
    assert [name for each in replies for name in re.findall(r"INS-\d\d", each.text)] == [each.id for each in MANY]
    assert [re.search(r"\d+ to \d+ of 70", each.text)[0] for each in replies] == [
        "1 to 30 of 70",
        "31 to 60 of 70",
        "61 to 70 of 70",
    ]
    assert all(Image.open(BytesIO(file.content)).height < 2500 for each in replies for file in each.outgoing.files)
    assert "of 70" not in talk.say("sam", "more").text


def test_the_queue_goes_on_and_can_be_narrowed(talk):
    def listed(*replies):
        return sorted(int(number) for each in replies for number in re.findall(r"\*\*R(\d+)\*\*", each.text))

    assert listed(*pages(talk.tell_desk, "queue")) == list(range(1, 61))
    assert listed(talk.tell_desk("queue INS-07")) == [7]
    assert "Other requests that wait: 59" in talk.reply.text
    assert listed(talk.tell_desk("queue @ana")) == [59, 60]
    assert talk.tell_desk("queue INS-65").text.startswith("No such request is waiting. Others that are: 60.")


def test_each_person_has_their_own_place_in_chinese_too(talk):
    talk.say("sam", "我的预约")
    talk.say("ana", "instruments")
    assert "第 26 到 50 条，共 58 条" in talk.say("sam", "更多").text
    assert "31 to 60 of 70" in talk.say("ana", "More.").text


def test_a_name_that_fits_many_offers_the_first_and_takes_any(talk):
    asked = talk.say("mei", "oven Wednesday 9-10am")
    assert (asked.text.count("INS-"), "first 25 of 70" in asked.text) == (25, True)
    assert (talk.say("mei", "INS-66").outcome, talk.reply.instrument) == ("pending", "INS-66")


@pytest.mark.parametrize(
    "text", ["queue sem", "queue for the SEM", "queue @ana", "ana's queue", "待审批 sem", "队列 @ana", "sem 的待审批"]
)
def test_the_queue_is_narrowed_only_by_what_the_message_names(text):
    with open_talk() as talk:
        talk.enrol("sam", "ana")
        talk.train("ana")
        talk.pending("sam", "furnace", "Tue 09:00-10:00")
        talk.pending("ana", "sem", "Tue 09:00-10:00")
        with talk.nothing_recorded():
            assert re.findall(r"R\d", talk.tell_desk(text).text) == ["R2"]
            talk.tell_desk("is the furnace free tomorrow?")
            for whole in ("queue", "what's waiting?"):
                assert re.findall(r"R\d", talk.tell_desk(whole).text) == ["R1", "R2"]


def test_standing_approvals_and_their_digest_go_on():
    with open_talk() as talk:
        for day in range(1, 28):
            talk.desk(RequestGrant(instruments=("furnace",), until=f"2027-03-{day:02}"))
            talk.decide()
        for number in range(62):
            talk.ask("sam", "furnace", f"2027-02-{1 + number // 10:02} 1{number % 10}:00-1{number % 10}:30")
        for text, letter, count in (("grants", "G", 27), ("digest", "R", 62)):
            shown = "".join(each.text for each in pages(talk.tell_desk, text))
            assert re.findall(rf"\*\*{letter}(\d+)\*\*", shown) == [str(each) for each in range(1, count + 1)]


def test_a_warning_counts_the_faults_that_it_leaves_out():
    with open_talk() as talk:
        for number in range(5):
            talk.member("ana", ReportFault(instrument="furnace", description=UserText(f"Element {number}")))
        assert "and 2 more" in talk.say("sam", "book furnace tomorrow 9-10").text


def test_after_other_talk_next_answers_its_question(talk):
    talk.say("ben", "instruments")
    assert talk.say("ben", "book INS-02 Monday 9-10am").outcome == "question"
    assert "of 70" not in talk.say("ben", "next").text


@pytest.mark.parametrize("text", ["queue Wednesday", "which requests are for Wednesday?", "what is pending for 6 Jan?"])
def test_the_queue_of_one_day(text):
    with open_talk() as talk:
        talk.pending("sam", "furnace", "Tue 09:00-10:00")
        talk.pending("ana", "furnace", "Wed 09:00-10:00")
        assert re.findall(r"R\d", talk.tell_desk(text).text) == ["R2"]
        assert re.findall(r"R\d", talk.tell_desk("what's waiting today?").text) == ["R1", "R2"]


def test_many_requests_that_are_described_share_one_card():
    with open_talk() as talk:
        for day, hour in product(("Tue", "Wed"), range(10, 17)):
            talk.pending("sam", "furnace", f"{day} {hour}:00-{hour}:30")
        before = len(talk.open_cards())
        talk.tell_desk("approve all requests for Wednesday")
        assert len(talk.open_cards()) == before + 1
        assert isinstance(talk.decide(), SecondStep)
        talk.decide()
        assert [each.request for each in talk.bookings()] == [f"R{number}" for number in range(8, 15)]
