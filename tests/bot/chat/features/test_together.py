"""Where two features meet."""

from datetime import date

import pytest

from ledger.booking.outages.state import known_outage
from ledger.booking.outages.tools import ChangeOutage, RequestOutage
from ledger.booking.series import ProposeSeries
from tests.bot.chat.features.test_calendars import files_to, state
from tests.support.ledgers import at, between, span


def retire(talk, instrument):
    talk.configure(
        instruments=tuple(each for each in talk.read(lambda tx: tx.lab.instruments) if each.id != instrument)
    )


def test_an_outage_over_a_series_with_a_pending_move_changes_no_dates_uid(talk):
    days = tuple(date(2027, 1, day) for day in (5, 6, 7))
    talk.member("ana", ProposeSeries(instrument="furnace", **between("Tue 09:00-10:00"), days=days))
    talk.decide()
    talk.move("ana", "R1", "Fri 09:00-10:00", starting=at("Thu 09:00"))
    talk.desk(RequestOutage(instrument="furnace", **between("Wed 08:00-12:00")))
    talk.decide()
    talk.decide()
    assert state(files_to(talk, "ana")[-1]) == {
        "R1-1": span("Tue 09:00-10:00"),
        "R1-2": "cancelled",
        "R1-3": span("Fri 09:00-10:00"),
    }


def test_a_batch_that_books_nothing_does_not_close_as_booked(talk):
    talk.tell_desk("train @ana sem")
    talk.pending("ana", "sem", "Tue 09:00-10:00")
    card = talk.tell_desk("approve all").card
    talk.tell_desk("untrain @ana sem")
    talk.decide(card=card)
    assert (talk.reply.outcome, talk.card(card).state) == ("refused", "failed")
    assert "R1" in talk.reply.text
    assert talk.shown(card).outcome != "booked"


def test_whoever_asked_for_an_outsider_hears_of_the_lapse(talk):
    talk.tell_desk('book furnace tomorrow 09:00-10:00 for "Dr. Wu"')
    talk.tick("Tue 10:30")
    [notice] = talk.told("rao")
    assert (notice.outcome, notice.request, notice.outgoing.to.bot) == ("declined", "R1", "desk")


def test_a_lapsed_hand_over_is_not_called_a_move(talk):
    talk.enter("S. Lee", "furnace", "Tue 09:00-10:00")
    talk.tell_desk("hand R1 to @sam")
    talk.tick("Tue 10:30")
    [notice] = talk.told("sam")
    assert notice.text.startswith(("**Lapsed, not booked.**", "**已过期，没有约上**"))


def test_a_retired_instrument_is_not_offered(talk):
    talk.pending("ana", "furnace", "Tue 09:00-10:00")
    retire(talk, "furnace")
    talk.tick("Tue 10:30")
    [notice] = talk.told("ana")
    assert len(notice.text.splitlines()) == 1


@pytest.mark.parametrize(("instrument", "words"), [("furnace", "remove manager of {}"), ("INS-07", "解除负责人 {}")])
def test_the_manager_of_a_retired_instrument_can_be_removed(talk, instrument, words):
    known = talk.read(lambda tx: tx.lab.instruments)
    talk.configure(instruments=(known[0], known[1].model_copy(update={"id": instrument})))
    talk.tell_desk(f"manager @sam {instrument}")
    talk.decide()
    retire(talk, instrument)
    talk.tell_desk(words.format(instrument))
    assert len(talk.events("approver_removed")) == 1


def test_a_refusal_for_taken_time_names_words_that_join_the_waitlist(talk):
    talk.book("ana", "furnace", "Tue 09:00-10:00")
    assert "frees up" not in talk.say("ana", "book furnace tomorrow 09:30-10:30").text
    for words in ("tell me if it frees up", "空出来了通知我"):
        refusal = talk.say(
            "ben", "book furnace tomorrow 09:00-10:00" if words.isascii() else "预约 furnace 明天 09:00-10:00"
        )
        assert f"`{words}`" in refusal.text
        assert "W1" in talk.say("ben", words).text


def test_someone_displaced_can_wait_for_their_time(talk):
    talk.book("ana", "furnace", "Tue 09:00-10:00")
    talk.desk(RequestOutage(instrument="furnace", **between("Tue 08:00-12:00")))
    talk.decide()
    assert "W1" in talk.say("ana", "tell me if it frees up").text


def test_an_outage_is_extended_by_days_of_the_labs_clock(talk):
    talk.desk(RequestOutage(instrument="furnace", end=at("2027-03-27 12:00")))
    talk.decide()
    assert talk.tell_desk("extend X1 by two days").outcome == "card"
    talk.decide()
    assert talk.read(lambda tx: known_outage(tx.db, "X1")).slot.end == at("2027-03-29 12:00")
    talk.desk(ChangeOutage(outage="X1"))
    talk.decide()
    assert talk.tell_desk("extend X1 by two days").code == "open_ended"


@pytest.mark.parametrize(
    ("words", "event"),
    [
        ("@ana and @mei are trained on sem", "training_recorded"),
        ("@ana 和 @mei 已通过 sem 培训", "training_recorded"),
        ("@ben and @sam are no longer trained on sem", "training_revoked"),
    ],
)
def test_of_two_trainees_neither_is_dropped(talk, words, event):
    talk.train("ben")
    talk.train("sam")
    before = len(talk.events(event))
    talk.tell_desk(words)
    assert len(talk.events(event)) == before + 2


def test_bold_type_in_a_reason_is_no_second_thought_but_a_lone_asterisk_is(talk):
    talk.pending("sam", "furnace", "Tue 09:00-10:00")
    assert talk.tell_desk("decline R1 *approve").outcome == "question"
    assert talk.tell_desk("decline R1 **no gas**, your card was late").outcome == "declined"
