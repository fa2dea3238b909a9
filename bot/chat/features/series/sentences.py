"""Asking for the same time on several dates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import count, islice, takewhile

from bot.chat.features.requests.sentences.booking import as_said, names_a_slot, tells_to_book
from bot.chat.grammar.details import Details
from bot.chat.grammar.doubts import clauses_of
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument
from bot.chat.grammar.reading import Offer, Say, Scene
from bot.chat.grammar.series_wishes import as_series, gather_series, repeat_of, with_repeat
from bot.chat.grammar.times.days import coming, dates_of, months_on
from bot.chat.grammar.times.placing import Unsettled
from bot.chat.grammar.times.repeats import ENDS, Repeat
from bot.chat.grammar.times.slots import Settled, slot_to_book
from bot.chat.grammar.times.when import Day
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, at, has_any
from ledger.booking.series import MOST_DATES, ProposeSeries
from ledger.core.callers import Role
from ledger.core.lab import Instrument
from ledger.core.tools import Action
from ledger.core.values import Slot, UserText

_IDIOMS = Rules()
_DAY = timedelta(days=1)
_FARTHEST = 2900  # A year; the ledger takes no date beyond 2999.


@_IDIOMS.rule("cadence")
def _my_weekly_check(m: Match) -> Senses | None:
    """ "For my weekly QC" is about the work; "a weekly run" may not be."""
    return {"work": True} if m.before().has("my") and m.before(2).has("for") and m.after().has("work") else None


def _gather(details: Details, scene: Scene) -> tuple[Wish, Details]:
    word = next(_habits(details.words), None)
    wish, details = gather_series(details.words, scene)
    return wish.but(doubt=UserText(word.text) if word else None), details


def _habits(tokens: Sequence[Token]) -> Iterator[Token]:
    """Words of repetition that may be about something else: "for the weekly report", "I teach on Mondays"."""
    for clause in clauses_of(tokens):
        aside = has_any(clause, "me", "my") and not any(
            token.has("instrument", "book", "pronoun", "number", "clock") for token in clause
        )
        for index, token in enumerate(clause):
            before = at(clause, index - 2) if at(clause, index - 1).has("the", "my") else at(clause, index - 1)
            describes = before.has("for") and at(clause, index + 1).has("work", "counted", "unknown", "chore", "remark")
            if token.has("repeat") and (aside or describes):
                yield token


def _series(wish: Wish, scene: Scene) -> Outcome:
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    repeat, today = repeat_of(wish), scene.today
    if repeat.dates:
        return _proposal(wish, instrument, _slot(wish, repeat.dates[-1], instrument, scene), repeat.dates)
    if not (repeat.weekdays or repeat.cadence):
        return Say("ask.how_often")
    since = _since(wish, repeat, today)
    if isinstance(since, Ask):
        return since
    # Today would settle "at 7" by what is still ahead, which says nothing about the other dates.
    sample = next(day for day in _days(repeat, since or today) if day != today or wish.when.end_day)
    slot = _slot(wish, sample, instrument, scene)
    if not (repeat.during or any(getattr(repeat, name) is not None for name in ENDS)):
        return Ask(Say("ask.series_end"), "end")
    named = repeat.first or repeat.day
    if not (named and named.dates):
        time = slot.start.astimezone(scene.lab.zone).time()
        passed = datetime.combine(today, time, scene.lab.zone) < scene.now
        if since is None and not passed and next(_days(repeat, today)) == today:
            return _which(wish, "first", (today, next(_days(repeat, today + _DAY))))
        since = max(since or today, today + _DAY * passed)
    days = _until_the_end(wish, repeat, since or today)
    return days if isinstance(days, Ask) else _proposal(wish, instrument, slot, days)


def _proposal(wish: Wish, instrument: Instrument, slot: Slot, days: tuple[date, ...]) -> ProposeSeries:
    return ProposeSeries(instrument=instrument.id, start=slot.start, end=slot.end, days=days, purpose=wish.note)


def _slot(wish: Wish, day: date, instrument: Instrument, scene: Scene) -> Slot:
    when = wish.when.but(days=(day,), stretch=None, weekday_only=False, day_follows=False)
    searched = when.moment or when.soonest or when.loose or when.window or when.zone not in (None, "lab")
    if searched or not (when.start or when.end or when.whole):
        raise Unsettled("time", "series_time")
    return slot_to_book(when, instrument, scene).slot


def _since(wish: Wish, repeat: Repeat, today: date) -> date | Ask | None:
    """The day from which the dates are counted, if the sender gave one."""
    named, weekly = repeat.first or repeat.day, (repeat.cadence or 7) % 7 == 0
    if weekly and not repeat.weekdays and (named is None or named.stretch):
        return Ask(Say("ask.what_day"), "day")
    if named is None:
        return repeat.during[0] if repeat.during else None
    dates = named.stretch[:1] if named.stretch else dates_of(named, today)
    if len(dates) > 1:
        return _which(wish, "first", dates)
    if not repeat.first and repeat.weekdays and dates[0].weekday() not in repeat.weekdays:
        return _which(wish, "first", (next(_days(repeat, today + _DAY)), next(_days(repeat, dates[0]))))
    return max(dates[0], repeat.during[0]) if repeat.during else dates[0]


def _days(repeat: Repeat, since: date) -> Iterator[date]:
    """Every date of the pattern from that day on, without end."""
    cadence = repeat.cadence or 7
    if not repeat.weekdays:
        return (since + step * cadence * _DAY for step in count())
    if cadence % 7:
        days = (since + step * cadence * _DAY for step in count())
        return (day for day in days if day.weekday() in repeat.weekdays)
    first = min(coming(weekday, since) for weekday in repeat.weekdays)
    monday = first - first.weekday() * _DAY
    days = (monday + (step * cadence + weekday) * _DAY for step in count() for weekday in repeat.weekdays)
    return (day for day in days if day >= first)


def _until_the_end(wish: Wish, repeat: Repeat, since: date) -> tuple[date, ...] | Ask:
    """One date too many is enough for the ledger to name its limit."""
    first = next(_days(repeat, since))

    def until(last: date) -> tuple[date, ...]:
        within = takewhile(lambda day: day <= last and day.year < _FARTHEST, _days(repeat, since))
        return tuple(islice(within, MOST_DATES + 1))

    bound = repeat.during[1] if repeat.during else date.max
    readings = []
    if repeat.count is not None:
        readings.append(until(date.max)[: repeat.count])
    if repeat.span:
        readings.append(until(first + (repeat.span - 1) * _DAY))
        if repeat.span % 7 and len(repeat.weekdays) > 1:  # "Weekdays for 10 days" may count either.
            readings.append(until(date.max)[: repeat.span])
    if repeat.months:
        readings.append(until(months_on(first, repeat.months) - _DAY))
    if repeat.last:
        lasts = repeat.last.dates if repeat.last.weekday is None else (coming(repeat.last.weekday, first + _DAY),)
        if len(lasts) > 1:
            return _which(wish, "last", lasts)
        if not lasts:
            return Ask(Say("ask.series_end"), "end")
        readings.append(until(lasts[0]))
    # "Next week, for six weeks" starts then.
    days, *others = readings or [until(bound)]
    if not days or any(other != days for other in others):
        return Ask(Say("ask.series_ends_differ" if others else "ask.series_empty"), "end")
    return days


def _which(wish: Wish, end: str, options: tuple[date, ...]) -> Ask:
    repeat, options = repeat_of(wish), tuple(dict.fromkeys(options))
    choices = tuple(with_repeat(wish, repeat.model_copy(update={end: Day(dates=(day,))})) for day in options)
    if end == "last":
        return Ask(Say("ask.which_day", {"options": options}), "end", choices)
    return Ask(Say("ask.series_start", {"options": options}), "day", choices)


def _confirm(action: Action, scene: Scene) -> Say:
    assert isinstance(action, ProposeSeries)
    start, end = (moment.astimezone(scene.lab.zone) for moment in (action.start, action.end))
    shift = action.days[0] - start.date()
    fields = {"slot": Slot(start + shift, end + shift), "count": len(action.days), "last": action.days[-1]}
    return Say("ask.confirm_series", {**fields, "instrument": scene.lab.instrument(action.instrument)})


def _recall(offer: Offer, scene: Scene) -> Wish:
    action = ProposeSeries.model_validate(offer.arguments)
    when = as_said(Settled(Slot(action.start, action.end)), scene).but(days=())
    wish = Wish(intent="series", instruments=(action.instrument,), when=when, note=action.purpose)
    return with_repeat(wish, Repeat(dates=action.days))


_SERIES = Intent(
    name="series",
    role=Role.PROPOSER,
    cues=("book",),
    also=("free", "revise"),
    chatty=True,
    gather=_gather,
    resume=as_series,
    act=_series,
    confirm=_confirm,
    actions=(ProposeSeries,),
    recall=_recall,
)

INTENTS = (
    replace(
        _SERIES,
        idioms=_IDIOMS,
        rank=3,
        claims=lambda details, scene: details.has("repeat") and tells_to_book(details, scene),
    ),
    replace(_SERIES, rank=-1, claims=lambda details, scene: details.has("repeat") and names_a_slot(details, scene)),
)
