"""A new PI, and a changed lab file."""

import pytest

from ledger.booking.desk import Queue
from ledger.booking.requests.card import Booked
from ledger.cards.terms import CardIsClosed, NotAddressee, Option
from ledger.core.lab import Instrument
from ledger.core.refusals import NotApprover
from ledger.core.store import Ledger
from ledger.core.tools import Recorded
from ledger.operating.binding import BindLab, NotBound, SetPi
from ledger.operating.lab_file import ConfigureLab, LabRecorded, PiEdited
from tests.support.basics import Clock
from tests.support.ledgers import BINDING, LAB, PI, Story, codes, open_story, span

TO_KIM = SetPi(user="id-kim", username="kim")


def test_a_new_pi_gets_the_open_cards_and_the_old_one_decides_nothing(story):
    story.pending("ana", "confocal", "Tue 14:00-15:00")

    assert story.operator(TO_KIM) == Recorded(changed=True, new_cards=1)

    with story.nothing_recorded():
        assert isinstance(story.answer(story.click("A1")), CardIsClosed)
        assert story.answer(story.click("A2")) == NotAddressee("A2")
        assert story.desk(Queue()) == NotApprover()
    assert isinstance(story.answer(story.click("A2"), by="kim"), Booked)
    assert len(story.events("pi_changed")) == 1
    story.verify()


def test_a_new_pi_is_asked_about_what_was_put_off_but_not_what_is_over_or_decided(story):
    story.pending("ana", "furnace", "Mon 09:00-10:00")
    story.book("ana", "furnace", "Tue 09:00-10:00")
    put_off = story.pending("ben", "furnace", "Wed 09:00-10:00")
    story.answer(story.click(story.card_for(put_off), Option.LATER))
    story.it_is("Mon 12:00")

    story.operator(TO_KIM)

    assert [(card.addressee, card.subject.id) for card in story.open_cards()] == [("id-kim", put_off)]


def test_naming_the_same_pi_again_keeps_the_cards(story):
    story.pending("ana", "confocal", "Tue 14:00-15:00")
    with story.nothing_recorded():
        assert story.operator(SetPi(user=BINDING.pi, username=PI)) == Recorded(changed=False)
    assert story.operator(SetPi(user=BINDING.pi, username="prof-rao")) == Recorded(changed=True)
    assert [card.handle for card in story.open_cards()] == ["A1"]


def test_there_is_no_pi_to_change_before_the_first_run(url):
    with Ledger.open(url, Clock(), create=True) as ledger:
        story = Story(ledger, url)
        story.operator(ConfigureLab(lab=LAB))
        assert story.operator(TO_KIM) == NotBound()
        assert story.configure(pi="kim") == LabRecorded(changed=True)


def test_whoever_has_the_pis_username_at_the_next_start_is_not_the_pi(story):
    with story.nothing_recorded():
        story.operator(BindLab(binding=BINDING.model_copy(update={"pi": "id-eve"})))
    assert story.read(lambda tx: tx.binding) == BINDING


def test_editing_the_pi_in_the_file_is_refused(story):
    with story.nothing_recorded():
        assert story.configure(pi="kim") == PiEdited(PI, "kim")


def test_after_a_change_of_pi_the_file_may_name_either(story):
    story.operator(TO_KIM)
    assert story.configure(name="Kim lab") == story.configure(pi="kim") == LabRecorded(changed=True)
    assert story.configure(pi=PI) == PiEdited("kim", PI)


def test_an_unchanged_file_is_no_event(story):
    with story.nothing_recorded():
        assert story.operator(ConfigureLab(lab=LAB)) == LabRecorded(changed=False)


def test_a_changed_file_binds_every_process_and_cancels_nothing(story):
    request = story.book("ana", "confocal", "Tue 14:00-18:00")
    with open_story(story.url, create=False) as other:
        other.pending("ben", "confocal", "Wed 14:00-18:00")
        story.configure_instrument("confocal", max_minutes=60)
        assert codes(other.ask("ben", "confocal", "Thu 14:00-18:00")) == ["too_long"]
    assert story.booked() == [(request, span("Tue 14:00-18:00"))]
    assert len(story.events("lab_configured")) == 2
    story.verify()


def test_a_retired_instrument_keeps_its_bookings_and_takes_no_more(story):
    booked = story.book("ana", "confocal", "Tue 14:00-15:00")
    waiting = story.pending("ben", "confocal", "Wed 14:00-15:00")
    story.configure(instruments=LAB.instruments[1:])
    assert codes(story.approve(waiting)) == ["unknown_instrument"]
    assert [each.request for each in story.bookings()] == [booked]


@pytest.mark.parametrize("away", [False, True], ids=["at once", "after a time away"])
def test_an_id_in_another_letter_case_keeps_its_bookings_requests_and_trainings(story, away):
    story.book("ana", "confocal", "Tue 14:00-15:00")
    waiting = story.pending("ana", "furnace", "Tue 14:00-15:00")
    story.train("ben")
    if away:
        story.configure(instruments=(Instrument(id="oven", name="Oven"),))

    story.configure(instruments=tuple(each.model_copy(update={"id": each.id.upper()}) for each in LAB.instruments))

    assert codes(story.ask("ben", "CONFOCAL", "Tue 14:00-15:00")) == ["conflict"]
    assert story.approve(story.pending("ben", "FURNACE", "Tue 14:00-15:00")).losers == (waiting,)
    story.book("ben", "SEM", "Tue 14:00-15:00")
    story.verify()
