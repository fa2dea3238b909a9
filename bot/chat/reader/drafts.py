"""The question that is open, and its wish once an answer has added to it."""

from contextlib import suppress
from datetime import date

from pydantic import ValidationError

from bot.chat.grammar.intent import Doubt, Draft, Pointer, Wish
from bot.chat.grammar.message import Message
from bot.chat.grammar.pointing import pointed_at
from bot.chat.grammar.reading import Offer, Scene
from bot.chat.grammar.times.repeats import ENDS, Repeat
from bot.chat.grammar.times.slots import as_said
from bot.chat.grammar.times.when import NOON, SHIFTS, Day, When
from bot.chat.grammar.tokens import has_any
from bot.chat.reader.choices import described_by
from bot.chat.reader.going_on import last_wish, was_refused
from bot.chat.reader.steps import BY_NAME
from ledger.core.lab import DAY_MINUTES
from ledger.core.tools import Action
from ledger.core.values import Slot
from ledger.gate import tools_for

_RECALLED = {"propose_booking": "book", "move_request": "move", "propose_series": "series"}


def offered(scene: Scene) -> list[Action] | None:
    """What a "yes" would run. None if it is not this bot's to run."""
    return calls(scene, scene.memory.offer, *scene.memory.more_offers)


def calls(scene: Scene, *offers: Offer | None) -> list[Action] | None:
    tools = {each.name: each for each in tools_for(scene.role)}
    with suppress(KeyError, ValidationError):
        return [tools[each.tool].action.model_validate(each.arguments) for each in filter(None, offers)]
    return None


def open_draft(scene: Scene) -> Draft | None:
    """An offer that came from the ledger is one too, so that "make it 3pm" can change a part of it."""
    draft, offer = Draft.of(scene), scene.memory.offer
    was_asked = draft and not draft.about.startswith("late_")  # An offer that comes as news takes only a yes from it.
    if offer and not was_asked and (actions := offered(scene)):
        return _recalled(offer, dict(actions[0]), scene)
    if not (draft or offer) and (last := last_wish(scene)):
        # Neither a card nor a refusal has changed anything, so "9 to 1" after one may be a second try.
        intent, memory = BY_NAME[last.intent], scene.memory
        was_a_card = memory.last == "change" and intent.dated and intent.topic not in ("booking", "training")
        return (
            Draft(wish=last, about="last") if was_a_card or (was_refused(scene) and intent.topic != "looking") else None
        )
    return draft if draft and draft.wish.intent in BY_NAME else None


def of_each_offer(scene: Scene) -> list[Draft | None]:
    """Where several were read back together."""
    offers = filter(None, (scene.memory.offer, *scene.memory.more_offers))
    return [_recalled(offer, dict(action), scene) for offer, action in zip(offers, offered(scene) or (), strict=False)]


def _recalled(offer: Offer, given: dict[str, object], scene: Scene) -> Draft | None:
    if offer.tool not in _RECALLED:
        return None
    start, end, minutes, starting = (given.get(name) for name in ("start", "end", "minutes", "starting"))
    when = as_said(Slot(start, end), scene, minutes)  # type: ignore[arg-type]
    if was_refused(scene) and (asked := last_wish(scene)) and asked.intent == _RECALLED[offer.tool] != "series":
        # "8 to 10, then" changes what was asked for, and not what is offered in its place, unless that day is closed.
        days = asked.when.days[:1] or scene.subject.when.days[:1]
        is_closed = days and not scene.lab.open_spans(None, scene.lab.days(*days))
        when = asked.when.but(days=when.days, weekday_only=False) if is_closed else asked.when
        return Draft(wish=asked.but(when=when, doubt=Doubt.NONE).tagged("cued"), about="offer")
    day = When(days=(scene.lab.day_of(starting),)) if starting else When()  # type: ignore[arg-type]
    wish = Wish.model_validate(
        {
            "intent": _RECALLED[offer.tool],
            "instruments": [each for each in [given.get("instrument")] if each],
            "requests": [each for each in [given.get("request")] if each],
            "when": when.but(days=()) if "days" in given else when,
            "dates": Repeat.model_validate({"dates": given.get("days", ())}),
            "pointer": Pointer(when=day),
            "note": given.get("purpose"),
            "account": given.get("account"),
        }
    )
    return Draft(wish=wish.tagged("cued"), about="offer")


def continued(draft: Draft, new: Wish, message: Message) -> Wish:
    """The wish with what the answer adds or changes."""
    old, about = draft.wish, draft.about
    is_shown_again = new.has("cued") or not BY_NAME[old.intent].points  # "11 to 1" confirms no cancellation.
    doubt = new.doubt if about == "offer" and old.has("cued") and is_shown_again else max(old.doubt, new.doubt)
    wish = old.but(
        tags=old.tags | new.tags,
        doubt=doubt,
        note=message.purpose or old.note or new.note,
        label=new.label or old.label,
        amount=old.amount if new.amount is None else new.amount,
        account=message.account or old.account,
        spared=new.spared if new.spared != Pointer() else old.spared,
    )
    wish = wish.but(requests=new.requests or old.requests, ids=new.ids or old.ids, minutes=old.minutes | new.minutes)
    if about in ("request", "date", "part"):
        is_where_to = new.intent == "move" and new.has("say")
        when = new.pointer.when if new.pointer.when != When() or is_where_to else new.when
        wish = wish.but(when=old.when.updated(new.when)) if is_where_to else wish
        instruments, people = new.pointer.instruments or new.instruments, new.pointer.people or new.people
        said = Pointer(instruments=instruments, when=when, people=people)
        both = old.pointer.model_copy(update={name: value for name, value in said if value and value != When()})
        # "The furnace one" picks among Tuesday's. If it is none of them, it describes another.
        is_among_them = not new.requests and pointed_at(both, message.scene.held, message.scene)
        pointer = both if is_among_them or about == "date" or (said == Pointer() and not new.requests) else said
        return wish.but(pointer=pointer).tagged(*["shown"] * (about != "request" or not new.has("all")))
    if about == "person" and new.pointer.people and BY_NAME[old.intent].points:
        return wish.pointing_at(people=new.pointer.people)
    if picked := described_by(draft, new.when):
        return picked.but(doubt=doubt)
    when = new.when if new.when != When() else new.pointer.when
    if when == When(moment=message.scene.this_minute) and old.when.days and about in ("offer", "last"):
        # "Try again now" keeps the day that was asked for, and "how about now?" may not.
        is_a_retry = "retry" in message.fit_of("book").tags
        when, wish = When() if is_a_retry else when, wish.doubting()
    if old.intent == "move" and not (when.has_day or new.has("mine") or new.pointer.instruments):
        when = new.pointer.when.only_day.updated(when)
    if (
        about == "length"
        and when.start
        and when == When(start=when.start)
        and not has_any(message.words, "at", "from", "revise")
    ):
        when = When(end=when.start)  # Asked how long, "4pm" is the end.
    if old.intent in ("book", "book_for") and about in ("offer", "last"):
        when = _adjusted(old.when, when, message)
    if old.instruments and not message.instruments:
        new = new.but(instruments=())  # It came from older talk, or from a booking whose time is taken.
    narrowed = tuple(each for each in new.instruments if each in old.instruments)
    wish = wish.but(
        instruments=narrowed or new.instruments or (() if new.near_misses else old.instruments),
        near_misses=new.near_misses,
        people=new.people or old.people,
        when=old.when.updated(when),
        dates=_dates(old, new, about),
    )
    if "series" not in (old.intent, new.intent):
        return wish
    return wish.but(intent="series", when=wish.when.but(days=(), stretch=None, weekday_only=False))


def _adjusted(old: When, new: When, message: Message) -> When:
    """ "An hour later" and "finish at 10" say how a slot that was never booked should differ."""
    tags = message.fit_of("move").tags
    if "ends" in tags and new.start and not (new.end or new.minutes):
        return new.but(start=None, end=new.start)
    if "say" in tags and new.end and not (new.start or has_any(message.words, "until")):  # "Slide it to 3pm".
        new = new.but(start=new.end, end=None)
    if new.start and old.start and old.end and not (new.end or new.minutes or old.end_day):
        turn = NOON if old.start.is_open or old.end.is_open else DAY_MINUTES
        return new.but(minutes=(old.end.minute - old.start.minute) % turn or turn)
    manner = next((each for each in SHIFTS if each in tags), None)
    if not (manner and old.start and new.minutes and new == When(minutes=new.minutes)) or new.minutes >= DAY_MINUTES:
        return new
    first, last = (step * new.minutes for step in SHIFTS[manner])
    minutes = old.minutes and max(old.minutes + last - first, 1)
    return When(start=old.start.later(first), end=old.end and old.end.later(last), minutes=minutes)


def _dates(old: Wish, new: Wish, about: str) -> Repeat:
    said = new.dates.model_dump(exclude_defaults=True)
    kept = old.dates
    if new.intent == "series" and old.intent != "series":  # A single booking that becomes a series starts on its day.
        days: tuple[date, ...] = old.when.days
        kept = (
            Repeat(weekdays=(days[0].weekday(),))
            if old.when.weekday_only
            else Repeat(day=Day(dates=days) if days else None)
        )
    if about == "end" and said.keys() <= {"day", "during", "weekdays"} and said:
        day = new.dates.day or (
            Day(dates=new.dates.during[1:]) if new.dates.during else Day(weekday=new.dates.weekdays[0])
        )
        said = {"last": day}
    elif "day" in said and old.intent == "series":
        said["first"] = said.pop("day")
    dropped = dict.fromkeys(ENDS) if said.keys() & {*ENDS, "during"} else {}
    dropped |= {"first": None, "day": None} if said.keys() & {"first", "during", "day"} else {}
    if old.intent != "series" != new.intent and said.keys() & {"day", "weekdays", "dates"}:
        dropped |= {"day": None, "weekdays": ()}
    return Repeat.model_validate(dict(kept) | ({"dates": ()} if said else {}) | dropped | said)
