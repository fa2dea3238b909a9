"""What is kept of the small tables is always what reading them would give."""

from contextlib import suppress
from decimal import Decimal

import pytest

from ledger.booking.faults import ReportFault, open_faults
from ledger.booking.outages.state import unended_outages
from ledger.booking.outages.tools import EndOutage, RequestOutage
from ledger.booking.use.tariffs import all_tariffs
from ledger.core import notes
from ledger.core.setup import read_setup
from ledger.core.values import holder_of
from ledger.people.approvers.state import all_seats
from ledger.people.approvers.tools import NameManager, RemoveApprover
from ledger.people.roster.names import Person, all_people, by_username, note_person, usernames
from ledger.people.roster.state import former_members, roster
from ledger.people.roster.tools import UpdateRoster
from tests.support.ledgers import DATABASES, empty_database, open_story


def everything(tx):
    kept = [each(tx.db) for each in (read_setup, roster, former_members, all_people, usernames, by_username, all_seats)]
    kept += [open_faults(tx.db), unended_outages(tx.db), notes.read_all(tx)]
    return [*kept, all_tariffs(tx.db).at(tx.now)]


def plainly(tx):
    tx.db.stamps.clear()
    return everything(tx)


@pytest.mark.parametrize("database", DATABASES)
def test_each_change_shows_at_once_and_one_that_is_rolled_back_never(database, tmp_path):
    with empty_database(database, tmp_path) as url, open_story(url) as story, open_story(url, create=False) as other:
        changes = (
            lambda: other.enrol("sam", "ana"),
            lambda: other.write(lambda tx: note_person(tx, Person("id-sam", "samuel"))),
            lambda: other.by_card(NameManager(username="ana", instrument="sem")),
            lambda: other.configure_instrument("sem", rate=Decimal(5)),
            lambda: other.desk(RemoveApprover(username="ana", instrument="sem")),
            lambda: other.member("sam", ReportFault(instrument="sem")),
            lambda: other.by_card(RequestOutage(instrument="sem")),
            lambda: other.desk(EndOutage(instrument="sem")),
            lambda: other.write(lambda tx: notes.leave(tx, notes.AUDITED, "ok")),
            lambda: other.operator(UpdateRoster(gone=(holder_of("id-ana", "ana"),))),
        )
        for change in changes:
            before = story.read(everything)
            change()
            assert before != story.read(everything) == story.read(plainly)

        with suppress(InterruptedError), story.ledger.write() as tx:
            note_person(tx, Person("id-sam", "mistake"))
            assert usernames(tx.db)["id-sam"] == "mistake"
            raise InterruptedError
        assert story.read(everything) == story.read(plainly)
        assert story.read(lambda tx: roster(tx.db)) is story.read(lambda tx: roster(tx.db))
