"""The PI's changes to the lab's rules. Each brings a card, which shows what was understood."""

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from itertools import dropwhile, groupby, pairwise, takewhile
from typing import get_args

from bot.chat.grammar import periods
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Question, Wish, instruments
from bot.chat.grammar.message import Found
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, at, has_any, values
from ledger.core.callers import Role
from ledger.core.edits import Limit
from ledger.core.lab import DAY_MINUTES
from ledger.core.values import UserText
from ledger.operating.rule_changes import AddInstrument, CloseLab, ReopenLab, SetLimit, SetQuota

_AMOUNT = re.compile(r"(?<![0-9A-Za-z.,])(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?(?![0-9]|,[0-9])")
_MONEY = re.compile(r"[$£€¥￥元镑块]|/ ?h|[0-9] (?:an|per) h|pound|dollar|euro", re.IGNORECASE)


def unit_of(limit: Limit) -> int:
    """In minutes."""
    return {"horizon_days": DAY_MINUTES, "cancel_notice_hours": 60}.get(limit, 1)


def _close(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("another"):
        return None  # In "decline Tuesday's requests, the building is shut", that is only the reason.
    if wish.has("learned") and wish.has("opens"):
        return None
    if wish.has("news") and not wish.has("say") and (wish.has("question") or scene.role is not Role.DESK):
        return None
    if wish.when.start or wish.when.end or wish.when.part:
        return Say("rule.whole_days", outcome="refused", code="cannot")
    first, last = periods.first_day(wish, scene), periods.last_day(wish, scene)
    if first and last and last < first and last.day >= first.day:  # The second day of 3月1号至3号 is in that month too.
        last = first.replace(day=min(last.day, monthrange(first.year, first.month)[1]))
    if not last:
        raise Question("end" if first else "day", Say("ask.until_when" if first else "ask.which_days"))
    reason, days = wish.note and wish.note.raw, sorted(periods.named_days(wish, first or scene.today))
    if len(days) > 1 and (days[-1] - days[0]).days >= len(days):  # "Monday and Wednesday".
        return [CloseLab(first=each, reason=reason) for each in days]
    return CloseLab(first=first or scene.today, last=last, reason=reason)


def _reopen(wish: Wish, scene: Scene) -> Outcome:
    """Only the days that are named, unless the order names a closure by its first day."""
    if first := periods.first_day(wish, scene):
        closure, last = scene.lab.closure_during(scene.lab.days(first)), periods.last_day(wish, scene)
        if closure is None or (wish.has("whole") and closure.first == first == last):
            return ReopenLab(day=first)
        days = sorted(periods.named_days(wish, first))
        if len(days) == 1:
            days = [first + timedelta(days=step) for step in range(((last or closure.last) - first).days + 1)]
        closures = groupby(days, lambda day: scene.lab.closure_during(scene.lab.days(day)))
        parts = [tuple(part) for closure, part in closures if closure]
        return [ReopenLab(day=each[0], days=each) for each in parts] or ReopenLab(day=first)
    coming = [each for each in scene.lab.closures if each.last >= scene.today]
    if len(coming) != 1:
        raise Question("day", Say("ask.what_day"))
    return ReopenLab(day=coming[0].last)


def _gather_name(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token]]:
    """The name follows the words that announce it, or stands between the verb and "as a new instrument"."""
    message, tokens = said.message, said.message.tokens
    first = message.after("add_instrument", "named") or message.after("add_instrument", "verb") or len(tokens)
    closing = (min(message.tokens_in(each.places)) for each in said.fit.found if each.sentence.tag == "closing")
    words = list(
        dropwhile(lambda each: each.has("break", "the", "a", "dash"), tokens[first : min(closing, default=None)])
    )
    words = list(takewhile(lambda each: each.text not in (",", ";", "\n", "?"), words))
    name = message.text[words[0].start : at(words, len(words) - 1).end].strip(' .。"“”') if words else ""
    return wish.but(note=UserText(name) if name else None, instruments=()), tokens[
        : min(message.tokens_in(said.fit.places), default=0)
    ]


def _add(wish: Wish, scene: Scene) -> Outcome:
    if wish.note is None:
        raise Question("reason", Say("ask.its_name"))
    return AddInstrument(name=wish.note.raw)


def _gather_amount(wish: Wish, said: Said) -> tuple[Wish, None]:
    text, tokens = said.message.text, said.message.tokens
    if wish.has("by_its_amount"):  # "Raise the confocal to 45 an hour", or "to 5 hours".
        wish = wish.tagged("rate" if _MONEY.search(text) else "max_minutes")
    if not wish.has("rate"):
        lengths = [each["length"] for each in tokens if each.has("length") and each.start >= said.start]
        lengths = values(said.core, "length") or ([] if said.named("aside").text else lengths)
        limits = _limits_in_order(said)
        if wish.has("learned") and has_any(said.message.words, "cap"):  # In "2 hours max", it is part of the length.
            wish = wish.but(tags=wish.tags - {"min_minutes"}).tagged("max_minutes")
        wish = wish.but(minutes=dict(zip(limits, lengths, strict=True)) if len(limits) == len(lengths) > 1 else {})
        return wish.but(
            amount=Decimal(lengths[0]) if len(lengths) == 1 else None,
            when=When(minutes=lengths[0] if len(lengths) == 1 else None),
        ), None
    names = [each for each in tokens if each.has("instrument")]
    found = [it for it in _AMOUNT.finditer(text) if not any(each.start <= it.start() < each.end for each in names)]
    denied = [two for one, two in pairwise(tokens) if one.has("not")]  # "70, not 75".
    found = [it for it in found if not any(each.start <= it.start() < each.end for each in denied)]
    money = [it for it in found if _MONEY.search(text[max(it.start() - 2, 0) : it.end() + 8])]
    # "From £40 to £45" is one rate. With an instrument named between two amounts, each has its own.
    is_one = not (money and any(money[0].end() <= each.start < money[-1].start() for each in names))
    found = money[-1:] if money and is_one else money or found
    amount = Decimal(found[0][0].replace(",", "")) if len(found) == 1 else None
    is_dated = has_any(said.message.words, "month", "weekday", "shift", "week_shift", "month_mark")
    is_dated |= any(each > 0 for each in values(said.message.words, "relative_day"))
    return wish.but(amount=amount).tagged(*["dated"] * is_dated), None


def _limits_in_order(said: Said) -> list[str]:
    def last_word(found: Found) -> int:
        return max(
            (each for each in said.message.tokens_in(found.places) if not said.message.entities[each]), default=0
        )

    found = sorted((each for each in said.fit.found if each.sentence.tag in get_args(Limit)), key=last_word)
    return list(dict.fromkeys(each.sentence.tag for each in found))


def _limit(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("question") and not wish.has("polite"):
        return None
    if wish.group:
        return Say("rule.for_all_alike", outcome="refused", code="cannot")
    named, meant = [each for each in get_args(Limit) if wish.has(each)], instruments(wish, scene)
    if several := {each: Decimal(wish.minutes[each]) / unit_of(each) for each in named if each in wish.minutes}:
        return [SetLimit(instrument=it, limit=limit, value=value) for it in meant for limit, value in several.items()]
    named = named or (["max_minutes"] if wish.has("follows") else [])
    if len(named := [each for each in named if each != "max_minutes"] or named) != 1:
        bare = wish.but(tags=wish.tags - set(named))
        options = tuple(Say(f"rule.limit.{each}") for each in named)
        raise Question("meaning", Say("ask.which_limit", options=options), [bare.tagged(each) for each in named])
    [limit], amount = named, wish.amount
    if limit == "exempt_from_closures":
        value = None if wish.has("not_exempt") else Decimal(1)
        return [SetLimit(instrument=each, limit=limit, value=value) for each in meant]
    if wish.has("lifted"):  # "Scrap the 4-hour cap" names what goes.
        return [SetLimit(instrument=each, limit=limit, value=None) for each in meant]
    if wish.has("by") and limit != "rate":  # "Up by an hour" is not one hour.
        raise Question("length", Say("ask.how_much"), wish=wish.but(amount=None, when=When(), tags=wish.tags - {"by"}))
    if limit == "rate" and wish.has("dated"):
        return Say("rule.not_ahead", outcome="refused", code="cannot")
    if limit == "rate" and (amount is None or wish.has("by")) and not wish.has("none"):
        return Say("ask.which_rate", outcome="refused", code="bad_number")
    if (
        amount is None
        and not wish.has("none")
        and not (amount := (wish.when.minutes and Decimal(wish.when.minutes)) or None)
    ):
        raise Question("length", Say("ask.how_much"))
    value = None if amount is None else amount / unit_of(limit)
    return [SetLimit(instrument=each, limit=limit, value=value) for each in meant]


def _gather_quota(wish: Wish, said: Said) -> tuple[Wish, None]:
    """In "4 peak hours", that word is part of the length. In "12 a week", the week is no length."""
    lengths = [each for each in said.message.tokens if each.has("length")]
    if all(each.has("days") and not each["days"] % 7 for each in lengths):
        wish = wish.but(minutes={}, when=wish.when.but(minutes=None))
    return wish.tagged(*["peak"] * any("peak" in each.text for each in lengths)), None


def _quota(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("question") and not wish.has("polite"):
        return None
    if wish.people and not wish.has("per_group", "per_person"):
        return Say("rule.not_for_one", outcome="refused", code="cannot")
    if wish.has("other_period"):
        return Say("rule.weekly_only", outcome="refused", code="cannot")
    if wish.has("a_group") and not (wish.group or wish.has("per_group")):
        return Say("refusal.unknown_group", outcome="refused", code="unknown_group")
    if wish.has("later") and min(wish.when.stretch or wish.when.days, default=scene.today) > scene.today:
        return Say("rule.not_ahead", outcome="refused", code="cannot")
    minutes = wish.minutes.get("weekly") or wish.when.minutes
    if not (minutes or wish.has("none")):
        raise Question("length", Say("ask.how_much"), wish=wish.but(minutes={}, when=When()))
    everything = tuple(each.id for each in scene.lab.instruments) if wish.has("everything") else ()
    action = SetQuota(
        instruments=everything or instruments(wish.tagged("list"), scene),
        hours_a_week=None if wish.has("none") else round(Decimal(minutes or 0) / 60, 4).normalize(),
        per="group" if wish.has("per_group") or (wish.group and not wish.has("per_person")) else "person",
        group=wish.group,
        peak=wish.has("peak"),
    )
    more = [action.model_copy(update={"group": each}) for each in wish.more_groups]
    return Checked(action, more) if more or wish.when.has_day or wish.when.has_time else action


INTENTS = (
    Intent("close_lab", _close, (CloseLab,), TIME, "rules", dated=True, explains=True),
    Intent("reopen_lab", _reopen, (ReopenLab,), TIME, "rules", dated=True, explains=True),
    Intent(
        "add_instrument", _add, (AddInstrument,), ("instrument", "figure"), "rules", explains=True, gather=_gather_name
    ),
    Intent("limit", _limit, (SetLimit,), ("instrument", "figure", *TIME), "rules", "looking", gather=_gather_amount),
    Intent("quota", _quota, (SetQuota,), ("instrument", "person", "group", *TIME), "rules", gather=_gather_quota),
)
