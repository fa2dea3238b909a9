"""What an approver does in another's name. Each brings a card."""

from typing import get_args

from bot.chat.grammar import pointing
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Question, Wish, one_instrument, people
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.slots import slot_to_book
from ledger.booking.overrides.tools import BookFor, WaiveRules
from ledger.booking.requests.state import Waivable
from ledger.core.callers import Role
from ledger.core.values import UserText


def _waived(wish: Wish) -> tuple[Waivable, ...]:
    return tuple(each for each in get_args(Waivable) if wish.has(each)) if wish.has("waive") else ()


def _which_rule(wish: Wish) -> Question:
    rules = get_args(Waivable)
    options = tuple(Say(f"override.rule.{each}") for each in rules)
    return Question("part", Say("ask.waive_what", options=options), [wish.tagged(each) for each in rules])


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    name = said.named("outsider")
    wish = wish.but(label=UserText(said.message.text[name.start + 1 : name.end - 1])) if name.text else wish
    wish = wish.but(people=(said.message.scene.username,)) if wish.has("for_me") else wish
    return wish.but(purpose=said.message.purpose), None


def _book_for(wish: Wish, scene: Scene) -> Outcome:
    if scene.role is not Role.DESK or (not wish.has("say") and not wish.when.has_time):
        return None
    if not (wish.label or wish.people):
        raise Question("person", Say("ask.for_whom"), wish=wish.but(note=None))
    who = {"outsider": wish.label} if wish.label else {"username": people(wish, scene)[0]}
    instrument, waived = one_instrument(wish, scene), _waived(wish)
    settled = slot_to_book(wish.when, instrument, scene)
    if settled.minutes:
        raise Question("time", Say("ask.exact_times"))
    if waived and wish.note is None:
        raise Question("reason", Say("override.reason_needed"))
    if wish.has("waive") and not waived:
        raise _which_rule(wish)
    notes = {"purpose": wish.purpose, "reason": wish.note} if waived else {"purpose": wish.note}
    times = {"start": settled.slot.start, "end": settled.slot.end, "account": wish.account, **notes}
    action = BookFor.model_validate({"instrument": instrument.id, "waive": waived, **who, **times})
    return Checked(action) if len(wish.people) > 1 else action


def _waive(wish: Wish, scene: Scene) -> Outcome:
    request = pointing.one_request(wish, scene, [each for each in scene.held if not each.booked])
    if not (waived := _waived(wish.tagged("waive"))):
        raise _which_rule(wish)
    if wish.note is None:
        raise Question("reason", Say("override.reason_needed"))
    return WaiveRules(request=request, waive=waived, reason=wish.note)


INTENTS = (
    Intent(
        "book_for", _book_for, (BookFor,), ("person", "instrument", *TIME), "requests", explains=True, gather=_gather
    ),
    Intent("waive", _waive, (WaiveRules,), ("request", "person", "instrument"), "requests", points=True, explains=True),
)
