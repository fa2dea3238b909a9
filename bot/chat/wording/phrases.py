"""Phrases that several features share: what a request is, where it stands, and why something was refused."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Outcome
from bot.chat.wording.voice import Voice
from ledger.booking.grants.coverage import Shortfall
from ledger.booking.offers import Offered
from ledger.booking.outages.state import Outage
from ledger.booking.requests.approvals import NotPending
from ledger.booking.requests.freeing import NotBooked
from ledger.booking.requests.state import Revision
from ledger.booking.rules import Closed, Conflict, OutOfService, OutsideHours
from ledger.booking.series import ProposeSeries
from ledger.cards.state import Card
from ledger.cards.terms import CardIsClosed
from ledger.core.refusals import Refusal
from ledger.core.values import Entry, InstrumentId, Slot, UserText

MOST_NAMED = 3
HASH_DIGITS = 16


def facts(voice: Voice, revision: Revision) -> dict[str, object]:
    """The fields by which a template may speak of a revision."""
    return {
        "request": revision.request,
        "revision": revision.revision,
        "instrument": voice.lab.instrument_or_retired(revision.instrument),
        "when": voice.when(revision.slots),
        "holder": voice.name(revision.holder, notify=revision.holder.user == voice.reader),
    }


def entry_facts(voice: Voice, entry: Entry, named: Slot | None = None) -> dict[str, object]:
    return {
        "request": entry.request,
        "instrument": voice.lab.instrument_or_retired(entry.instrument),
        "when": voice.near(entry.slot, named) if named else entry.slot,
        "holder": entry.holder,
    }


def outage_facts(voice: Voice, outage: Outage) -> dict[str, object]:
    return {
        "outage": outage.id,
        "instrument": voice.lab.instrument_or_retired(outage.instrument),
        "when": voice.period(outage.slot),
        "why": voice("phrase.because", reason=outage.reason) if outage.reason else Markup(),
    }


def rivals(voice: Voice, entries: Sequence[Entry], named: Slot) -> Markup | None:
    if not entries:
        return None
    each = [voice("phrase.rival", **entry_facts(voice, entry, named)) for entry in entries[:MOST_NAMED]]
    more = [voice("phrase.others")] if len(entries) > MOST_NAMED else []
    return voice("phrase.rivals", rivals=voice.series([*each, *more]))


def shortfall(voice: Voice, missed: Shortfall | None) -> Markup | None:
    """Why a request takes a card although there is a standing approval."""
    if missed is None:
        return None
    scope = missed.grant.scope
    longest, weekly = (timedelta(minutes=each or 0) for each in (scope.max_minutes, scope.weekly_minutes))
    why = voice(f"grant.miss.{missed.why}", longest=longest, weekly=weekly, days=scope.horizon_days, until=scope.until)
    return voice("grant.missed", grant=missed.grant.id, why=why)


def waiver(voice: Voice, revision: Revision) -> Markup | None:
    why = revision.waiver.reason if revision.waiver else None
    return voice.sentences(waived_rules(voice, revision), reason(voice, why)) or None


def waived_rules(voice: Voice, revision: Revision) -> Markup | None:
    if revision.waiver is None:
        return None
    rules = voice.series([voice(f"override.rule.{each}") for each in revision.waiver.rules])
    return voice("override.waived", rules=rules)


def after_loss(now: datetime, lost: Revision, keeps: Revision | None) -> tuple[Outcome, Revision]:
    """A post's outcome and subject once that is gone. A request is not `cancelled` while some of it stands."""
    return (Outcome.BOOKED, keeps) if keeps and keeps.unfinished(now) else (Outcome.CANCELLED, lost)


def purpose(voice: Voice, text: UserText | None) -> Markup | None:
    return voice.in_private("phrase.purpose", purpose=text) if text else None


def reason(voice: Voice, text: UserText | None) -> Markup | None:
    return voice.in_private("phrase.reason", reason=text) if text else None


def terms_hash(voice: Voice, card: Card) -> Markup:
    return voice("phrase.hash", hash=Markup(card.subject.hash[:HASH_DIGITS]))


def explain_all(
    voice: Voice, reasons: Sequence[Refusal], named: Slot | None = None, instrument: InstrumentId | None = None
) -> Markup:
    explained = [explain(voice, each, named, instrument) for each in reasons]
    return explained[0] if len(explained) == 1 else voice.bullets(explained, most=6)


def explain(
    voice: Voice, refusal: Refusal, named: Slot | None = None, instrument: InstrumentId | None = None
) -> Markup:
    """A refusal's template is under its class's name, and can use its fields. A few need more than that."""
    match refusal:
        case Conflict(clash, cleaning):
            key = "refusal.conflict_and_cleaning" if cleaning else "refusal.conflict"
            return voice(key, **entry_facts(voice, clash, named), cleaning=cleaning)
        case Closed(closure):
            one_day = closure.first == closure.last
            days = closure.first if one_day else voice("form.span", start=closure.first, end=closure.last)
            return voice(
                "refusal.closed_because" if closure.reason else "refusal.closed", days=days, why=closure.reason
            )
        case OutOfService(outage):
            return voice("refusal.out_of_service", **outage_facts(voice, outage))
        case OutsideHours(day, ()):
            return voice("refusal.closed_all_day", day=day)
        case OutsideHours(day, spans):
            return voice("refusal.outside_hours", day=day, hours=voice.series([voice.hours(each) for each in spans]))
        case NotPending(request) | NotBooked(request):
            state = voice(f"state.{request.current.state}")
            return voice(template_of(type(refusal)), request=request.id, state=state)
        case CardIsClosed(card):
            return voice("refusal.card_is_closed", card=card.handle, why=voice(f"card.closed.{card.state}"))
    deciding = voice.view.authority
    whom = deciding.approver(instrument, voice.reader)
    return voice(template_of(type(refusal)), **vars(refusal), approver=whom, pi=deciding.pi)


def template_of(kind: type[Refusal]) -> str:
    return "refusal." + re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower()


def still_booked(voice: Voice, booking: Revision | None) -> Markup | None:
    return voice("request.still_booked", **facts(voice, booking)) if booking else None


def offered(voice: Voice, offer: Offered | None) -> Markup | None:
    if offer is None:
        return None
    slot = Slot(offer.start, offer.end)
    if isinstance(offer, ProposeSeries):
        return voice("series.offer", hours=voice.hours(slot), days=voice.series(offer.days))
    return voice("request.offer", when=voice.when([slot]))
