"""An outage, a closure or a card that no longer holds as it was, and what those whom it touched are offered."""

from datetime import date

import pytest

from ledger.booking.outages.state import unended_outages
from ledger.core.lab import Group
from tests.support.ledgers import span
from tests.support.talk import MEMBERS, open_talk


@pytest.fixture
def talk():
    with open_talk() as talk:
        yield talk


def by_card(talk, *orders):
    for each in orders:
        talk.tell_desk(each)
        talk.decide()


@pytest.mark.parametrize(
    "answer", ["yes", "great can i have my wednesday slot back", "I'll have my original slot back"]
)
@pytest.mark.parametrize("is_moved", [True, False])
def test_time_that_an_outage_took_is_offered_again_once_it_is_free(talk, is_moved, answer):
    talk.book("ana", "furnace", "Wed 09:00-13:00")
    by_card(talk, "outage furnace Wednesday 08:00-17:00: service")
    by_card(talk, "engineer rang, its friday now not wednesday") if is_moved else talk.tell_desk("end X1")
    assert "free again" in talk.told("ana")[0].text
    talk.say("ana", answer)
    assert (talk.result.revision.slots, talk.result.revision.purpose) == ((span("Wed 09:00-13:00"),), None)


def test_whoever_a_moved_outage_displaces_hears_only_that(talk):
    talk.book("ana", "furnace", "Thu 09:00-10:00")
    by_card(talk, "outage furnace Wednesday 08:00-17:00: service", "move X1 to Thursday")
    assert not any("has changed" in each.text for each in talk.told("ana"))
    assert any("R1" in each.text for each in talk.told("ana"))


@pytest.mark.parametrize(
    ("order", "when"),
    [
        ("extend the furnace outage to thursday noon", "2027-01-13 08:00 to 2027-01-14 12:00"),
        ("service will run into thursday too, til noon", "2027-01-13 08:00 to 2027-01-14 12:00"),
        ("move X1 to Friday", "2027-01-15 08:00-17:00"),
    ],
)
def test_a_weekday_is_counted_from_the_outage(talk, order, when):
    by_card(talk, "outage furnace 13 Jan 08:00-17:00: service", order)
    assert [each.slot for each in talk.read(lambda tx: unended_outages(tx.db))] == [span(when)]


@pytest.mark.parametrize(
    ("order", "closed"),
    [
        ("reopen lab 2027-01-18", []),
        ("cancel the closure on the 18th", []),
        ("重新开放实验室 2027-01-18", []),
        ("cancel the closure for the 18th only", [19, 20]),
        ("reopen the lab on the 19th only", [18, 20]),
        ("reopen the lab from the 19th", [18]),
        ("the lab is open on the 18th and the 20th after all", [19]),
    ],
)
def test_reopening_reaches_no_further_than_was_said(talk, order, closed):
    talk.book("ana", "furnace", "2027-01-18 09:00-10:00")
    by_card(talk, "close lab 2027-01-18 to 2027-01-20: holiday", order)
    lab = talk.read(lambda tx: tx.lab)
    assert [day for day in (18, 19, 20) if lab.closure_during(lab.days(date(2027, 1, day)))] == closed


def test_the_hours_name_the_closures_that_are_to_come(talk):
    by_card(talk, "close lab 2027-01-18: holiday")
    assert "Closed all day:** Mon 18 Jan" in talk.say("ana", "are you open on the 18th?").text


@pytest.mark.parametrize("answer", ["yes", "can i have one of the other machines at 10 then"])
def test_whoever_loses_one_of_a_pool_is_offered_another_at_the_same_time(talk, answer):
    own = talk.read(lambda tx: tx.lab.instruments)
    pooled = ("furnace", "confocal")
    talk.configure(instruments=tuple(it.model_copy(update={"pool": "rigs"}) if it.id in pooled else it for it in own))
    talk.say("ben", "furnace Tuesday 10-11")
    talk.pending("ana", "furnace", "Tue 10:00-11:00")
    talk.decide()
    assert "(confocal) is free" in talk.told("ben")[0].text
    talk.say("ben", answer)
    assert (talk.result.revision.instrument, talk.result.revision.slots) == ("confocal", (span("Tue 10:00-11:00"),))


def test_a_card_for_several_does_not_choose_between_rivals_that_it_never_showed(talk):
    for name, when in (("ana", "Tue 09:00-10:00"), ("ben", "Wed 09:00-10:00"), ("sam", "Thu 09:00-10:00")):
        talk.pending(name, "furnace", when)
    card = talk.tell_desk("approve all").card
    talk.say("ben", "move R2 to Tuesday 9-10")
    assert "newer revision" in talk.shown(card).text
    talk.decide(card=card)
    assert [each["data"]["request"] for each in talk.events("committed")] == ["R3"]
    assert "R2 now asks for the same time" in talk.reply.text


@pytest.mark.parametrize(
    "order",
    ["oops, sam's training was on the furnace not the sem", "take sam off the sem list and put him on furnace"],
)
def test_a_training_on_the_wrong_instrument_is_put_right(talk, order):
    for each in ("train @sam sem", order, "yes", "trained"):
        listed = talk.tell_desk(each).text
    assert ("(furnace)" in listed, "(sem)" in listed) == (True, False)


def test_an_outage_that_ends_sooner_offers_the_time_that_it_frees(talk):
    talk.book("ana", "furnace", "Wed 14:00-15:00")
    by_card(talk, "outage furnace Wednesday 08:00-17:00: service")
    talk.tell_desk("extend X1 until Wednesday 12:00")
    talk.say("ana", "yes")
    assert talk.result.revision.slots == (span("Wed 14:00-15:00"),)


@pytest.mark.parametrize(
    "order",
    [
        "close lab 2027-01-18 and limit furnace bookings to 3 hours",
        "move X1 to Wednesday and outage confocal Friday 9-12",
    ],
)
def test_two_orders_at_the_desk_bring_two_cards(talk, order):
    by_card(talk, "outage furnace Tuesday 08:00-17:00: service")
    talk.tell_desk(order)
    assert len(talk.events("card_issued")) == 3


@pytest.mark.parametrize("is_approved", [True, False])
@pytest.mark.parametrize(
    ("news", "when"),
    [
        ("furnace service postponed to the 15th", "2027-01-15 08:00-12:00"),
        ("engineer rang, furnace service is now friday instead", "Fri 08:00-12:00"),
        ("furnace service moved to thursday 2pm", "Thu 14:00-18:00"),
    ],
)
def test_news_of_a_move_leaves_one_outage_whether_or_not_its_card_was_answered(talk, is_approved, news, when):
    talk.tell_desk("outage furnace Wednesday 08:00-12:00: service")
    if is_approved:
        talk.decide()
    assert "cannot" not in talk.tell_desk(news).text
    talk.decide()
    assert not talk.open_cards()
    assert [each.slot for each in talk.read(lambda tx: unended_outages(tx.db))] == [span(when)]


@pytest.mark.parametrize(
    ("order", "when", "account"),
    [
        ("correct U1 to 14:00-16:00", "2026-12-30 14:00-16:00", "K200"),
        ("correct U1 to 29 dec 09:00-11:00 account: K100", "2026-12-29 09:00-11:00", "K100"),
        ("U1 should be on K100 not K200", "2026-12-30 09:00-12:00", "K100"),
    ],
)
def test_use_that_was_entered_is_corrected_by_its_id(talk, order, when, account):
    talk.configure(groups=(Group(name="Khan lab", members=("sam",), accounts=("K100", "K200")),))
    talk.say("sam", "hi")
    by_card(talk, "sam was on the furnace wednesday 30 dec 9-12, bill K200", order)
    talk.tell_desk("charges for December 2026")
    [charge] = talk.result.charges
    assert (charge.line.used, charge.payer.account) == (span(when), account)


@pytest.mark.parametrize("order", ["will did his sem training today", "mark will as trained on the sem"])
def test_a_member_whose_name_is_a_word_is_not_taken_for_the_last_one(talk, order, monkeypatch):
    monkeypatch.setattr("tests.support.talk.MEMBERS", (*MEMBERS, "will"))
    talk.say("will", "hi")
    talk.tell_desk("train @sam sem")
    assert "`@will` is trained" in talk.tell_desk(order).text
