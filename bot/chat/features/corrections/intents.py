"""Saying what was really used. Its days are taken to lie in the past."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from itertools import pairwise

from bot.chat.features.series.intents import as_it_would_be, check_its_account
from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from, details_of
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Pointer, Question, Wish, one_instrument
from bot.chat.grammar.message import Message
from bot.chat.grammar.periods import each_day, in_the_past
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.slots import as_said, clock_at, slot_to_book
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any, values
from ledger.booking.changes import MoveRequest
from ledger.booking.use.corrections import CorrectUse, ReportUse
from ledger.core.callers import Role
from ledger.core.lab import Instrument
from ledger.core.values import RequestId, Slot

_ENTERED = re.compile(r"(?<![a-z0-9])u[0-9]{1,9}(?![a-z0-9])", re.IGNORECASE)


def _slot(when: When, instrument: Instrument | None, scene: Scene) -> Slot:
    if not ((when.start and (when.end or when.minutes)) or (when.end and when.minutes)):
        raise Question("time", Say("ask.used_when"))
    when = in_the_past(when, scene).but(window=False, loose=False)
    that_morning = replace(scene, now=scene.lab.at(min(when.days, default=scene.today)))  # So no hour is "still ahead".
    return slot_to_book(when.but(days=when.days or (scene.today,)), instrument, that_morning).slot


def _past_bookings(wish: Wish, scene: Scene) -> list[Held]:
    when = in_the_past(wish.when, scene)
    whose = wish.people or (() if wish.requests else (scene.username,))
    pointer = Pointer(instruments=wish.instruments, when=When(days=when.days), people=whose, requests=wish.requests)
    over = [each for each in scene.others if each.missed or (each.booked and each.slot.end <= scene.now)]
    fitting = sorted(pointing.pointed_at(pointer, over, scene), key=lambda each: each.slot)
    then = Pointer(when=When(start=when.start, end=when.end))  # Of two on one day, it is the one with those hours.
    return (pointing.pointed_at(then, fitting, scene) if when.days and when.start and when.end else []) or fitting


def _report(wish: Wish, scene: Scene) -> Outcome:
    is_past = min(in_the_past(wish.when, scene).days, default=scene.today) <= scene.today
    if not is_past or not (wish.has("unbooked") or (wish.when.start and not wish.has("question"))):
        return None
    if wish.people and scene.role is not Role.DESK:
        return Say(scene.who_takes(*wish.instruments), outcome="refused", code="wrong_agent")
    if wish.has("free"):
        return Say("use.always_charged", outcome="refused", code="cannot")
    if scene.role is Role.DESK and wish.has("stranger") and not wish.people:
        raise Question("person", Say("ask.who"))
    instrument = one_instrument(wish, scene)
    slot = _slot(wish.when, instrument, scene)
    booked = [each for each in _past_bookings(wish, scene) if each.slot.overlaps(slot)]
    if len(booked) == 1 and not wish.has("unbooked"):
        is_on_record = booked[0].slot == slot and booked[0].booked
        return None if is_on_record else CorrectUse(name=booked[0].request, start=slot.start, end=slot.end)
    whose = {"username": next(iter(wish.people), None), "account": wish.account}
    return ReportUse(instrument=instrument.id, start=slot.start, end=slot.end, purpose=wish.purpose, **whose)


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    entered = tuple(each.upper() for each in _ENTERED.findall(said.message.text)) if not wish.requests else ()
    words, scene = said.words, said.message.scene
    is_another = scene.role is Role.DESK or has_any(said.core[:3], "person")  # "So that Lina is billed" names no user.
    wish = wish.but(
        people=wish.people * is_another or tuple(values(said.message.tokens, "person"))[: scene.role is Role.DESK]
    )
    joint = next((each for each, after in pairwise(words) if each.has("to") and not after.has("number", "clock")), None)
    if joint and wish.intent == "correct_use" and wish.when.end_day:  # "To yesterday 3-4" is no end.
        wish = wish.but(when=details_of(words[words.index(joint) + 1 :], said.message.scene).when)
    wish = wish.tagged(*["stranger"] * _opens_with_a_name(said))
    wish = _with_the_hours(_with_the_day(wish, said), said.message)
    return wish.but(ids=entered[:1], purpose=said.message.purpose), None


def _opens_with_a_name(said: Said) -> bool:
    """An unknown one, as in "Zoe was on the SEM"."""
    tokens = said.message.tokens
    doers = (one for one, two in pairwise(tokens) if one.has("capital") and two.has("past_tense"))
    return any(each.has("unknown", "other", "third") and not said.covers(each) for each in (*tokens[:1], *doers))


def _with_the_day(wish: Wish, said: Said) -> Wish:
    """A story of the past may name its day in any clause, or have named it in the message before."""
    scene, days = said.message.scene, [each for each in said.message.tokens if each.has("day", "part")]
    told = details_from(days, scene).when if len(values(days, "day")) == 1 else When()
    if not (told.days or has_any(days, "part")) and wish.intent == "report_use":
        told = scene.subject.when.only_day
    return wish if wish.when.has_day else wish.but(when=told.but(**wish.when.said))


def _with_the_hours(wish: Wish, message: Message) -> Wish:
    """ "It ended at 11", "I didn't start until 8:30" and "I began 20 minutes late", in whichever clause."""
    fit = message.fit_of(wish.intent)
    named = {name: message.tokens[index] for name, index in fit.named.items()}
    clocks = {side: named[side]["time"] for side in ("start", "end") if side in named and not named[side].has("range")}
    if clocks:
        said = {side: when.end or when.start for side, when in clocks.items()}
        wish = wish.but(
            when=wish.when.but(start=None, end=None, minutes=None, window=False).but(**said), tags=wish.tags - {"ended"}
        )
    elif (ranges := [each for each in message.tokens if each.has("range")]) and not wish.when.has_time:
        wish = wish.but(when=wish.when.updated(ranges[-1]["time"]))
    lengths = {name: each["length"] for name, each in named.items() if each.has("length")}
    return wish.but(minutes=lengths)


def _correct(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("struck") and not wish.ids:
        return None  # "Cancel U2OS imaging".
    past = [each for each in scene.others if each.request in wish.ids] if wish.ids else _past_bookings(wish, scene)
    is_told = (
        wish.has("say") and wish.instruments and wish.when.end and min(wish.when.days, default=date.max) <= scene.today
    )
    if not (past or wish.requests or wish.ids) and is_told and not wish.has("learned"):
        return _report(wish, scene)  # No booking has it. If entered use has, the ledger names that.
    if not past and (any(each.request in wish.requests for each in scene.held) or not (wish.requests or wish.ids)):
        return None  # It is still to come, so this is a move.
    if len({each.request for each in past}) > 1 and wish.when.has_day:
        raise pointing.which_request(wish, past[-5:], scene)
    last, name = past[-1] if past else None, past[-1].request if past else (*wish.requests, *wish.ids)[0]
    if wish.has("unused", "struck"):
        day = scene.lab.day_of(last.slot.start) if last else min(in_the_past(wish.when, scene).days, default=None)
        return CorrectUse(name=name, day=day, reason=wish.note)
    later = wish.minutes.get("late", 0) - wish.minutes.get("early", 0)
    longer = wish.minutes.get("over", 0) - wish.minutes.get("under", 0)
    if last and (later or longer):
        start, end = last.slot.start + timedelta(minutes=later), last.slot.end + timedelta(minutes=longer)
        return CorrectUse(name=name, start=start, end=end, reason=wish.note)
    hours = wish.when.but(days=(), weekday_only=False, part=None)
    if hours.start and wish.has("ended") and not (hours.end or hours.minutes):
        hours = hours.but(start=None, end=hours.start)
    if last and hours.start and not (hours.end or hours.minutes):
        hours = hours.but(end=clock_at(last.slot.end, scene))
    if wish.account and hours == When():
        return CorrectUse(name=name, day=last and scene.lab.day_of(last.slot.start), account=wish.account)
    if not (hours.start or hours.end or (hours.minutes and not wish.has("learned"))):
        raise Question("time", Say("ask.used_when"))
    if not (last or wish.when.has_day):
        raise Question("day", Say("ask.what_day"))
    when = as_said(last.slot, scene).updated(wish.when if wish.ids else hours) if last else wish.when
    slot = _slot(when, scene.lab.instrument(last.instrument) if last else None, scene)
    return CorrectUse(name=name, start=slot.start, end=slot.end, reason=wish.note, account=wish.account)


def _whose(wish: Wish, said: Said) -> tuple[Wish, None]:
    """In "put it on ERC-7, Lina says so", she is not the holder."""
    is_theirs = said.message.scene.role is Role.DESK or any(
        one.has("person") and two.has("possessive") for one, two in pairwise(said.core)
    )
    accepts = said.message.fit_of("accept").is_cued  # "I'll take it" is of no booking that one has.
    return (wish.doubting() if accepts else wish).but(people=wish.people * is_theirs), None


def _recharge(wish: Wish, scene: Scene) -> Outcome:
    """One that is still to come gets a new revision, and one that is over a correction."""
    pointer = Pointer(instruments=wish.instruments, when=wish.when, people=wish.people, requests=wish.requests)
    ahead, past = pointing.pointed_at(pointer, scene.held, scene), _past_bookings(wish, scene)
    is_new = not wish.has("cued") and (wish.when.end or wish.when.minutes or pointer == Pointer())
    if wish.account and wish.people and scene.role is not Role.DESK and not is_new:
        return Say(scene.who_takes(*wish.instruments), outcome="refused", code="wrong_agent")
    if not wish.account or is_new or not (ahead or past or wish.requests):
        return None
    is_past = past and wish.has("past") and (wish.when.weekday_only or not wish.when.has_day)
    if ahead and not is_past and scene.role is not Role.DESK:
        named: Sequence[str] = (pointing.one_request(wish.but(pointer=pointer), scene, scene.held),)
        if dates := as_it_would_be(RequestId(named[0]), scene):
            return _on_another_account(wish, dates, scene)
    elif past:
        meant = {each.instrument: each for each in past}.values() if wish.has("list") else past[-1:]
        first, *more = (
            CorrectUse(name=each.request, day=scene.lab.day_of(each.slot.start), account=wish.account, reason=wish.note)
            for each in meant
        )
        return first if wish.has("cued", "sure") and not more else Checked(first, more)
    elif ahead:
        return Say("use.account_ahead", outcome="refused", code="not_over")
    else:
        named = wish.requests
    return CorrectUse(name=named[0], account=wish.account)  # The ledger says what became of it.


def _on_another_account(wish: Wish, dates: Sequence[Held], scene: Scene) -> Outcome:
    *others, last = dates
    check_its_account(wish, last.request, scene)
    times = {"start": last.slot.start, "end": last.slot.end, "starting": last.slot.start if others else None}
    action = MoveRequest.model_validate({"request": last.request, "account": wish.account, **times})
    return action if wish.has("cued", "sure") else Checked(action)


def _on_each_day(act: Callable[[Wish, Scene], Outcome], wish: Wish, scene: Scene) -> Outcome:
    """ "On the 2nd and the 4th" is two entries, which are read back together."""
    if len(days := each_day(wish.when)) < 2:
        return act(wish, scene)
    found = [act(wish.but(when=each), scene) for each in days]
    actions = [each.action if isinstance(each, Checked) else each for each in found]
    entries = [each for each in actions if isinstance(each, CorrectUse | ReportUse)]
    return Checked(entries[0], entries[1:]) if entries else found[0]


_TAKES = ("instrument", "person", *TIME)
INTENTS = (
    Intent("report_use", partial(_on_each_day, _report), (ReportUse,), _TAKES, "changes", gather=_gather),
    Intent(
        "correct_use",
        partial(_on_each_day, _correct),
        (CorrectUse,),
        ("request", *_TAKES),
        "changes",
        explains=True,
        gather=_gather,
    ),
    Intent("recharge", partial(_on_each_day, _recharge), (CorrectUse,), ("request", *_TAKES), "changes", gather=_whose),
)
