"""Filling a calendar directly, past days too, for tests of what shows and sums it up."""

from bot.chat.grammar.reading import Scene
from bot.chat.reader.reader import read
from ledger.booking.outages.state import OutageDeclared
from ledger.booking.requests.events import Entered
from ledger.booking.requests.state import Revision
from ledger.core.callers import OPERATOR, Level, Role
from ledger.core.events import digest
from ledger.core.values import Holder, UserText
from tests.support.ledgers import LAB, PI, at, span


def enter(story, name, instrument, *slots, member=True):
    holder = Holder(user=f"id-{name}" if member else None, name=UserText(name))

    def step(tx):
        tx.act_as(OPERATOR, Level.GRANTED, "test")
        times = tuple(map(span, slots))
        new = Revision(request=tx.next_name("R"), revision=1, holder=holder, instrument=instrument, slots=times)
        tx.record(Entered(content=new, hash=digest(new.content), basis="import"))

    story.write(step)


def put_out_of_service(story, instrument, when):
    def step(tx):
        tx.act_as(OPERATOR, Level.GRANTED, "test")
        slot, name = span(when), tx.next_name("O")
        tx.record(OutageDeclared(outage=name, instrument=instrument, start=slot.start, end=slot.end, card="A0"))

    story.write(step)


def meaning_of(text, role=Role.PROPOSER):
    """As the PI's words, on Monday 4 January 2027."""
    return read(text, Scene(LAB, at("Mon 08:00"), role, PI, "en")).meaning
