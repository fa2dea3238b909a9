"""`undo`, and "never mind" where no draft is open."""

from bot.chat.grammar.intent import Checked, Doubt, Draft, Intent, Outcome, Wish
from bot.chat.grammar.reading import DROPPED, NO_ORDER_GIVEN, Scene
from bot.chat.grammar.said import Said
from ledger.booking.requests.tools import CancelMyProposal
from ledger.booking.undo import LastChange, Undo
from ledger.core.callers import Role


def _undo(wish: Wish, scene: Scene) -> Outcome:
    memory, draft = scene.memory, Draft.of(scene)
    if draft:
        is_a_menu = draft.about == "meaning" and any(each.has("guess") for each in draft.choices)
        is_open = draft.about != "late_reason" and not (is_a_menu and wish.has("outright")) and not wish.has("shown")
    else:
        is_open = memory.offer is not None and memory.offer.tool != "undo" and memory.last != "change"
    if (is_open or (memory.refused and not wish.has("outright"))) and not (wish.requests or wish.has("loss", "look")):
        return DROPPED
    waits = [each for each in scene.held if each.request == memory.request and not each.booked]
    if scene.role is not Role.DESK and waits and memory.last is None and not wish.has("outright"):
        return Checked(CancelMyProposal(request=waits[0].request))  # In its thread, long after it was made.
    if wish.doubt is Doubt.DENIED:
        return NO_ORDER_GIVEN
    is_of_another = wish.has("of_a_change") and memory.last_intent in ("book", "series")  # "I won't swap after all".
    last = Wish.last(scene)
    # After an order that came to nothing, that order may be meant.
    came_to_nothing = memory.last == "talk" and not (wish.requests or (last and last.has("looked")))
    is_plain = not (wish.doubt or wish.has("look") or is_of_another or came_to_nothing) and (
        wish.has("outright") or memory.last == "change"
    )
    return (Undo if is_plain else LastChange)(
        request=next(iter(wish.requests), None),
        instrument=wish.instruments[0] if len(wish.instruments) == 1 and wish.has("outright") else None,
        was_a_loss=wish.has("loss"),
    )


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """The last change may have been about more than the one whom a remark names, so it is shown first."""
    return wish.doubting(Doubt.SLIGHT) if "person" in said.message.entities else wish, None


INTENTS = (
    Intent("undo", _undo, (Undo, LastChange), ("request", "instrument"), "changes", overhears=True, gather=_gather),
)
