"""Word to someone whose requests have lapsed: one message, however many there are."""

from collections.abc import Iterator

from bot.features.approvals import instead, redraw_rivals
from bot.features.requests import still_booked
from bot.speech import Feature, Message, Notice, Outcome, Redraw
from bot.wording.phrases import facts
from bot.wording.voice import Voice, lines
from ledger.approvals import known_revision
from ledger.freeing import unfinished
from ledger.state.requests import Lapsed, Revision, known_request
from ledger.tools import Role
from ledger.transaction import Transaction
from ledger.values import UserId


def on_lapsed(tx: Transaction, event: Lapsed) -> Iterator[Notice | Redraw]:
    revision = _revision(tx, event)
    reader, is_own = _requester(revision), revision.holder.user is not None
    together = [each for each in tx.recorded if isinstance(each, Lapsed)]  # One member's, or else all outsiders'.
    if not is_own:
        together = [each for each in together if _requester(_revision(tx, each)) == reader]
    bot = Role.PROPOSER if is_own else Role.DESK
    if together == [event]:
        yield Notice(reader, event.request if is_own else None, lambda voice: _one(voice, revision), bot)
    elif together[0] == event:
        yield Notice(reader, None, lambda voice: _several(voice, together), bot)
    yield from redraw_rivals(tx, revision)


def _requester(revision: Revision) -> UserId | None:
    """For an outsider, the approver who asked."""
    return revision.holder.user or (revision.entered_by.user if revision.entered_by else None)


def _one(voice: Voice, revision: Revision) -> Message:
    booked = known_request(voice.tx.db, revision.request).booked
    is_move = booked is not None and booked.of.holder.user == revision.holder.user  # Not so a hand-over.
    words, action = (None, None) if booked or not revision.holder.user else instead(voice, revision, None)
    headline = voice("lapse.move" if is_move else "lapse.one", **facts(voice, revision))
    text = lines(headline, still_booked(voice, _standing(voice.tx, revision)), words)
    return Message(text, Outcome.DECLINED, revision, offer=action)


def _several(voice: Voice, events: list[Lapsed]) -> Message:
    entries = (
        voice.sentences(voice("lapse.entry", **facts(voice, each)), still_booked(voice, _standing(voice.tx, each)))
        for each in (_revision(voice.tx, event) for event in events)
    )
    return Message(lines(voice("lapse.several", count=len(events)), voice.bullets(entries)), Outcome.DECLINED)


def _revision(tx: Transaction, event: Lapsed) -> Revision:
    return known_revision(tx, event.request, event.revision)


def _standing(tx: Transaction, revision: Revision) -> Revision | None:
    booked = known_request(tx.db, revision.request).booked
    left = unfinished(tx, booked.of) if booked else ()
    return booked.of.model_copy(update={"slots": left}) if booked and left else None


FEATURE = Feature(notices={Lapsed: on_lapsed})
