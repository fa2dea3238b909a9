"""Taking an instrument out of service, and putting it back."""

from datetime import date, datetime, timedelta
from itertools import takewhile

from bot.chat.features.series.dates import slot_and_days
from bot.chat.grammar import periods, pointing
from bot.chat.grammar.details import details_from, details_of
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Question, Wish, instruments, one_instrument
from bot.chat.grammar.message import is_of_substance
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.calendar import coming, dates_of, week_of
from bot.chat.grammar.times.repeats import Repeat
from bot.chat.grammar.times.slots import period_to_show, slot_to_book
from bot.chat.grammar.times.when import NOON, Clock, Day, When
from bot.chat.grammar.tokens import at, has_any
from ledger.booking.faults import CloseFault
from ledger.booking.outages.state import Outage
from ledger.booking.outages.tools import ChangeOutage, EndOutage, MoveOutage, RequestOutage
from ledger.booking.undo import Undo
from ledger.core.callers import Role
from ledger.core.lab import DAY_MINUTES, Instrument
from ledger.core.values import FOREVER, UserText

_MORNING = 8 * 60
_BACK_AT = {"midday": NOON, "afternoon": NOON, "pm": NOON, "evening": 18 * 60, "night": 18 * 60}


def _ends(wish: Wish, instrument: Instrument | None, scene: Scene) -> tuple[datetime | None, datetime | None]:
    """None stands for now, and for until further notice. Days are taken whole."""
    when, lab = wish.when, scene.lab
    if when.moment == scene.this_minute and (when.start or not (when.end or when.minutes)):
        when = when.but(moment=None)
    if when.start and (when.end or when.minutes):
        slot = slot_to_book(when.but(window=False, loose=False), instrument, scene).slot
        return slot.start, slot.end
    if when.start:
        if wish.dates.first and wish.dates.last and (first := periods.first_day(wish, scene)):
            when = when.but(days=(first,), weekday_only=False)  # "From Tuesday noon till Thursday".
        is_the_end = wish.dates.last and wish.dates.last.dates == when.days
        moment = slot_to_book(when.but(minutes=1, window=False, loose=False), instrument, scene).slot.start
        last = periods.stated_end(wish, lab.day_of(moment))
        return (None, moment) if is_the_end else (moment, lab.days(last).end if last else None)
    if when.end:
        day = when.end_day and dates_of(when.end_day, min(when.days, default=scene.today))[:1]
        end = slot_to_book(
            When(days=day or when.days, weekday_only=when.weekday_only, start=when.end, minutes=1), instrument, scene
        ).slot.start
        begins_that_day = when.days and (
            (day and day != when.days[:1]) or (wish.has("day_first") and when.days[0] > scene.today)
        )
        return (lab.at(when.days[0] if day else lab.day_of(end)) if begins_that_day else None), end
    if when.part and not wish.dates.last:
        slot = period_to_show(when, instrument, scene)
        return slot.start, slot.end
    if when.minutes and not (wish.dates.span or when.days):
        return None, scene.this_minute + timedelta(minutes=when.minutes)
    first, last = periods.first_day(wish, scene), periods.last_day(wish, scene)
    begins = lab.at(first) if first and first > scene.today else None
    if last and wish.dates.last and when.part:  # "Until Monday morning".
        return begins, lab.at(last, _BACK_AT.get(when.part, _MORNING))
    return begins, lab.days(last).end if last else None


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """In "down for laser repair", the words that make it an outage are also its reason."""
    tokens, entities = said.message.tokens, said.message.entities
    wish = wish.tagged(*["corrects"] * (has_any(tokens[:3], "correction") and not has_any(tokens, "also")))
    if wish.has("moved") and (new := _where_to(wish, said)[0]).when.days:  # "To Friday" is no end here.
        wish = new.but(dates=Repeat(dates=new.when.days[-1:]))
    if wish.dates.last and not wish.when.has_time and has_any(said.words, "lunchtime"):
        wish = wish.but(when=wish.when.but(part="midday"))
    if (back := said.named("back")).has("day"):  # "Down on Thursday, back on Friday morning".
        hour = details_from([said.named("back_at")], said.message.scene).when
        end = hour.start or hour.end or Clock(minute=_BACK_AT.get(hour.part or "", _MORNING))
        wish = wish.but(when=wish.when.but(end=end, end_day=back["day"], part=None))
        wish = wish.but(note=None) if wish.note and back.text in wish.note.raw.casefold() else wish
    is_until = has_any(said.message.words, "until") and not has_any(said.message.words, "from", "start_mark")
    if (
        is_until
        and wish.when.start
        and not (wish.when.end or wish.when.minutes or wish.dates.last or wish.dates.endless)
    ):
        # "Until the engineer has been, probably Friday noon".
        wish = wish.but(when=wish.when.but(start=None, end=wish.when.start))
    if {"day", "end"} <= set(entities) and entities.index("day") < entities.index("end"):  # "Wednesday, till noon".
        wish = wish if has_any(tokens[: entities.index("day")], "until") else wish.tagged("day_first")
    for index, token in enumerate(tokens):
        if token.has("upkeep") and not (wish.note or at(tokens, index - 1).has("of")):
            first = (
                tokens[index - 1]
                if index and is_of_substance(tokens[index - 1]) and not said.covers(tokens[index - 1])
                else token
            )
            wish = wish.but(note=UserText(said.message.text[first.start : token.end]))
    last = said.message.clauses[-1] if said.message.clauses else []
    words = list(takewhile(is_of_substance, reversed(said.tokens_at(last))))[::-1]
    if words and not wish.note and at(tokens, last[-1] - len(words)).has("for"):  # "For a helium fill".
        wish = wish.but(note=UserText(said.message.text[words[0].start : words[-1].end]))
    for token in (each for each in tokens if each.has("mender") and not wish.note):
        wish = wish.but(note=UserText(said.message.text[token.start : token.end]))
    return wish, None


def _is_vague(wish: Wish) -> bool:
    """ "It has to go down next week" is hardly for the whole week."""
    is_a_week = wish.dates == Repeat(during=wish.dates.during) and not wish.has("whole") and not wish.when.listed
    return not wish.when.has_time and (wish.dates == Repeat() or is_a_week)


def _just_asked_for(wish: Wish, scene: Scene) -> Outage | None:
    """The outage whose card the last message brought, if that is still open and this one may be about it."""
    last = Wish.last(scene) if scene.memory.last == "change" and not wish.ids else None
    if not (last and last.intent in ("outage", "move_outage") and scene.outage_cards):
        return None
    newest = scene.outage_cards[-1]
    return newest if {*wish.instruments, *last.instruments} <= {newest.instrument} else None


def _outage(wish: Wish, scene: Scene) -> Outcome:
    if not (wish.has("say") and (wish.instruments or not scene.memory.request)) and scene.role is not Role.DESK:
        return None
    if wish.has("that_one") and not (wish.instruments or wish.near_misses) and len(scene.outages) == 1:
        wish = wish.but(instruments=(scene.outages[0].instrument,))
    known = _first_days(wish, scene) if wish.instruments else set()
    if not (wish.has("say") or (wish.when.end and not wish.when.start)) and periods.first_day(wish, scene) in known:
        return None  # It speaks of the outage that is there.
    is_that_one = bool(known) and wish.has("that_one") and (wish.has("learned") or not wish.has("say"))
    is_that_one |= bool(known and (wish.when.end or wish.dates.last)) and bool(_begun(wish, scene) or wish.has("stays"))
    ends_on_its_day = wish.when.end and not wish.when.start and not known.isdisjoint(wish.when.days)
    if ends_on_its_day and (is_that_one or wish.has("guess", "learned") or not wish.has("say")):
        return _change(wish.but(when=wish.when.but(moment=None)), scene)  # "He needs it till 4 on Friday".
    if wish.has("moved") and not wish.has("repeats") and (known or _just_asked_for(wish, scene)):
        return None
    meant = instruments(wish, scene)
    if wish.has("repeats") or wish.dates.monthly:
        return [action for each in meant for action in _repeated(wish, scene.lab.instrument_or_retired(each), scene)]
    if wish.has("planned") and _is_vague(wish) and not is_that_one:
        raise Question("day", Say("ask.outage_when"))
    days = sorted(periods.named_days(wish, periods.first_day(wish, scene) or scene.today))
    if len(days) > 1 and (wish.when.start or (days[-1] - days[0]).days >= len(days)):  # "Monday and Wednesday".
        each_day = (
            wish.but(dates=Repeat(dates=(day,)), when=wish.when.but(days=(day,), weekday_only=False)) for day in days
        )
        spans = [_ends(each, scene.lab.instrument(meant[0]), scene) for each in each_day]
    else:
        spans = [_ends(wish, scene.lab.instrument(meant[0]), scene)]
    if is_that_one and (spans[0][0] is None or not wish.when.has_day):
        if not (wish.when.end or wish.dates.last):  # It is about the one that is there, and so does not begin now.
            raise Question("end", Say("ask.until_when"), wish=Wish(intent="change_outage", instruments=meant[:1]))
        return _change(wish, scene)
    asked = [RequestOutage(instrument=each, start=it[0], end=it[1], reason=wish.note) for each in meant for it in spans]
    return [Undo(), *asked] if wish.has("corrects") and len(asked) == 1 and _just_asked_for(wish, scene) else asked


def _repeated(wish: Wish, instrument: Instrument, scene: Scene) -> list[RequestOutage]:
    slot, days = slot_and_days(wish, instrument, scene)
    start, end = (each.astimezone(scene.lab.zone) for each in (slot.start, slot.end))
    shifts = (day - start.date() for day in days)  # On the clock, so the hours stay as the clocks change.
    return [RequestOutage(instrument=instrument.id, start=start + by, end=end + by, reason=wish.note) for by in shifts]


def _first_days(wish: Wish, scene: Scene) -> set[date]:
    """Of the outages that it may be about."""
    by_id = [each for each in scene.outages if each.id in wish.ids]
    fitting = (
        by_id
        if wish.ids
        else [each for each in scene.outages if each.instrument in (wish.instruments or [each.instrument])]
    )
    return {scene.lab.day_of(each.slot.start) for each in fitting}


def _counted_from(wish: Wish, first: date) -> Wish:
    """The weekday on which an outage is to end comes after its start."""

    def dated(day: Day | None) -> Day | None:
        return Day(dates=(coming(day.weekday, first),)) if day and day.weekday is not None else day

    when = wish.when.but(end_day=dated(wish.when.end_day))
    if when.weekday_only:
        when = when.but(days=(coming(when.days[0].weekday(), first),), weekday_only=False)
    return wish.but(when=when).with_dates(last=dated(wish.dates.last), day=dated(wish.dates.day))


def _which(wish: Wish, scene: Scene) -> dict[str, str]:
    if wish.ids:
        return {"outage": wish.ids[0]}
    if not wish.instruments and len(scene.outages) == 1:
        return {"instrument": scene.outages[0].instrument}
    described = wish.but(when=wish.hint)
    that_day = [each for each in scene.outages if pointing.describes(described, each.instrument, each.slot, scene)]
    if wish.hint.has_day and len(that_day) == 1:
        return {"outage": that_day[0].id}
    return {"instrument": one_instrument(wish, scene).id}


def _begun(wish: Wish, scene: Scene) -> list[Outage]:
    return [each for each in scene.outages if each.instrument in wish.instruments and each.slot.start <= scene.now]


def ended_now(wish: Wish, scene: Scene) -> list[EndOutage]:
    """An instrument is back only once each outage that is under way has ended."""
    if not (begun := _begun(wish, scene)):
        return []
    instrument = one_instrument(wish, scene).id
    several = [EndOutage(outage=each.id) for each in begun if each.instrument == instrument]
    return several if len(several) > 1 else [EndOutage(instrument=instrument, under_way=True)]


def _end(wish: Wish, scene: Scene) -> Outcome:
    begins = _first_days(wish, scene)
    if not (wish.has("say", "back") or wish.ids or begins):
        return None
    if len(wish.ids) > 1:
        return [EndOutage(outage=each) for each in wish.ids]
    if (wish.when.has_day or wish.when.start) and begins.isdisjoint(wish.when.days):
        return None  # "End X1 tomorrow" gives it another end.
    if wish.has("back") and not wish.ids and (ends := ended_now(wish, scene)):
        is_mended = wish.has("mended") and len(wish.instruments) == scene.faulty.count(wish.instruments[0]) == 1
        return [CloseFault(instrument=wish.instruments[0]), *ends] if is_mended else ends
    action = EndOutage.model_validate({**_which(wish, scene), "under_way": wish.has("back") and not wish.ids})
    return action if wish.ids or wish.instruments or wish.when.days or wish.has("follows") else Checked(action)


def _change(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("shifts"):
        return None
    which, when = _which(wish, scene), wish.when
    if minutes := when.minutes or (wish.dates.span or 0) * DAY_MINUTES:
        return ChangeOutage.model_validate({**which, "later_minutes": minutes * (-1 if wish.has("shorter") else 1)})
    if len(begins := _first_days(wish, scene)) == 1:
        [first] = begins
        is_that_day = (when.end or when.start) and not (when.has_day or when.end_day)
        wish = wish.but(when=when.but(days=(first,))) if is_that_day else wish
        wish = _counted_from(wish, first) if first > scene.today else wish
    start, end = _ends(wish, None, scene)
    if not (end or start or wish.dates.endless):
        raise Question("end", Say("ask.until_when"))
    return ChangeOutage.model_validate({**which, "end": (start or end) if wish.has("returns") else end or start})


def _where_to(wish: Wish, said: Said) -> tuple[Wish, None]:
    """What follows "to" is when it is to begin, and no end."""
    words = said.words
    joint = next((place for place, each in enumerate(words) if each.has("to")), None)
    after = When() if joint is None else details_of(words[joint + 1 :], said.message.scene).when
    before = [said.named("was")] if said.named("was").text else words[: joint or 0]
    wish = wish.but(hint=details_of(before, said.message.scene).when.only_day)  # "The Friday visit".
    is_whole = after != When() and (not wish.when.start or (after.has_day and after.start))
    return wish.but(when=after) if is_whole else wish, None


def _asked_again(wish: Wish, asked: Outage, scene: Scene) -> Outcome:
    """News of a move takes back a card that has not been answered. It keeps its hours, unless others are given."""
    lab, when = scene.lab, wish.when
    began = asked.slot.start.astimezone(lab.zone)
    start = datetime.combine(when.days[-1] if when.days else began, began.timetz())
    if when.start:
        hours = When(
            days=(start.date(),), start=when.start, end=when.end, minutes=None if when.end else when.minutes or 1
        )
        given = slot_to_book(hours, lab.instrument(asked.instrument), scene).slot
        start = given.start
    end = None if asked.slot.end == FOREVER else start + asked.slot.length
    end = given.end if when.start and (when.end or when.minutes) else end
    return [Undo(), RequestOutage(instrument=asked.instrument, start=start, end=end, reason=asked.reason)]


def _move(wish: Wish, scene: Scene) -> Outcome:
    if (wish.when.days or wish.when.start) and (asked := _just_asked_for(wish, scene)):
        return _asked_again(wish, asked, scene)
    if not ((begins := _first_days(wish, scene)) or wish.ids):
        return None
    which, when = _which(wish, scene), wish.when.but(moment=None)  # "It is now on Friday".
    if len(begins) == 1 and when.weekday_only and len({each.weekday() for each in when.days}) == 1:
        near = when.beside(When(stretch=week_of(min(begins))))  # In the outage's own week, if that is still to come.
        when = when if begins == set(near.days) else near
    if when.part and when.days and not when.start:
        slot = period_to_show(when.but(days=when.days[-1:]), None, scene)
        return MoveOutage.model_validate({**which, "start": slot.start, "end": slot.end})
    if wish.has("earlier", "later") and when.minutes:
        return MoveOutage.model_validate({**which, "later_minutes": when.minutes * (-1 if wish.has("earlier") else 1)})
    named = sorted({each.weekday(): each for each in when.days}.values()) if when.weekday_only else sorted(when.days)
    if len(named) > 1 and (when.has_time or (named[-1] - named[0]).days >= len(named)):
        raise Question("day", Say("ask.outage_when"), wish=wish.but(when=When()))
    if not when.has_time and (len(named) > 1 or (when.stretch and when.listed)):
        slot = scene.lab.days(*(when.stretch or (named[0], named[-1])))
        return MoveOutage.model_validate({**which, "start": slot.start, "end": slot.end})
    if not when.start:
        if not when.days:
            raise Question("day", Say("ask.outage_when"))
        return MoveOutage.model_validate({**which, "to_day": when.days[-1]})
    if not when.has_day:  # "To 10:00" is on its own day.
        if len(begins) != 1:
            raise Question("day", Say("ask.outage_when"))
        when = when.but(days=tuple(begins))
    has_an_end = when.end or when.minutes
    slot = slot_to_book(
        when.but(minutes=when.minutes if has_an_end else 1, window=False, loose=False), None, scene
    ).slot
    return MoveOutage.model_validate({**which, "start": slot.start, "end": slot.end if has_an_end else None})


_TAKES = ("outage", "instrument", *TIME)
INTENTS = (
    Intent(
        "outage", _outage, (RequestOutage,), ("instrument", *TIME), "outages", dated=True, explains=True, gather=_gather
    ),
    Intent("end_outage", _end, (EndOutage,), _TAKES, "outages", follows="faults", explains=True),
    Intent("move_outage", _move, (MoveOutage,), _TAKES, "outages", explains=True, gather=_where_to),
    Intent("change_outage", _change, (ChangeOutage,), _TAKES, "outages", dated=True),
)
