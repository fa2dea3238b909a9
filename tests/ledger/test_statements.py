"""Statements that are run on the driver, and answers that are not read twice."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from ledger.errors import StorageFault
from ledger.features.setup import ConfigureLab
from ledger.mail.people import Profile, people, profile, remember
from ledger.state import calendar
from ledger.state.outages import outages
from ledger.toolbox import perform
from ledger.tools import OPERATOR
from ledger.values import Slot
from tests.support.ledgers import LAB, at, open_story, span

OUTAGE = {"id": "O1", "instrument": "sem", "start": at("Tue 09:00"), "end": at("Wed 09:00"), "reason": None}


def test_rows_come_back_as_sqlalchemy_would_give_them(story):
    by_time = sa.select(outages).where(outages.c.end > sa.bindparam("after"), outages.c.id.contains("O")).limit(5)
    by_list = sa.select(outages).where(outages.c.id.in_(sa.bindparam("ids", expanding=True)))
    with story.ledger.write() as tx:
        assert tx.db.execute(outages.insert(), OUTAGE | {"ended": True}).rowcount == 1
        for query, values in ((by_time, {"after": at("Tue 10:00")}), (by_list, {"ids": ["O1", "O2"]})):
            row = tx.db.execute(query, values).one()
            assert row._asdict() == tx.db.connection.execute(query, values).one()._asdict() == OUTAGE | {"ended": True}
            assert row.ended is True


def test_one_update_serves_different_columns(story):
    change = outages.update().where(outages.c.id == sa.bindparam("of"))
    with story.ledger.write() as tx:
        tx.db.execute(outages.insert(), OUTAGE | {"ended": False})
        tx.db.execute(change, {"of": "O1", "reason": "filament"})
        tx.db.execute(change, {"of": "O1", "ended": True})
        assert tx.db.execute(sa.select(outages.c.reason, outages.c.ended)) == [("filament", True)]


def test_an_error_does_not_show_what_people_wrote_and_undoes_the_transaction(story):
    def twice(tx):
        for _ in range(2):
            tx.db.execute(outages.insert(), OUTAGE | {"ended": False, "reason": "private " + "words"})

    with pytest.raises(sa.exc.IntegrityError) as error:
        story.write(twice)

    assert "private words" not in str(error.value)
    assert story.read(lambda tx: tx.db.execute(sa.select(outages))) == []


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_connection_that_is_cut_is_a_fault_and_is_not_used_again(story):
    with pytest.raises(StorageFault):
        story.by_hand("SELECT pg_terminate_backend(pg_backend_pid())")
    assert story.pending("ana", "confocal", "Tue 14:00-15:00") == "R1"


def test_a_recalled_answer_ends_with_a_write_and_with_its_transaction(story):
    with story.ledger.write() as tx:
        assert profile(tx, "id-ana") is None
        remember(tx, Profile("id-ana", "ana"))
        assert profile(tx, "id-ana").username == "ana"
    with open_story(story.url, create=False) as other:
        other.write(lambda tx: tx.db.execute(people.update(), {"username": "ann"}))
    assert story.read(lambda tx: profile(tx, "id-ana")).username == "ann"


@pytest.mark.parametrize("elsewhere", [False, True], ids=["this process", "another process"])
def test_a_writer_sees_the_rules_as_they_have_just_been_changed(story, elsewhere):
    story.pending("ana", "confocal", "Tue 14:00-15:00")
    with open_story(story.url, create=False) as other:
        (other if elsewhere else story).operator(ConfigureLab(lab=LAB.model_copy(update={"name": "Renamed"})))
    assert story.write(lambda tx: tx.lab.name) == "Renamed"


def test_rules_that_were_rolled_back_are_not_handed_on(story):
    def fails(tx):
        perform(tx, OPERATOR, ConfigureLab(lab=LAB.model_copy(update={"name": "Renamed"})))
        raise ZeroDivisionError(tx.lab.name)

    story.pending("ana", "confocal", "Tue 14:00-15:00")
    with pytest.raises(ZeroDivisionError, match="Renamed"):
        story.write(fails)
    assert story.write(lambda tx: tx.lab.name) == LAB.name


def test_the_short_walk_finds_every_booking_that_touches_a_period(story):
    taken = [span(each) for each in ("Tue 09:00-10:00", "Tue 10:00-11:00", "Tue 12:00-16:00", "Tue 17:00-18:00")]
    for slot in taken:
        story.book("ana", "furnace", slot)
    story.book("ben", "confocal", "Tue 13:00-14:00")
    moments = [at("Tue 08:00") + timedelta(minutes=30 * step) for step in range(23)]

    with story.ledger.read() as tx:
        for period in (Slot(start, end) for start in moments for end in moments if start < end):
            found = [each.slot for each in calendar.booked_on(tx.db, "furnace", period)]
            assert found == [slot for slot in taken if slot.overlaps(period)], period


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_read_that_fails_among_its_rows_leaves_no_snapshot_behind(story):
    story.by_hand("INSERT INTO people VALUES ('a', CAST(x'ff' AS TEXT), NULL, NULL), ('b', 'b', NULL, NULL)")
    with pytest.raises(StorageFault) as kept:
        story.read(lambda tx: tx.db.execute(sa.select(people)))
    with open_story(story.url, create=False) as other:
        other.write(lambda tx: remember(tx, Profile("id-ana", "ana")))
    assert story.read(lambda tx: profile(tx, "id-ana")), kept
