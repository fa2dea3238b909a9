"""What the reader is handed with a message, and what becomes of a "yes"."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from pydantic import ValidationError

from bot.chat.grammar.reading import Confirmed, Held, Memory, Offer, Reading, Say, Scene
from bot.chat.reader.reader import read
from bot.chat.wording.bots import bot_names
from ledger.booking import calendar
from ledger.booking.desk import asks_in_scope
from ledger.core import notes
from ledger.core.callers import LAB_PROJECT, Caller, Role
from ledger.core.tools import Action
from ledger.core.transaction import Transaction
from ledger.gate import tools_for
from ledger.people.roster.names import find_person, name_of

LONGEST_MESSAGE = 4000


def scene_for(tx: Transaction, caller: Caller, written: datetime, memory: Memory, *, overheard: bool = False) -> Scene:
    assert caller.user is not None
    if caller.role is Role.DESK:
        entries = [(each, False) for each in asks_in_scope(tx, caller.user)]
    elif caller.project not in (None, LAB_PROJECT):
        entries = []
    else:
        entries = [(each, False) for each in calendar.asked_by(tx.db, caller.user, tx.now)]
        entries += [(each, True) for each in calendar.booked_by(tx.db, caller.user, tx.now)]
    names = {holder: name_of(tx, holder) for holder in {each.holder for each, _ in entries}}
    held = tuple(Held(each.request, each.instrument, each.slot, booked, names[each.holder]) for each, booked in entries)
    person, bots = find_person(tx, caller.user), tuple(bot_names(notes.read_all(tx)).values())
    language = (person and person.language) or tx.lab.language
    return Scene(tx.lab, written, caller.role, caller.username, language, held, memory, overheard, bots, caller.project)


def understand(text: str, scene: Scene) -> Reading:
    """The meaning that comes back is an action, something to say, or None for chatter."""
    if len(text) > LONGEST_MESSAGE:
        too_long = Say("router.too_long", {"limit": LONGEST_MESSAGE}, "refused", "message_too_long")
        return Reading(scene.language, None if scene.overheard else too_long, scene.memory)
    reading = read(text, scene)
    if isinstance(reading.meaning, Confirmed):
        return replace(reading, meaning=_offered(reading.meaning.offer, scene.role))
    return reading


def _offered(offer: Offer, role: Role) -> Action | Say:
    for tool in tools_for(role):
        if tool.name == offer.tool:
            with suppress(ValidationError):
                action: Action = tool.action.model_validate(offer.arguments)
                return action
    return Say("refusal.not_permitted", outcome="refused", code="not_permitted")
