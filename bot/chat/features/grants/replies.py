"""The card for a standing approval, and replies about what one books."""

from collections.abc import Iterator
from datetime import UTC, timedelta

from bot.chat.features.grants import intents
from bot.chat.features.requests.replies import how_placed
from bot.chat.wording import phrases
from bot.chat.wording.inert import Markup
from bot.chat.wording.messages import ChatFeature, Face, Message, Outcome
from bot.chat.wording.phrases import facts
from bot.chat.wording.voice import Voice, lines
from ledger.booking.grants.state import Grant, Scope
from ledger.booking.grants.tools import GrantEnded, GrantMade, Grants, GrantTerms
from ledger.booking.requests.proposals import BookedAtOnce, WouldBook
from ledger.cards.state import Card


def face(voice: Voice, card: Card, terms: GrantTerms) -> Face:
    scope = terms.scope
    utc = Markup(f"{scope.until.astimezone(UTC):%Y-%m-%d %H:%M}")
    last = _last_day(voice, scope)
    ends = voice("grant.card.ends", until=scope.until, zone=voice.lab.timezone, utc=utc)
    details = [voice(f"grant.card.{name}", what=words) for name, words in _limits(voice, scope)]
    shown = lines(voice("grant.card.effect"), voice.bullets([*details, voice("grant.card.last", last=last)]))
    people = dict(_limits(voice, scope))["who"] if scope.group else len(scope.people) or voice("grant.everyone")
    gist = voice("grant.card.gist", people=people, instruments=len(scope.instruments), last=last)
    exact = lines(ends, phrases.terms_hash(voice, card))
    return Face(voice("grant.card.question"), shown, voice("grant.card.approved"), gist=gist, small_print=exact)


def made(voice: Voice, result: GrantMade) -> Message:
    return Message(
        voice("grant.made", grant=result.grant.id, scope=summary_of(voice, result.grant)),
        Outcome.BOOKED,
        more_props={"grant": result.grant.id},
    )


def listed(voice: Voice, result: Grants) -> Message:
    def entry(grant: Grant) -> Markup:
        return voice("grant.entry", grant=grant.id, scope=summary_of(voice, grant), approver=grant.by)

    entries = voice.listed(result.grants, entry)
    waiting = (
        voice("grant.waiting", grants=voice.series([each.id for each in result.waiting])) if result.waiting else None
    )
    in_force = lines(voice("grant.in_force"), entries) if entries else voice("grant.none")
    return Message(lines(in_force, waiting))


def ended(voice: Voice, result: GrantEnded) -> Message:
    return Message(voice("grant.revoked", grant=result.grant.id, scope=summary_of(voice, result.grant)))


def booked_at_once(voice: Voice, result: BookedAtOnce) -> Message:
    revision, grant = result.revision, result.grant
    headline = voice("grant.booked", **facts(voice, revision), grant=grant.id, approver=grant.by)
    return Message(
        lines(headline, phrases.account(voice, revision.payer), how_placed(voice, revision, result.placed)),
        Outcome.BOOKED,
        revision,
        more_props={"grant": grant.id},
    )


def would_book(voice: Voice, result: WouldBook) -> Message:
    text = voice("grant.ask_first", **facts(voice, result.revision), grant=result.grant.id)
    return Message(text, Outcome.QUESTION, offer=result.action)


def _limits(voice: Voice, scope: Scope) -> Iterator[tuple[str, Markup]]:
    named = [*scope.people, *([voice("grant.group", group=scope.group)] if scope.group else [])]
    people = voice.series(named) if named else voice("grant.everyone")
    yield "who", voice("grant.if_trained", people=people) if scope.trained_only else people
    yield "instruments", voice.series([voice.lab.instrument_or_retired(each) for each in scope.instruments])
    for name, minutes in (("length", scope.max_minutes), ("weekly", scope.weekly_minutes)):
        yield name, voice(f"grant.{name}", length=timedelta(minutes=minutes)) if minutes else voice(f"grant.any_{name}")
    if scope.outside:
        yield "hours", voice("grant.off_peak", hours=phrases.weekly_hours(voice, scope.outside, with_closed=False))
    days = scope.horizon_days
    yield "horizon", voice("grant.any_horizon") if days is None else voice("grant.horizon", days=days)
    yield "agents", voice("grant.agents" if scope.agents else "grant.no_agents")


def summary_of(voice: Voice, grant: Grant) -> Markup:
    scope = grant.scope
    unlimited = {
        "length": scope.max_minutes,
        "weekly": scope.weekly_minutes,
        "horizon": scope.horizon_days,
        "agents": scope.agents or None,
    }
    stated = [words for name, words in _limits(voice, scope) if unlimited.get(name, True) is not None]
    return voice.series([*stated, voice("grant.until", last=_last_day(voice, scope))], between="semicolon")


def _last_day(voice: Voice, scope: Scope) -> Markup:
    return voice.render(voice.lab.day_of(scope.until - timedelta(seconds=1)))


FEATURE = ChatFeature(
    replies={GrantMade: made, Grants: listed, GrantEnded: ended, BookedAtOnce: booked_at_once, WouldBook: would_book},
    cards={GrantTerms.kind: face},
    intents=intents.INTENTS,
)
