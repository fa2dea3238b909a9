"""The card that lists many revisions, one to a line, and the account of what its approval booked."""

from datetime import UTC, timedelta

from bot.chat.features.faults.replies import fault_facts
from bot.chat.features.requests.approvals import origin
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.phrases import MOST_NAMED, facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.batches import BatchCard, BatchDecided, BatchLine, BatchTerms, NothingToBatch
from ledger.booking.requests.card import CannotApprove
from ledger.booking.requests.state import Request, Revision
from ledger.booking.requests.together import AllPending
from ledger.cards.state import Card
from ledger.cards.terms import Outdated
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.values import RequestId

_HASH_DIGITS = 12  # Fewer than on a single card, so that each request stays on one line.


def face(voice: Voice, card: Card, view: BatchCard) -> Face:
    is_open = card.state == "open"
    listed = voice.bullets(_line(voice, each, is_open=is_open) for each in view.lines)
    rest = lines(
        _left_off(voice, view.rivals),
        voice("batch.card.more", count=view.more) if view.more else None,
        voice("batch.card.options", hash=Markup(card.subject.hash[:_HASH_DIGITS]), zone=voice.lab.timezone),
    )
    question, approved = voice("batch.card.question", count=len(view.lines)), voice("batch.card.approved")
    waiting = [each.revision for each in view.lines if each.state == "pending" and is_open]
    gist = _gist(voice, waiting or [each.revision for each in view.lines])
    return Face(
        question, lines(listed, _faults(voice, view) if is_open else None), approved, gist=gist, small_print=rest
    )


def _faults(voice: Voice, view: BatchCard) -> Markup | None:
    wanted = {each.revision.instrument for each in view.lines}
    found = [each for each in voice.view.faults if each.instrument in wanted]
    return voice.bullets((voice("fault.entry", **fault_facts(voice, each)) for each in found), MOST_NAMED) or None


def _gist(voice: Voice, revisions: list[Revision]) -> Markup:
    slots = sorted(slot for each in revisions for slot in each.slots)
    return voice(
        "batch.card.gist",
        count=len(revisions),
        people=len({each.holder for each in revisions}),
        length=sum((slot.length for slot in slots), timedelta()),
        first=voice.lab.day_of(slots[0].start),
        last=voice.lab.day_of(slots[-1].start),
    )


def _line(voice: Voice, line: BatchLine, *, is_open: bool) -> Markup:
    revision, span = line.revision, line.revision.span
    utc = voice.hours(span, UTC) if span.start.date() == span.end.date() else voice.dates(revision.slots, UTC)
    exact = {"when": voice.dates(revision.slots), "utc": utc, "hash": Markup(line.hash[:_HASH_DIGITS])}
    parts = [
        voice("batch.card.line", **facts(voice, revision) | exact),
        voice("batch.card.moves") if line.moves else None,
        voice("together.line", requests=list(revision.together)) if len(revision.together) > 1 else None,
        *origin(voice, revision),
        voice.render(revision.purpose) if revision.purpose else None,
        voice("approval.card.obstacle", why=Markup()) if line.blocked else None,
        None if is_open and line.state == "pending" else voice(f"state.{line.state}"),
    ]
    return Markup(" · ".join(part for part in parts if part))


def nothing(voice: Voice, result: NothingToBatch) -> Message:
    return Message(_left_off(voice, result.rivals) or voice("desk.nothing_waits"))


def decided(voice: Voice, result: BatchDecided) -> Message:
    requests = voice.series([each.request for each in result.booked])
    headline = voice("batch.booked", count=len(result.booked), requests=requests) if result.booked else None
    failures = voice.bullets(
        voice("batch.failure", request=each.id, why=_why(voice, each, how)) for each, how in result.failed
    )
    text = lines(headline, failures and voice("batch.failed", count=len(result.failed)), failures)
    if not result.booked and any(isinstance(how, AllPending) for _, how in result.failed):
        return Message(text, Outcome.PENDING)
    return Message(text, Outcome.BOOKED) if result.booked else Message(text, Outcome.REFUSED, code="outdated")


def _why(voice: Voice, request: Request, how: Result) -> Markup:
    if isinstance(how, CannotApprove):
        return phrases.explain(voice, how.reasons[0], instrument=how.revision.instrument)
    if isinstance(how, AllPending):
        return voice("together.waits", approvers=list(how.approvers))
    assert isinstance(how, Refusal)
    if isinstance(how, Outdated):
        return voice("batch.changed", state=voice(f"state.{request.current.state}"))
    return phrases.explain(voice, how)


def _left_off(voice: Voice, rivals: tuple[RequestId, ...]) -> Markup | None:
    return voice("batch.rivals", requests=voice.series(rivals, most=50)) if rivals else None


FEATURE = ChatFeature(replies={NothingToBatch: nothing, BatchDecided: decided}, cards={BatchTerms.kind: face})
