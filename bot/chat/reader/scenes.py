"""What the reader is handed with a message."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import filterfalse

from bot.chat.grammar.reading import Asked, Held, Memory, Scene, Standing
from bot.chat.reader.desk_calendar import DeskCalendar, as_held
from bot.chat.wording.bots import bot_names
from ledger.booking import calendar
from ledger.booking.exchanges import agreed_by, open_exchanges
from ledger.booking.faults import open_faults
from ledger.booking.grants.coverage import instruments_granted
from ledger.booking.grants.state import grants_in_force
from ledger.booking.outages.card import outages_on_cards
from ledger.booking.outages.state import unended_outages
from ledger.booking.requests.state import Request, find_request, known_request, missed_since
from ledger.booking.use.lines import lines_in
from ledger.booking.waitlist.state import waits_of
from ledger.core import notes
from ledger.core.callers import LAB_PROJECT, Caller, Role
from ledger.core.derived import derived
from ledger.core.transaction import Transaction
from ledger.core.values import DAWN, Entry, RequestId, Slot, UserId
from ledger.gate import tools_for, tools_open_to
from ledger.hub.state.messages import MESSAGES, latest_private, needing_owner
from ledger.hub.tools.declaring import owned_by
from ledger.people.agents.state import all_agents
from ledger.people.approvers.authority import authority, is_approver, unexpired_seats
from ledger.people.projects import all_projects
from ledger.people.roster.names import all_people, name_of, usernames

_MOST_IDS = 10
_SECOND_THOUGHTS = timedelta(minutes=30)
_RECENT = timedelta(weeks=5)  # How far back "the same as last time" may reach.


def scene_for(
    tx: Transaction, caller: Caller, text: str, written: datetime, memory: Memory, *, overheard: bool
) -> Scene:
    """Its functions, and at the desk `held`, read the ledger as they are needed, and so only within the transaction."""
    user, known = caller.member, all_people(tx.db)
    own, others = _held(tx, caller, text, memory)
    scene = Scene(
        tx.lab,
        written,
        caller.role,
        caller.username,
        (user in known and known[user].language) or tx.lab.language,
        own,
        memory,
        overheard,
        tuple(bot_names(notes.read_all(tx)).values()),
        caller.project,
        _in_lower_case(usernames(tx.db)),
        others,
        agreed=partial(agreed_by, tx, user),
        waits=partial(waits_of, tx.db, user, tx.now),
        kept=partial(_dates_kept, tx),
        partners=partial(_partners, tx),
        granted=cache(partial(instruments_granted, tx, user)),
        has_a_desk=is_approver(tx, user),
    )
    if caller.role is not Role.DESK:
        latest = max(
            (each.request for each in (*own, *others) if each.username == caller.username),
            key=lambda each: int(each[1:]),
            default=None,
        )
        found = find_request(tx.db, latest) if latest and tx.lab.groups else None
        scene = replace(
            scene, exchanges=tuple(open_exchanges(tx, user)), account=found.current.of.account if found else None
        )
        return replace(scene, beyond=_beyond(tx, user, text)) if scene.has_a_desk else scene
    agents = [each for each in all_agents(tx.db) if each.profile == "hub" and not each.revoked]
    scopes = ((each.id, each.scope) for each in grants_in_force(tx.db, tx.now))
    return replace(
        scene,
        grants=tuple(Standing(id, it.instruments, tuple(name_of(tx, each) for each in it.people)) for id, it in scopes),
        agents=tuple(each.name for each in agents),
        owns_agents=any(each.project == project.name for project in owned_by(tx, user) for each in agents),
        questions=tuple(
            Asked(project.name, each.id, each.author.name, each.text)
            for project in all_projects(tx)
            if project.owner.user == user
            for each in needing_owner(tx.db, project.name)
            if each.needs_owner == "question" and each.author and each.text
        ),
        answered=tuple(_just_answered(tx, user))[:1],
        managed=tuple(each.instrument for each in unexpired_seats(tx) if each.instrument),
        faulty=tuple(each.instrument for each in open_faults(tx.db)),
        outages=unended_outages(tx.db),
        outage_cards=tuple(outages_on_cards(tx, user)),
    )


def for_later(scene: Scene) -> Scene:
    """With all that the gate asks of it, since a model answers after the transaction has ended."""
    granted, asks = scene.granted(), scene.asks if scene.role is Role.PROPOSER else ()
    partners = {each.request: scene.partners(each.request) for each in asks}
    return replace(scene, held=tuple(scene.held), granted=lambda: granted, partners=lambda each: partners.get(each, ()))


def _held(tx: Transaction, caller: Caller, text: str, memory: Memory) -> tuple[Collection[Held], Sequence[Held]]:
    """What an order may be about, and what else it may refer to."""
    user, names = caller.member, usernames(tx.db)
    held = partial(as_held, tx)
    own: list[Held] = []
    others: list[Held] = []
    if caller.role is not Role.DESK and caller.project in (None, LAB_PROJECT):
        booked = held(calendar.booked_by(tx.db, user, tx.now - _RECENT), booked=True)
        own = held(calendar.asked_by(tx.db, user, tx.now), booked=False) + [
            each for each in booked if each.slot.end > tx.now
        ]
        others = [each for each in booked if each.slot.end <= tx.now]
        if memory.request and all(each.request != memory.request for each in own):  # It was declined, or given up.
            ended = find_request(tx.db, memory.request)
            for was in [ended.current.of] if ended and ended.holder.user == user else ():
                date = Held(was.request, was.instrument, was.slots[0], False, caller.username)
                others.append(replace(date, account=was.account, purpose=was.purpose))
    if caller.project in (None, LAB_PROJECT):
        since, words = (
            tx.now - _RECENT if caller.role is Role.DESK else tx.now,
            set(re.findall("[a-z0-9]+", f"{text} {memory.draft or ''}".casefold())),  # An answer names nobody again.
        )
        words |= {each.removesuffix("s") for each in words}  # "Lucys slot".
        for each in sorted({each for word in words for each in _by_part(names).get(word, ())} - {user}):
            others += held(calendar.booked_by(tx.db, each, since), booked=True)
        for instrument, day in zip(memory.subject.instruments[:1], memory.subject.when.days, strict=False):
            seen = calendar.booked_on(tx.db, instrument, tx.lab.days(day))  # "That slot", after a look at the day.
            others += held([each for each in seen if each.slot.end > tx.now], booked=True)
        for request in _requests_in(tx, text) if caller.role is Role.DESK else ():
            past = (
                Entry(it.request, it.instrument, slot, it.holder)
                for it in filter(None, [request.booking])
                for slot in it.slots
            )
            others += held([each for each in past if each.slot.end <= tx.now], booked=True)
        for name in re.findall(r"\bU\d{1,9}\b", f"{text} {memory.draft or ''}".upper())[:_MOST_IDS]:
            for line in lines_in(tx, Slot(DAWN, tx.now), request=name):
                if line.used and (caller.role is Role.DESK or line.holder.user == user):
                    others += held([Entry(RequestId(name), line.instrument, line.used, line.holder)], booked=True)
        for it in missed_since(tx.db, tx.now - _RECENT):
            if caller.role is Role.DESK or it.holder.user == user:
                was, [date] = known_request(tx.db, it.request).current.of, held([it], booked=False)
                others.append(replace(date, missed=True, account=was.account, purpose=was.purpose))
    decided = DeskCalendar(tx, user) if caller.role is Role.DESK else None
    is_own = set(own).__contains__ if decided is None else decided.has
    return tuple(own) if decided is None else decided, tuple(filterfalse(is_own, dict.fromkeys(others)))


def _dates_kept(tx: Transaction, request: RequestId) -> set[Slot]:
    found = find_request(tx.db, request)
    return set(found.booking.slots) & set(found.current.of.slots) if found and found.booking else set()


def _partners(tx: Transaction, request: RequestId) -> tuple[RequestId, ...]:
    """A swap's sides go together too, but have two holders."""
    found = find_request(tx.db, request)
    parts = [known_request(tx.db, each) for each in (found.current.of.together if found else ())]
    return tuple(each.id for each in parts) if len({each.holder for each in parts}) == 1 else ()


@derived
def _in_lower_case(names: Mapping[UserId, str]) -> tuple[str, ...]:
    return tuple(sorted(name.casefold() for name in names.values()))


@derived
def _by_part(names: Mapping[UserId, str]) -> dict[str, list[UserId]]:
    """`ana.diaz` is also called Ana, and Diaz."""
    found: dict[str, list[UserId]] = {}
    for user, name in names.items():
        for part in re.split("[._-]", name):
            found.setdefault(part, []).append(user)
    return found


def _just_answered(tx: Transaction, user: UserId) -> Iterator[Asked]:
    for name in (each.name for each in all_projects(tx) if each.owner.user == user):
        for answer in latest_private(tx.db, name, _MOST_IDS):
            is_theirs = answer.kind == "comment" and answer.author and answer.author.user == user
            if is_theirs and answer.reply_to and tx.now - answer.at < _SECOND_THOUGHTS:
                asked = MESSAGES.get(tx.db, name, answer.reply_to)
                if asked.author and asked.text and not asked.author.user:
                    yield Asked(name, asked.id, asked.author.name, asked.text)


def _beyond(tx: Transaction, user: UserId, text: str) -> frozenset[object]:
    deciding, theirs = authority(tx), tools_open_to(tx, Role.DESK, user)
    tools = [each.action for each in tools_for(Role.DESK) if each not in theirs]
    instruments = {each.id for each in tx.lab.instruments if not deciding.may_decide(user, each.id)}
    requests = [each.id for each in _requests_in(tx, text) if each.current.of.instrument in instruments]
    return frozenset((*tools, *instruments, *requests))


def _requests_in(tx: Transaction, text: str) -> Iterator[Request]:
    names = re.findall(r"R\d{1,9}", text.upper())[:_MOST_IDS]
    return filter(None, (find_request(tx.db, RequestId(each)) for each in names))
