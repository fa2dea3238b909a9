"""The card for a booking request, and what its approver is told of their answer."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC

from bot.chat.features.faults.replies import warning
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import Face, Message, Outcome, Replies
from bot.chat.wording.phrases import HASH_DIGITS, MOST_NAMED, facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.requests.approvals import Altered, TurnedDown
from ledger.booking.requests.card import Booked, CannotApprove, RequestCard
from ledger.booking.requests.state import Revision
from ledger.cards.state import Card
from ledger.core.values import UserText


def face(voice: Voice, card: Card, view: RequestCard | Altered) -> Face:
    question, approved = voice("approval.card.question"), voice("headline.booked")
    if isinstance(view, Altered):
        return Face(question, phrases.explain(voice, view), approved, more_props={"request": view.request})
    revision = view.revision
    shown = particulars(
        voice,
        revision,
        *origin(voice, revision),
        phrases.reason(voice, revision.entered_because),
        *(_as_of_now(voice, view) if card.state == "open" else [why_it_failed(voice, view)]),
        phrases.purpose(voice, revision.purpose),
        phrases.account(voice, revision.payer),
        phrases.reason(voice, view.reason),
    )
    later, in_short = voice("approval.card.later", request=revision.request), gist(voice, revision)
    exact = small_print(voice, revision, card.subject.hash)
    alone = Face(question, shown, approved, later, revision, gist=in_short, small_print=exact)
    return _with_its_partners(voice, alone, view) if view.others else alone


def _with_its_partners(voice: Voice, alone: Face, view: RequestCard) -> Face:
    def partner(part: Revision) -> Markup:
        is_theirs = voice.view.authority.may_decide(voice.reader, part.instrument, part.holder.user)
        who = voice("together.card.yours" if is_theirs else "together.card.anothers", **facts(voice, part))
        more = (*origin(voice, part), _replaced(voice, view, part), phrases.account(voice, part.payer), who)
        return particulars(voice, part, *more)

    whole = replace(
        alone,
        facts=lines(alone.facts, voice("together.card.with"), *map(partner, view.others)),
        gist=lines(alone.gist, *(gist(voice, each) for each in view.others)),
    )
    return (
        replace(whole, approved=voice("together.card.waiting"), outcome=Outcome.PENDING) if view.is_waiting else whole
    )


def why_it_failed(voice: Voice, view: RequestCard) -> Markup:
    reasons = view.obstacles[:MOST_NAMED]
    return voice.sentences(*(phrases.explain(voice, each, instrument=view.revision.instrument) for each in reasons))


def _replaced(voice: Voice, view: RequestCard, part: Revision) -> Markup | None:
    for booked in (each for each in view.replaces if each.request == part.request):
        ahead = booked.unfinished(voice.now) or booked.slots  # What is over stays as it was.
        return voice("approval.card.replaces", **facts(voice, booked.only(ahead)))
    return None


def _as_of_now(voice: Voice, view: RequestCard) -> Iterator[Markup | None]:
    revision = view.revision
    yield _replaced(voice, view, revision)
    if view.obstacles:
        yield voice(
            "approval.card.obstacle", why=phrases.explain(voice, view.obstacles[0], instrument=revision.instrument)
        )
    yield phrases.rivals(voice, view.rivals, revision.span)
    yield warning(voice, revision.instrument)
    yield phrases.shortfall(voice, view.shortfall)


def particulars(voice: Voice, revision: Revision, *more: Markup | None) -> Markup:
    """A revision, as exactly as whoever decides on it must see it."""
    shown = facts(voice, revision)
    when = voice("approval.card.when", **shown, zone=voice.lab.timezone)
    return lines(voice("approval.card.what", **shown), voice.bullets([when, *more]))


def small_print(voice: Voice, revision: Revision, content_hash: str) -> Markup:
    exact = voice("approval.card.revision", **facts(voice, revision), hash=Markup(content_hash[:HASH_DIGITS]))
    return lines(voice("approval.card.utc", utc=voice.dates(revision.slots, UTC)), exact)


def gist(voice: Voice, revision: Revision) -> Markup:
    slots = revision.slots
    shown = facts(voice, revision) | {"count": len(slots), "first": slots[0], "last": slots[-1]}
    return voice.sentences(
        voice("approval.card.gist_of_series" if len(slots) > 1 else "approval.card.gist", **shown),
        phrases.waived_rules(voice, revision),
    )


def origin(voice: Voice, revision: Revision) -> Iterator[Markup | None]:
    """What sets a revision apart from one that its holder simply asked for."""
    yield phrases.waiver(voice, revision)
    if revision.entered_by:
        yield voice("approval.card.entered_by", approver=revision.entered_by)
    if revision.agent:
        yield voice("approval.card.by_agent", agent=UserText(revision.agent))


def booked(voice: Voice, result: Booked) -> Message:
    lost = voice("approval.losers", requests=voice.series(result.losers, most=20)) if result.losers else None
    headline = voice.sentences(voice("approval.booked", **facts(voice, result.revision)), told(voice, result.revision))
    return Message(lines(headline, lost), Outcome.BOOKED, result.revision)


def told(voice: Voice, revision: Revision) -> Markup:
    if revision.holder.user in voice.view.former:
        return voice("approval.leaver_not_told")
    return voice("approval.holder_told" if revision.holder.user else "approval.outsider_not_told")


def _told_why(voice: Voice, revision: Revision) -> Markup:
    reachable = revision.holder.user and revision.holder.user not in voice.view.former
    return voice("approval.told") if reachable else told(voice, revision)


def turned_down(voice: Voice, result: TurnedDown) -> Message:
    heard = (_told_why if result.reason else told)(voice, result.revision)
    text = voice.sentences(voice("approval.declined", **facts(voice, result.revision)), heard)
    return Message(lines(text, phrases.still_booked(voice, result.keeps)), Outcome.DECLINED, result.revision)


def cannot_approve(voice: Voice, result: CannotApprove) -> Message:
    headline = voice("approval.failed", **facts(voice, result.revision))
    text = lines(
        headline, phrases.explain_all(voice, result.reasons, result.revision.span), _told_why(voice, result.revision)
    )
    return Message(text, Outcome.REFUSED, result.revision, result.reasons[0].code)


REPLIES: Replies = {Booked: booked, TurnedDown: turned_down, CannotApprove: cannot_approve}
