"""Asking for the same time on several dates, and changing many of them. A series' sentences are a booking's."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from bot.chat.features.series.dates import slot_and_days
from bot.chat.grammar import periods, pointing
from bot.chat.grammar.details import fits
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Pointer, Question, Wish, one_or_a_pool
from bot.chat.grammar.reading import OWN_NAME_ONLY, Held, Say, Scene
from bot.chat.grammar.times.slots import as_said, slot_to_book
from bot.chat.grammar.times.when import When
from ledger.booking.overrides.tools import MoveBooking
from ledger.booking.series import MOST_DATES, ChangeSeries, ProposeSeries
from ledger.core.callers import Role
from ledger.core.values import RequestId, Slot, UserText

_WEEK = timedelta(weeks=1)


def _series(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("another"):
        return OWN_NAME_ONLY
    instrument, name = one_or_a_pool(wish, scene)
    slot, days = slot_and_days(wish, instrument, scene)
    action = ProposeSeries(
        instrument=name, start=slot.start, end=slot.end, days=days, purpose=wish.note, account=wish.account
    )
    if skipped := wish.dates.skipped:
        every = slot_and_days(wish.with_dates(skipped=()), instrument, scene)[1]
        return action if all(any(fits(day, each) for day in every) for each in skipped) else Checked(action)
    return action


def as_it_would_be(request: RequestId, scene: Scene) -> list[Held]:
    booked, asked = (pointing.dates_of(request, scene, booked=each) for each in (True, False))
    kept = scene.kept(request) if booked and asked else ()
    dates = {each.slot: each for each in (*booked, *asked) if each in asked or each.slot in kept or not asked}
    return [dates[slot] for slot in sorted(dates)]


def check_its_account(wish: Wish, request: RequestId, scene: Scene) -> None:
    """A request has one account, so a change that names one date would reach them all. Raises `Question`."""
    if wish.account and len(dates := as_it_would_be(request, scene)) > 1 and not wish.has("whole_account"):
        facts = {"request": request, "count": len(dates), "account": UserText(wish.account)}
        raise Question("part", Say("ask.one_account", facts, yes_or_no=True), [wish.tagged("whole_account", "cued")])


def carried_on(dates: Sequence[Held], last: date, scene: Scene) -> ChangeSeries:
    """More dates up to that day, on the weekdays of its last week, and as many weeks apart as its last ones."""
    days, model = [scene.lab.day_of(each.slot.start) for each in dates], dates[-1]
    alike = [each for each in days if each.weekday() == days[-1].weekday()]
    apart = min((two - one for one, two in pairwise(alike)), default=_WEEK)
    more = sorted(day + step * apart for day in days if days[-1] - day < _WEEK for step in range(1, MOST_DATES + 2))
    if not (new := tuple(day for day in more if day <= last)[: MOST_DATES + 1]):
        raise Question("end", Say("ask.series_empty"))
    return ChangeSeries(request=model.request, start=model.slot.start, end=model.slot.end, days=new)


def all_moved(dates: Sequence[Held], new: Slot, reason: UserText | None, scene: Scene) -> ChangeSeries | MoveBooking:
    """The first of them goes to `new`, and the others to the same hours, as many days away."""
    if scene.role is Role.DESK:
        first, *alike = (each.slot.start for each in dates)
        return MoveBooking(
            request=dates[0].request, start=new.start, end=new.end, starting=first, alike=tuple(alike), reason=reason
        )
    days = [scene.lab.day_of(each.slot.start) for each in dates]
    moved, starts = (day + (scene.lab.day_of(new.start) - days[0]) for day in days), (each.slot.start for each in dates)
    return ChangeSeries(
        request=dates[0].request, start=new.start, end=new.end, days=tuple(moved), replacing=tuple(starts)
    )


def _more_dates(wish: Wish, scene: Scene) -> Outcome:
    counts = Counter((each.request, each.booked) for each in scene.held)
    series = [each for each in scene.held if (counts[each.request, False] or counts[each.request, True]) > 1]
    among = scene.held if wish.requests and wish.has("add") else series
    if not pointing.pointed_at(Pointer(instruments=wish.instruments, requests=wish.requests), among, scene):
        return None
    request = pointing.one_request(wish.but(pointer=Pointer(instruments=wish.instruments)), scene, among)
    if not (dates := as_it_would_be(request, scene)) or (wish.when.end and not wish.when.start):
        return None  # "Extend R1 until 5 on Monday" is about one date.
    day_after = scene.lab.day_of(dates[-1].slot.start) + timedelta(days=1)
    if last := periods.stated_end(wish, day_after):
        return carried_on(dates, last, scene)
    if wish.dates.count:
        action = carried_on(dates, date.max, scene)
        return action.model_copy(update={"days": action.days[: wish.dates.count]})
    if not (first := periods.first_day(wish, scene)):
        raise Question("end", Say("ask.series_end"))
    days = tuple(sorted(periods.named_days(wish, first)))
    hours = When(start=wish.when.start, end=wish.when.end, minutes=wish.when.minutes, part=wish.when.part)
    when = as_said(dates[-1].slot, scene).updated(hours).but(days=days[-1:])
    slot = slot_to_book(when, scene.lab.instrument(dates[-1].instrument), scene).slot
    return ChangeSeries(request=request, start=slot.start, end=slot.end, days=days)


INTENTS = (
    Intent("series", _series, (ProposeSeries,), ("instrument", *TIME), "booking", dated=True),
    Intent("more_dates", _more_dates, (ChangeSeries,), ("request", "instrument", *TIME), "changes", dated=True),
)
