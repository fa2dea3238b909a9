"""The card that lists many revisions, one to a line, and the account of what its approval booked."""

from datetime import UTC, timedelta

from bot.features.approvals import origin
from bot.features.faults import fault_facts
from bot.speech import CardKind, Face, Feature, Message, Outcome
from bot.wording import phrases
from bot.wording.inert import Markup
from bot.wording.phrases import MOST_NAMED, facts
from bot.wording.voice import Voice, lines
from ledger.approvals import known_revision
from ledger.decisions import CannotApprove, Outdated
from ledger.features.batches import BatchDecided, BatchTerms, Item, NothingToBatch
from ledger.planning import obstacles_to
from ledger.refusals import Refusal
from ledger.state.cards import Card
from ledger.state.faults import open_faults
from ledger.state.requests import known_request
from ledger.tools import Result
from ledger.values import RequestId

_HASH_DIGITS = 12  # Fewer than on a single card, so that each request stays on one line.


def face(voice: Voice, card: Card) -> Face:
    terms = BatchTerms.on(card)
    is_open = card.state == "open"
    faults = _faults(voice, terms) if is_open else None
    shown = lines(voice.bullets(_line(voice, item, is_open=is_open) for item in terms.items), faults)
    rest = lines(
        _left_off(voice, terms.rivals),
        voice("batch.card.more", count=terms.more) if terms.more else None,
        voice("batch.card.options", hash=Markup(card.subject.hash[:_HASH_DIGITS]), zone=voice.lab.timezone),
    )
    question = voice("batch.card.question", count=len(terms.items))
    return Face(
        question,
        shown,
        voice("batch.card.approved"),
        gist=_gist(voice, terms, is_open=is_open),
        small_print=rest,
    )


def _faults(voice: Voice, terms: BatchTerms) -> Markup | None:
    wanted = {known_revision(voice.tx, item.request, item.revision).instrument for item in terms.items}
    found = [each for each in voice.tx.once(open_faults) if each.instrument in wanted][:MOST_NAMED]
    return voice.bullets(voice("fault.entry", **fault_facts(voice, each)) for each in found) or None


def _gist(voice: Voice, terms: BatchTerms, *, is_open: bool) -> Markup:
    listed = [known_request(voice.tx.db, item.request).revision(item.revision) for item in terms.items]
    revisions = [each.of for each in listed if each.state == "pending" and is_open] or [each.of for each in listed]
    slots = sorted(slot for each in revisions for slot in each.slots)
    return voice(
        "batch.card.gist",
        count=len(revisions),
        people=len({each.holder for each in revisions}),
        length=sum((slot.length for slot in slots), timedelta()),
        first=voice.lab.day_of(slots[0].start),
        last=voice.lab.day_of(slots[-1].start),
    )


def _line(voice: Voice, item: Item, *, is_open: bool) -> Markup:
    request = known_request(voice.tx.db, item.request)
    stored = request.revision(item.revision)
    revision, one_day = stored.of, stored.of.span.start.date() == stored.of.span.end.date()
    utc = voice.hours(revision.span, UTC) if one_day else voice.dates(revision.slots, UTC)
    shown = facts(voice, revision) | {
        "when": voice.dates(revision.slots),
        "utc": utc,
        "hash": Markup(item.hash[:_HASH_DIGITS]),
    }
    moves = voice("batch.card.moves") if is_open and request.booked else None
    purpose = voice.render(revision.purpose) if revision.purpose else None
    state = None if is_open else voice(f"state.{stored.state}")
    if is_open and stored.state == "pending" and obstacles_to(voice.tx, revision):
        state = voice("approval.card.obstacle", why=Markup())
    parts = [voice("batch.card.line", **shown), moves, *origin(voice, revision), purpose, state]
    return Markup(" · ".join(part for part in parts if part))


def nothing(voice: Voice, result: NothingToBatch) -> Message:
    return Message(_left_off(voice, result.rivals) or voice("desk.nothing_waits"))


def decided(voice: Voice, result: BatchDecided) -> Message:
    requests = voice.series([each.request for each in result.booked])
    headline = voice("batch.booked", count=len(result.booked), requests=requests) if result.booked else None
    failures = voice.bullets(
        voice("batch.failure", request=each, why=_why(voice, each, how)) for each, how in result.failed
    )
    text = lines(headline, failures and voice("batch.failed", count=len(result.failed)), failures)
    return Message(text, Outcome.BOOKED) if result.booked else Message(text, Outcome.REFUSED, code="outdated")


def _why(voice: Voice, request: RequestId, how: Result) -> Markup:
    if isinstance(how, CannotApprove):
        return phrases.explain(voice, how.reasons[0], instrument=how.revision.instrument)
    assert isinstance(how, Refusal)
    if isinstance(how, Outdated):
        return voice("batch.changed", state=voice(f"state.{known_request(voice.tx.db, request).current.state}"))
    return phrases.explain(voice, how)


def _left_off(voice: Voice, rivals: tuple[RequestId, ...]) -> Markup | None:
    return voice("batch.rivals", requests=voice.series(rivals[:50])) if rivals else None


FEATURE = Feature(replies={NothingToBatch: nothing, BatchDecided: decided}, cards={BatchTerms.kind: CardKind(face)})
