"""Synthetic ledgers with a long past: 50 people book ten instruments 30 times a day, each time by card.

A booking is four events, so 100,000 bookings are nine years and 400,000 events. The newest lie two weeks ahead.
"""

import shutil
import sys
import tempfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

from benchmarks.measuring import CACHE
from ledger.booking.requests.approvals import ask_approver
from ledger.booking.requests.events import Committed, Proposed
from ledger.booking.requests.state import Revision
from ledger.cards.state import CardClosed
from ledger.core.callers import Caller, Level, Role
from ledger.core.events import digest
from ledger.core.lab import Instrument
from ledger.core.storage.engines import MIGRATIONS
from ledger.core.storage.tables import metadata
from ledger.core.values import Slot, holder_of
from ledger.people.roster.names import Person, note_person
from tests.support.ledgers import LAB, PI, at, open_story
from tests.support.postgres import fresh_schema

INSTRUMENTS = tuple(Instrument(id=f"INS-{number:02}", name=f"Instrument {number}") for number in range(1, 11))
PEOPLE = tuple(f"member{number}" for number in range(50))
TODAY = LAB.day_of(at("Mon 08:00"))
_AT_ONCE = 1000


def booking(number):
    """Instrument, holder and slot. They go back in time, so a shorter history is the newest part of a longer one."""
    days_back, place = divmod(number // len(INSTRUMENTS), 3)
    start = LAB.at(TODAY + timedelta(days=14 - days_back), 60 * (9 + 3 * place))
    return (
        INSTRUMENTS[number % len(INSTRUMENTS)].id,
        PEOPLE[number * 7 % len(PEOPLE)],
        Slot(start, start + timedelta(hours=2)),
    )


def free_slot(number):
    """Early mornings and evenings of the coming two weeks."""
    hour, day = divmod(number // len(INSTRUMENTS), 13)
    start = LAB.at(TODAY + timedelta(days=1 + day), 60 * (hour if hour < 9 else hour + 9))
    return (
        INSTRUMENTS[number % len(INSTRUMENTS)].id,
        PEOPLE[number % len(PEOPLE)],
        Slot(start, start + timedelta(hours=1)),
    )


@contextmanager
def story_with(bookings, database):
    """A throw-away ledger with that many bookings: a copy of one that is kept for the next run."""
    original = kept(bookings)
    if database == "postgresql":
        with fresh_schema() as url, open_story(url) as story:
            copy_rows(original, story)
            yield story
        return
    with (
        tempfile.TemporaryDirectory(dir=CACHE) as folder,
        open_story(f"sqlite:///{shutil.copy(original, folder)}", create=False) as story,
    ):
        yield story


def kept_ledgers():
    """A folder for each schema."""
    return CACHE / digest("".join(each.read_text() for each in sorted(MIGRATIONS.glob("versions/*.py"))))[:12]


def kept(bookings):
    """The path of a SQLite ledger with that many bookings, made once from the largest smaller one."""
    folder = kept_ledgers()
    path, draft = folder / f"{bookings}.db", folder / "draft"
    if not path.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        smaller = max((int(each.stem) for each in folder.glob("*.db") if int(each.stem) < bookings), default=0)
        if smaller:
            shutil.copy(folder / f"{smaller}.db", draft / "new")
        with open_story(f"sqlite:///{draft / 'new'}", create=not smaller) as story:
            _fill(story, bookings)
        Path(draft, "new").rename(path)
    return path


def copy_rows(path, story):
    with (
        open_story(f"sqlite:///{path}", create=False) as source,
        source.ledger.read() as ours,
        story.ledger.write() as tx,
    ):
        for table in metadata.sorted_tables:
            tx.db.execute(table.delete())
            columns = ", ".join(f'"{name}"' for name in table.columns.keys())  # noqa: SIM118 (not a dict)
            with tx.db.connection.connection.cursor().copy(f'COPY "{table.name}" ({columns}) FROM STDIN') as copy:
                for row in ours.db.stream(sa.text(f'SELECT {columns} FROM "{table.name}"')):
                    copy.write_row(row)
        tx.db.execute(sa.text("SELECT setval(pg_get_serial_sequence('inbox', 'number'), max(number)) FROM inbox"))
    story.by_hand("ANALYZE")


def _fill(story, bookings):
    story.configure(instruments=INSTRUMENTS)
    for first in range(story.read(lambda tx: tx.last_number("R")), bookings, _AT_ONCE):
        with story.ledger.write() as tx:
            for name in (PI, *PEOPLE):
                note_person(tx, Person(f"id-{name}", name))
            for number in range(first, min(first + _AT_ONCE, bookings)):
                instrument, name, slot = booking(number)
                what = {"holder": holder_of(f"id-{name}", name), "instrument": instrument, "slots": (slot,)}
                book_by_card(tx, Revision(request=f"R{number + 1}", revision=1, **what))
        print(f"\rMaking a ledger: {min(first + _AT_ONCE, bookings)} of {bookings} bookings", end="\r", file=sys.stderr)


def book_by_card(tx, revision):
    """The events of a request and its approval. No rule is asked, as the time is mostly past."""
    tx.act_as(Caller(Role.PROPOSER, revision.holder.user, revision.holder.name.raw), Level.OWN, "tool:propose_booking")
    content_hash = tx.record(Proposed(content=revision, hash=digest(revision.content))).hash
    card = ask_approver(tx, revision, content_hash, tx.pi.user)
    tx.act_as(Caller(Role.CARD, tx.pi.user, PI), Level.PERSON, f"card:{card}")
    tx.record(Committed(request=revision.request, revision=1, hash=content_hash, basis="card", card=card))
    tx.record(CardClosed(card=card, how="approved"))
