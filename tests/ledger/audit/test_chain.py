"""Rows changed by hand: the audit fails, and says where."""

import json

import pytest
import sqlalchemy as sa

from ledger.audit import chain as audit
from ledger.core.events import canonical, digest
from ledger.core.storage.tables import events
from tests.support.ledgers import DATABASES, empty_database, open_story

LAST = 9


@pytest.fixture(scope="module", params=DATABASES)
def lived_in(request, tmp_path_factory):
    """Events 3 to 6 book R1 on card A1, 7 and 8 leave R2 pending on A2, and 9 is a training."""
    with empty_database(request.param, tmp_path_factory.mktemp("audit")) as url, open_story(url) as story:
        story.book("ana", "confocal", "Tue 14:00-15:00")
        story.pending("ben", "furnace", "Wed 09:00-10:00")
        story.train("ana")
        yield story


@pytest.fixture
def tx(lived_in):
    """A transaction that is rolled back, so that one ledger serves every test."""
    with lived_in.ledger.write() as opened:
        assert audit.verify(opened).seq == LAST
        yield opened
        opened.db.connection.exec_driver_sql("ROLLBACK")
        opened.db.begin(writing=True)


def complaint(tx):
    with pytest.raises(audit.Broken) as broken:
        audit.verify(tx)
    return str(broken.value)


def rewrite(tx, seq, change):
    """Change an event, and give it the hash of its new text."""
    body = json.loads(tx.db.scalar(sa.select(events.c.body).filter_by(seq=seq)))
    change(body)
    tx.db.execute(events.update().filter_by(seq=seq).values(body=canonical(body), hash=digest(canonical(body))))


@pytest.mark.parametrize(
    ("edit", "where"),
    [
        ("UPDATE events SET body = replace(body, 'id-rao', 'id-eve') WHERE seq = 5", "event 5: its text does not"),
        ("UPDATE events SET hash = 'f00' WHERE seq = 5", "event 5: its text does not match"),
        ("DELETE FROM events WHERE seq = 1", "event 1: it is missing"),
        ("DELETE FROM events WHERE seq = 5", "event 5: it is missing"),
        (f"DELETE FROM events WHERE seq = {LAST}", f"event {LAST}: it is missing"),
        ("DELETE FROM events", "event 1: it is missing"),
        ("UPDATE events SET seq = 0 WHERE seq = 5", "event 1: a row numbered 0"),
        (f"INSERT INTO events SELECT seq + 1, hash, body FROM events WHERE seq = {LAST}", f"event {LAST + 1}: it does"),
        ("UPDATE head SET hash = 'f00'", "table head"),
        ("UPDATE head SET seq = seq - 1", "table head"),
        ("UPDATE head SET seq = seq + 1", f"event {LAST + 1}: it is missing"),
        ("DELETE FROM head", "table head"),
        ("INSERT INTO head SELECT 2, seq, hash FROM head", "table head"),
        ("UPDATE request_revisions SET state = 'booked'", "table request_revisions, request 'R2', revision 1: state"),
        ("UPDATE request_revisions SET content = '{}'", "table request_revisions, request 'R1', revision 1: content"),
        ("DELETE FROM request_revisions WHERE request = 'R1'", "table request_revisions, request 'R1', revision 1"),
        ("UPDATE bookings SET holder = 'id-eve'", "table bookings, request 'R1', start '2027-01-05T13:00:00Z': holder"),
        ("UPDATE bookings SET \"end\" = 'later'", "table bookings, request 'R1', start '2027-01-05T13:00:00Z': end"),
        ("UPDATE bookings SET start = 'sooner'", "table bookings, request 'R1'"),
        ("DELETE FROM bookings", "table bookings, request 'R1'"),
        ("INSERT INTO bookings SELECT *, 1, 'card' FROM requested_slots", "table bookings, request 'R2'"),
        ("UPDATE cards SET addressee = 'id-ben' WHERE handle = 'A2'", "table cards, handle 'A2': addressee"),
        ("UPDATE cards SET state = 'open'", "table cards, handle 'A1': state"),
        ("DELETE FROM cards WHERE handle = 'A1'", "table cards, handle 'A1'"),
        ("DROP TABLE cards", "table cards: it is missing"),
        ("ALTER TABLE bookings DROP COLUMN basis", "table bookings: its column basis is missing"),
    ],
)
def test_an_edit_is_found_and_placed(tx, edit, where):
    tx.db.connection.exec_driver_sql(edit)
    assert where in complaint(tx)


@pytest.mark.parametrize("table", ["counters", "setup", "trainings", "requested_slots"])
def test_the_other_state_tables_are_audited_too(tx, table):
    tx.db.connection.exec_driver_sql(f"DELETE FROM {table}")
    assert complaint(tx).startswith(f"table {table}, ")


def test_an_event_rewritten_with_a_fitting_hash_breaks_the_next_link(tx):
    rewrite(tx, 5, lambda body: body["actor"].update(username="eve"))
    assert complaint(tx).startswith("event 6: it does not follow from event 5")


def test_the_newest_event_rewritten_with_a_fitting_hash_is_not_the_head(tx):
    rewrite(tx, LAST, lambda body: body["actor"].update(username="eve"))
    assert complaint(tx).startswith(f"event {LAST}: it is not the one")


def test_an_event_of_an_unknown_kind_is_not_passed_over(tx):
    rewrite(tx, LAST, lambda body: body.update(type="granted_everything"))
    assert complaint(tx).startswith(f"event {LAST}: it cannot be replayed")
