"""Phrases that several features share: what a request is, where it stands, and why something was refused."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import groupby

from bot.chat.grammar.reading import Mention
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Outcome
from bot.chat.wording.voice import Voice
from ledger.booking.grants.coverage import Shortfall
from ledger.booking.offers import Offered
from ledger.booking.outages.state import Outage
from ledger.booking.requests.approvals import NotPending
from ledger.booking.requests.freeing import NotBooked
from ledger.booking.requests.state import Revision
from ledger.booking.rules import Closed, Conflict, OutOfService, OutsideHours, OverQuota
from ledger.booking.series import ChangeSeries, ProposeSeries
from ledger.cards.state import Card
from ledger.cards.terms import CardIsClosed
from ledger.core.lab import DAY_MINUTES, WEEKDAYS, Closure, Hours, Quota
from ledger.core.refusals import Refusal
from ledger.core.values import Entry, InstrumentId, Narrowing, Slot, UserText
from ledger.people.groups import Payer, UnknownAccount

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


def narrowed(voice: Voice, only: Narrowing) -> Markup | None:
    named = ([*map(voice.lab.instrument_or_retired, only.instruments)], [*map(Mention, only.people)])
    parts = [voice.series(each, most=2 * MOST_NAMED) for each in named if each]
    parts += [voice.period(only.during)] if only.during else []
    return voice("phrase.narrowed", to=voice.series(parts, between="semicolon")) if parts else None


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


def account(voice: Voice, payer: Payer | None) -> Markup | None:
    return voice("phrase.account", account=payer.account, group=payer.group) if payer and payer.account else None


def money(voice: Voice, amount: Decimal, currency: str | None) -> Markup:
    return voice.render(f"{amount:f} {currency or ''}".strip())


def quota(voice: Voice, limit: Quota, group: str | None = None) -> Markup:
    group, names = group or limit.group, [voice.lab.instrument(each) or each for each in limit.instruments]
    return voice(
        "quota.in_peak_hours" if limit.during else "quota.in_all_hours",
        length=voice("form.hours", count=limit.hours_a_week.normalize()),
        who=voice(f"quota.{limit.per}_of" if group else f"quota.{limit.per}", group=group),
        instruments=names or voice("quota.everything"),
        hours=weekly_hours(voice, limit.during, with_closed=False),
    )


def weekly_hours(voice: Voice, hours: Hours | None, *, with_closed: bool = True) -> Markup:
    if hours is None:
        return voice("schedule.always_open")
    runs = []
    for spans, run in groupby(range(7), key=lambda number: hours.get(WEEKDAYS[number], ())):
        first, *rest = (voice.weekday(number) for number in run)
        times = [Markup(f"{clock(opens)}–{clock(closes)}") for opens, closes in spans]
        named = Markup(f"{first}–{rest[-1]}") if rest else first
        if spans or with_closed:
            runs.append(voice("schedule.open" if spans else "schedule.shut", days=named, hours=voice.series(times)))
    return voice.series(runs)


def clock(minutes: int) -> str:
    """Opening hours may run past midnight."""
    return "{:02}:{:02}".format(*divmod(minutes - DAY_MINUTES if minutes > DAY_MINUTES else minutes, 60))


def days(voice: Voice, closure: Closure) -> Markup:
    return voice.period(voice.lab.days(closure.first, closure.last))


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
            key = "refusal.closed_because" if closure.reason else "refusal.closed"
            return voice(key, days=days(voice, closure), why=closure.reason)
        case OutOfService(outage):
            return voice("refusal.out_of_service", **outage_facts(voice, outage))
        case OverQuota(limit, group, week, left):
            return voice("refusal.over_quota", quota=quota(voice, limit, group), week=week, left=voice.in_hours(left))
        case UnknownAccount(name, accounts):
            key = "refusal.unknown_account" if accounts else "refusal.no_accounts"
            return voice(key, name=name, accounts=accounts)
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


def offered(voice: Voice, offer: Offered | None, instead_of: InstrumentId | None = None) -> Markup | None:
    if offer is None:
        return None
    slot = Slot(offer.start, offer.end)
    if isinstance(offer, ProposeSeries | ChangeSeries):
        return voice("series.offer", hours=voice.hours(slot), days=voice.series(offer.days))
    if instead_of and offer.instrument not in (None, instead_of):
        other = voice.lab.instrument_or_retired(offer.instrument)
        return voice("request.offer_instead", instrument=other, when=voice.when([slot]))
    return voice("request.offer", when=voice.when([slot]))
