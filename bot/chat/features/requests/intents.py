"""Asking for time, giving it up, and looking up one's own."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise

from bot.chat.features.requests.cancelling import cancel, gather
from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from, details_of
from bot.chat.grammar.intent import (
    TIME,
    Checked,
    Doubt,
    Draft,
    Intent,
    Outcome,
    Pointer,
    Question,
    Wish,
    one_or_a_pool,
)
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import coming
from bot.chat.grammar.times.slots import as_said, period_to_show, slot_to_book
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any, values
from ledger.booking.changes import ReleaseBooking
from ledger.booking.overrides.tools import CancelBooking
from ledger.booking.requests.tools import CancelMyProposal, MyRequests, ProposeBooking, RequestStatus
from ledger.booking.series import MOST_DATES, ProposeSeries
from ledger.core.callers import Role
from ledger.core.values import Slot


def _gather_booking(wish: Wish, said: Said) -> tuple[Wish, None]:
    """Fills in what the message takes from the calendar."""
    passed_over = (each for run in (*said.tails, *said.remarks) for each in said.tokens_at(run))
    if has_any(passed_over, "vague", "capital", "day", "on"):
        wish = wish.tagged("may_hide_a_day")
    if len(wish.instruments) > 1 and wish.when.start and wish.when.end and not wish.when.minutes:
        wish = wish.but(when=wish.when.but(loose=False, window=False))  # "Whichever" is about the instrument.
    named = said.message.instruments
    if wish.has("replaces") and any(each.instrument in named for each in said.message.scene.held):
        wish = wish.doubting()  # It may be a move.
    wish = _in_the_week_mentioned(wish, said)
    if wish.has("week_later") and (once := _before_its_and(said)).days and once.start:
        # "Wednesday 10-11, and the same the week after" repeats that, and no older booking.
        twice = once.days[0], once.days[0] + timedelta(weeks=1)
        return wish.tagged("days").but(when=once.but(days=twice, weekday_only=False)).doubting(), None
    if wish.has("same", "week_later"):
        wish = _as_before(wish, said)
    for side in {"after", "before", "during"} & said.fit.named.keys():
        wish = _beside(wish, side, said)
    wish = _on_the_same_account(_next_to_the_last(wish, said), said)
    if wish.when.listed and wish.when.stretch and wish.when.start and not wish.when.window:
        first, last = wish.when.stretch  # "2-4pm Monday to Thursday".
        days = tuple(first + timedelta(days=step) for step in range(min((last - first).days, MOST_DATES) + 1))
        return wish.tagged("days").but(when=wish.when.but(days=days, stretch=None, listed=False)), None
    wants_two = any(one.has("and") and two.has("another") for one, two in pairwise(said.core)) and wish.has("same")
    is_one_day = said.message.entities.count("day") < 2 and not wish.has("week_later")
    wish = wish.tagged(*["both"] * (wants_two and is_one_day))  # "And another one at the same time".
    count = sum(each.has("day") + each.has("both") for each in said.core)
    if (
        len(wish.when.days) > 1
        and count + has_any(said.core, "both", "and") > 2
        and not has_any(said.core, "correction")
    ):
        days, today = wish.when.days, said.message.scene.today
        first, *rest = values(said.core, "day")
        # Of the two days that "next Monday" may be, the later is read back.
        unsure = {
            day for each in said.core if each.has("day") and not each.has("both") for day in each["day"].dates[:-1]
        }
        days, firsts = tuple(each for each in days if each not in unsure), set(first.dates) - unsure
        wish = wish.doubting() if unsure else wish
        if first.weekday is None and len(firsts) == 1 and rest and all(each.weekday is not None for each in rest):
            days = (*firsts, *(coming(each.weekday, min(firsts)) for each in rest))  # "Next Monday and Tuesday".
        wish = wish.tagged("days").but(
            when=wish.when.but(
                days=tuple(day for day in days if day - timedelta(weeks=1) != today or today not in days)
            )
        )
    return wish, None


def _in_the_week_mentioned(wish: Wish, said: Said) -> Wish:
    """ "Time course next week: the FACS on Monday and Friday"."""
    remarks = (each for run in said.remarks for each in said.tokens_at(run) if each.start < said.start)
    weeks, days = [each for each in remarks if each.has("day") and each["day"].stretch], values(said.core, "day")
    if len(weeks) != 1 or "weekend" in weeks[0].text or not days or any(each.weekday is None for each in days):
        return wish
    named = details_from([*(each for each in said.core if each.has("day")), *weeks], said.message.scene).when
    there = wish.but(when=wish.when.but(days=named.days, weekday_only=False))
    return there if len(days) > 1 or set(named.days) <= set(wish.when.days) else wish.doubting()


def _before_its_and(said: Said) -> When:
    tokens = said.message.tokens
    joint = next((place for place, each in enumerate(tokens) if each.has("and")), 0)
    return details_from(tokens[:joint], said.message.scene).when


def _as_before(wish: Wish, said: Said) -> Wish:
    """ "The same as last week"."""
    scene, like = said.message.scene, said.named("like")
    own = [each for each in (*scene.others, *scene.held) if each.username == scene.username]
    then = details_of([like] if like.has("day") else [], scene).when
    fitting = [each for each in own if each.request in wish.requests] or pointing.pointed_at(
        Pointer(instruments=wish.instruments, when=then), own, scene
    )
    lately = [each for each in fitting if each.request == scene.memory.request and then == When()]
    begun = [each for each in fitting if each.slot.start <= scene.now]
    if not (meant := sorted(lately or begun, key=lambda each: each.slot)[::-1] or fitting):
        return wish.doubting() if wish.has("week_later") else wish.tagged("unprecedented")
    old = as_said(meant[0].slot, scene)
    if (draft := Draft.of(scene)) and draft.wish.instruments and not (wish.instruments or wish.requests):
        hours = old.but(days=()).updated(draft.wish.when).updated(wish.when)  # It answers "At what time?".
        return wish.but(instruments=draft.wish.instruments, when=hours, note=draft.wish.note).doubting()
    days = [old.days[0] + timedelta(weeks=weeks) for weeks in range(1, 54)]
    if wish.has("week_later"):
        wish = wish.but(when=wish.when.without_day)
    first, last = wish.when.stretch or (scene.today, date.max)
    again = tuple(day for day in days if max(first, scene.today) <= day <= last)[:1]
    when = old.but(days=again).updated(wish.when.but(stretch=None))
    is_clear = lately or wish.instruments or len({each.instrument for each in meant}) == 1
    if meant[0].slot.start > scene.now and not wish.has("again", "week_later"):
        is_clear = False  # "Tuesday, same time" may as well move it.
    if wish.when.weekday_only:  # The one in that booking's week, if it is still to come.
        monday = old.days[0] - timedelta(days=old.days[0].weekday())
        when = when.but(days=(coming(wish.when.days[0].weekday(), max(monday, wish.when.days[0])),), weekday_only=False)
    wish = wish.but(instruments=(meant[0].instrument,), requests=(), when=when)
    return wish if is_clear else wish.doubting()


def _beside(wish: Wish, side: str, said: Said) -> Wish:
    """ "After Ana", and "during my HPLC slot"."""
    scene, word = said.message.scene, said.named(side)
    if word.has("person"):
        pointer = Pointer(
            instruments=wish.instruments,
            people=(word["person"],),
            when=When(days=wish.when.days, stretch=wish.when.stretch),
        )
    else:
        pointer = Pointer(instruments=word["instrument"], people=(scene.username,), when=When(days=wish.when.days))
    fitting = pointing.pointed_at(pointer, sorted((*scene.held, *scene.others), key=lambda each: each.slot), scene)
    return _at_its_edge(wish, side, fitting, scene)


def _next_to_the_last(wish: Wish, said: Said) -> Wish:
    """ "And a qPCR right after that". A "then" at the end only means "in that case"."""
    scene, words = (
        said.message.scene,
        [each for each in said.message.words if not each.has("please", "thanks", "break")],
    )
    sequels = (each for each in words if each.has("then", "afterwards") or (each.has("sequel") and each.has("joint")))
    sides = ("after" for each in sequels if each.has("then") or each != words[-1])
    is_before = any(one.has("before") and two.has("pronoun") for one, two in pairwise(words))
    side = "before" if is_before or has_any(words, "beforehand") else next(sides, None)
    if (
        not (side and (wish.when.minutes or wish.when.end))
        or wish.when.part
        or scene.memory.last not in ("change", "look")
    ):
        return wish
    last = pointing.pointed_at(Pointer(when=wish.when.only_day), scene.dates_of(scene.memory.request), scene)
    return _at_its_edge(wish, side, last, scene)


def _on_the_same_account(wish: Wish, said: Said) -> Wish:
    """ "And Friday 9-11" takes the account of the request before it, as it takes the instrument."""
    scene = said.message.scene
    group, goes_on = scene.lab.group_of(scene.username), scene.memory.last == "change" and not said.message.instruments
    offered = scene.memory.offer.arguments if scene.memory.offer else {}
    if offered.get("account") and not said.message.instruments:  # Another time in place of the one that is offered.
        return wish.but(account=wish.account or offered["account"])
    is_special = group and scene.account in group.accounts[1:]
    return wish.but(account=wish.account or scene.account) if goes_on and is_special else wish


def _at_its_edge(wish: Wish, side: str, fitting: Sequence[Held], scene: Scene) -> Wish:
    if wish.when.start or not (fitting := [each for each in fitting if each.slot.end > scene.now]):
        return wish
    theirs = fitting[0]
    instruments = (
        wish.instruments if wish.instruments and theirs.instrument not in wish.instruments else (theirs.instrument,)
    )
    gap = (
        scene.lab.instrument_or_retired(theirs.instrument).cleaning if theirs.instrument in instruments else timedelta()
    )
    edge = as_said(Slot(*[theirs.slot.end + gap if side == "after" else theirs.slot.start - gap] * 2), scene)
    when = {
        "during": as_said(theirs.slot, scene),
        "after": edge.but(minutes=None),
        "before": When(days=edge.days, end=edge.start),
    }[side]
    wish = wish.but(
        instruments=instruments,
        when=when.but(**wish.when.but(days=(), stretch=None, weekday_only=False, part=None).said),
    )
    return wish if len(fitting) == 1 else wish.doubting()


def _book(wish: Wish, scene: Scene) -> Outcome:
    if not wish.has("cued") and pointing.ends_it_early(wish, scene):
        return None
    if not wish.has("cued") and wish.doubt >= Doubt.UNSURE and not (wish.when.minutes or wish.when.has_time):
        return None
    if (
        (not wish.has("cued") or (wish.has("learned") and wish.when.soonest))
        and wish.has("question")
        and not wish.note
        and wish.instruments
        and (wish.when.soonest or not (wish.when.has_time or wish.when.minutes))
    ):
        return None  # "The AFM this week?" asks what is free.
    is_bare = not wish.has("cued") and not (wish.instruments or wish.near_misses)
    is_a_slot = wish.when.has_day and wish.when.end and wish.doubt < Doubt.DENIED
    if is_bare and not is_a_slot and (wish.doubt or wish.note or not wish.when.has_time):
        return None
    if scene.role is Role.DESK and not (wish.when.has_time or (wish.has("cued") and wish.doubt < Doubt.UNSURE)):
        return None
    own = [each for each in (*scene.held, *scene.others) if each.username == scene.username]
    is_booked = wish.when.has_day and pointing.pointed_at(
        Pointer(instruments=wish.instruments, when=wish.when), own, scene
    )
    if wish.account and is_booked and not (wish.when.start or wish.when.end or wish.when.minutes):
        return None  # "Use 44107 for today's HPLC" is about the booking that is there.
    if wish.has("another") and scene.role is Role.DESK:
        return None
    if wish.has("another"):
        key = scene.who_takes(*wish.instruments) if scene.has_a_desk else "ask.own_name_only"
        return Say(key, outcome="refused", code="wrong_agent" if scene.has_a_desk else "not_owner")
    if wish.has("unprecedented") and not wish.when.has_time:
        raise Question("day", Say("ask.nothing_like_it"), wish=wish.but(tags=wish.tags - {"unprecedented"}))
    several = len(wish.instruments) > 1 and wish.has("both")
    named = (
        [(scene.lab.instrument_or_retired(each), each) for each in wish.instruments]
        if several
        else [one_or_a_pool(wish, scene)]
    )
    first, about = named[0][0], {"purpose": wish.note, "account": wish.account}
    if wish.has("impossible") and not wish.when.has_day:
        raise Question("day", Say("ask.no_such_date"), wish=wish.but(doubt=Doubt.NONE))
    if wish.has("days") and len(days := wish.when.days) > 1:
        slot = slot_to_book(wish.when.but(days=days[-1:], weekday_only=False), first, scene).slot
        return [
            ProposeSeries.model_validate(
                {"instrument": each, "start": slot.start, "end": slot.end, "days": days, **about}
            )
            for _, each in named
        ]
    settled = slot_to_book(wish.when, first, scene)
    times = {"start": settled.slot.start, "end": settled.slot.end, "minutes": settled.minutes, **about}
    actions = [ProposeBooking.model_validate({"instrument": each, **times}) for _, each in named]
    # Without a day it is for today, so a word that was passed over must not have been the day.
    return Checked(actions[0]) if wish.has("may_hide_a_day") and not (wish.when.has_day or several) else actions


def _status(wish: Wish, scene: Scene) -> Outcome:
    if scene.role is Role.DESK:
        return None
    if wish.requests:
        return [RequestStatus(request=each) for each in wish.requests]
    if not wish.has("cued") or (wish.has("why") and not scene.memory.request):
        return None
    if wish.pointer.when.moment:  # "How does it stand now?"
        wish = wish.pointing_at(when=When())
    with suppress(Question):
        return RequestStatus(request=pointing.one_request(wish, scene, scene.held))
    return MyRequests()


def _mine(wish: Wish, scene: Scene) -> Outcome:
    when = wish.when
    if scene.role is Role.DESK and (wish.has("waiting") or wish.note):
        return None
    if not (when.days or when.stretch):
        return MyRequests()
    period = period_to_show(
        When(stretch=when.stretch or (when.days[0], when.days[0 if when.weekday_only else -1])), None, scene
    )
    return MyRequests(start=period.start, end=period.end)


_ABOUT_A_REQUEST = ("request", "instrument", *TIME)
INTENTS = (
    Intent("book", _book, (ProposeBooking,), ("instrument", *TIME), "booking", gather=_gather_booking),
    Intent(
        "cancel",
        cancel,
        (ReleaseBooking, CancelMyProposal, CancelBooking),
        (*_ABOUT_A_REQUEST, "person", "members"),
        "changes",
        points=True,
        explains=True,
        overhears=True,
        gather=gather,
    ),
    Intent("status", _status, (RequestStatus,), _ABOUT_A_REQUEST, "looking", points=True, overhears=True),
    Intent("mine", _mine, (MyRequests,), ("instrument", *TIME), "looking"),
)
