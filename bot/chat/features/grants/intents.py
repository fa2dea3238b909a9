"""Standing approvals. The card shows all that one would allow."""

from itertools import dropwhile, pairwise

from bot.chat.grammar import periods
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Question, Wish, one_instrument
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.tokens import at, has_any
from ledger.booking.grants.tools import ListGrants, RequestGrant, RevokeGrant
from ledger.core.lab import DAY_MINUTES

_WEEK = 7 * DAY_MINUTES
_LONGEST_CAP = 8 * 60  # What is more may be a time of day.


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """A limit that was not read must not be left out in silence."""
    if said.named("most") is said.named("weekly"):
        wish = wish.but(minutes={name: value for name, value in wish.minutes.items() if name != "most"})
    words, end = said.message.words, wish.when.end
    if end and not wish.when.start and end.minute <= _LONGEST_CAP and has_any(words, "hour_mark"):  # "Up to 2h".
        wish = wish.but(when=wish.when.but(end=None), minutes={"most": end.minute, **wish.minutes})
    capped = [it.end for one, two in pairwise(words) if two.has("cap") for it in (one, two)]
    for each in said.message.tokens:  # In "2 hours max", the last word is part of the length.
        if each.has("length") and each.end in capped and each not in map(said.named, wish.minutes):
            wish = wish.but(minutes={"most": each["length"], **wish.minutes})
    wish = wish.tagged("stranger") if _names_a_stranger(said) and not (wish.group or wish.has("everyone")) else wish
    excepted = dropwhile(lambda each: not each.has("excepting"), said.message.words)
    wish = wish.tagged(*["unread_exception"] * has_any(list(excepted)[1:3], "person"))  # It would be for them.
    lengths = said.message.entities.count("length")
    return wish.doubting() if lengths > len(wish.minutes.keys() & {"most", "weekly"}) else wish, None


def _names_a_stranger(said: Said) -> bool:
    """ "Let Bob book it" must not become an approval for everyone, because Bob is no member."""
    tokens = said.core
    return any(
        each.has("unknown")
        and not said.covers(each)
        and at(tokens, place + 1).has("book")
        and (place == 1 or (at(tokens, place - 1).has("and") and at(tokens, place - 2).has("person", "unknown")))
        for place, each in enumerate(tokens)
    )


def _grant(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("stranger"):
        raise Question("person", Say("ask.who"), wish=wish.but(people=(), tags=wish.tags - {"stranger"}).doubting())
    if wish.has("a_group") and not (wish.group or wish.people):
        return Say("refusal.unknown_group", outcome="refused", code="unknown_group")
    covered = wish.instruments or (tuple(each.id for each in scene.lab.instruments) if wish.has("everything") else ())
    covered = covered or (one_instrument(wish, scene).id,)
    action = RequestGrant(
        instruments=covered,
        until=periods.needed_last_day(wish, scene),
        people=wish.people,
        trained_only=wish.has("trained"),
        agents=wish.has("agents"),
        max_minutes=wish.minutes.get("most"),
        horizon_days=wish.minutes["ahead"] // DAY_MINUTES if "ahead" in wish.minutes else None,
        weekly_minutes=wish.minutes.get("weekly"),
        group=wish.group,
        off_peak=wish.has("off_peak"),
    )
    # It can be limited neither to chosen hours nor to some days, and leaving that out would allow more than was meant.
    starts_later = periods.begins_later(wish, scene)
    when, dates = wish.when, wish.dates
    at_some_times = (
        when.start
        or when.end
        or when.part
        or (when.minutes and not dates.span)
        or dates.weekdays
        or (dates.cadence or 7) != 7
    )
    is_limited = at_some_times or wish.minutes.get("per", _WEEK) != _WEEK
    if more := [action.model_copy(update={"group": each}) for each in wish.more_groups]:
        return Checked(action, more)
    return Checked(action) if is_limited or starts_later or wish.has("but") else action


def _revoke(wish: Wish, scene: Scene) -> Outcome:
    fitting = [
        each
        for each in scene.grants
        if set(wish.people) <= set(each.people)
        and (not wish.instruments or not set(wish.instruments).isdisjoint(each.instruments))
    ]
    if wish.ids:
        return [RevokeGrant(grant=each) for each in wish.ids]
    if not fitting:
        return ListGrants() if wish.has("say") else None
    if len(fitting) > 1:
        raise Question(
            "request",
            Say("ask.which_grant", options=tuple(each.id for each in fitting)),
            [wish.but(ids=(each.id,)) for each in fitting],
        )
    action, [grant] = RevokeGrant(grant=fitting[0].id), fitting
    is_all_of_it = set(wish.people) in (set(), set(grant.people)) and set(wish.instruments or grant.instruments) >= set(
        grant.instruments
    )
    return action if is_all_of_it and (wish.people or wish.instruments or wish.has("follows")) else Checked(action)


INTENTS = (
    Intent(
        "grant", _grant, (RequestGrant,), ("instrument", "person", "group", *TIME), "grants", dated=True, gather=_gather
    ),
    Intent("revoke_grant", _revoke, (RevokeGrant,), ("grant", "instrument", "person"), "grants", explains=True),
    Intent("grants", lambda wish, scene: ListGrants(), (ListGrants,), ("grant", "instrument", "person"), "grants"),
)
