"""Words that put one thing in the place of another, where the reading alone would leave both."""

from dataclasses import replace

from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import Checked, Pointer, Question, Wish
from bot.chat.grammar.message import Message
from bot.chat.grammar.pointing import pointed_at
from bot.chat.grammar.reading import Say
from bot.chat.grammar.said import Said
from bot.chat.grammar.tokens import has_any
from bot.chat.reader.going_on import last_wish, was_refused
from bot.chat.reader.read_back import described
from bot.chat.reader.steps import BY_NAME, Step
from bot.chat.reader.wishes import wish_from
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.undo import Undo
from ledger.core.callers import Role


def in_place_of_another(message: Message, step: Step) -> Step:
    is_a_members = message.scene.role is Role.PROPOSER
    return (
        is_a_members
        and (_of_a_booking(message, step) or _of_ones_own(message, step) or _of_a_cancellation(message, step))
    ) or step


def _of_a_booking(message: Message, step: Step) -> Step | None:
    """ "On Friday I'll take it 2-4 instead" may move the booking that is there."""
    scene, wish = message.scene, step.wish
    is_new = wish.intent == "book" and [type(each) for each in step.actions] == [ProposeBooking]
    if not (is_new and "instead" in message.fit_of("move").tags) or scene.memory.awaits_answer or was_refused(scene):
        return None
    there = [
        each
        for each in pointed_at(Pointer(instruments=wish.instruments), scene.held, scene)
        if each.slot.start > scene.now
    ]
    that_day = pointed_at(Pointer(when=wish.when.only_day), there, scene) if wish.when.has_day else []
    if len(old := that_day or there) != 1:
        return None
    day = wish.when.only_day.but(days=(scene.lab.day_of(old[0].slot.start),), weekday_only=False, number_only=False)
    to_move = Wish(intent="move", tags=frozenset({"cued"}), requests=(old[0].request,), pointer=Pointer(when=day))
    move = Step.of(to_move.but(when=wish.when.without_day if that_day else wish.when), scene)
    if len(move.actions) != 1:
        return None
    options = tuple(described(each.actions[0], scene) for each in (move, step))
    return replace(step, outcome=Question("meaning", Say("ask.which_meaning", options=options), [move.wish, wish]))


def _of_ones_own(message: Message, step: Step) -> Step | None:
    """With no verb, "my cryostat slots, 2-4 from the 24th" is hardly about new time."""
    scene, fit, intent = message.scene, message.fit_of("move"), BY_NAME["move"]
    is_new = step.wish.intent in ("book", "series") and step.actions and not step.wish.has("cued")
    if not (
        is_new and "mine" in fit.tags and pointed_at(Pointer(instruments=step.wish.instruments), scene.held, scene)
    ):
        return None
    said = Said(message, fit, intent.takes)
    move = Step.of(wish_from(said, intent).tagged("say", "cued").doubting(), scene, said)
    return replace(step, wish=step.wish.doubting()) if move.outcome is None else move


def _of_a_cancellation(message: Message, step: Step) -> Step | None:
    """ "Oops, it's the 27th that I can't make" wants the date back that was just given up."""
    scene, wish, last = message.scene, step.wish, last_wish(message.scene)
    if not (last and last.intent == "cancel" and scene.memory.last == "change") or has_any(
        message.words, "also", "and"
    ):
        return None
    if wish.intent == "move" and wish.has("fix") and wish.when.has_day and not wish.when.has_time:
        # "Sorry, I meant the 19th".
        pointer, request = Pointer(when=details_from(message.tokens, scene).when), scene.memory.request
        if pointed_at(pointer, scene.dates_of(request), scene):
            step = Step.of(last.but(pointer=pointer, requests=(request,)), scene)
    elif not ("fix" in message.fit_of("move").tags or has_any(message.words[:2], "no", "correction")):
        return None
    is_one = step.wish.intent == "cancel" and len(step.actions) == 1
    return replace(step, outcome=Checked(Undo(), step.actions)) if is_one else None
