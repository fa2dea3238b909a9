"""Moving, lengthening and shortening one's own request, and being done early."""

from bot.chat.features.changes.gathering import gather
from bot.chat.features.changes.moving import move
from bot.chat.grammar import pointing
from bot.chat.grammar.intent import TIME, Intent, Outcome, Pointer, Wish
from bot.chat.grammar.reading import Say, Scene
from ledger.booking.changes import FinishBooking, MoveRequest
from ledger.booking.experiments import MoveTogether
from ledger.booking.overrides.tools import MoveBooking


def _finish(wish: Wish, scene: Scene) -> Outcome:
    running = pointing.pointed_at(Pointer(instruments=wish.pointer.instruments), pointing.under_way(scene), scene)
    if wish.pointer.when.start or wish.pointer.when.end or (wish.pointer.when.moment or scene.now) > scene.now:
        return None
    if wish.requests:
        return FinishBooking(request=wish.requests[0])  # The ledger says whose it is, or that it has not begun.
    if not running:
        return Say("refusal.nothing_under_way", outcome="refused", code="not_under_way")
    if len(running) > 1:
        raise pointing.which_request(wish, running, scene)
    return FinishBooking(request=running[0].request)


_TAKES = ("request", "instrument", *TIME)
INTENTS = (
    Intent("move", move, (MoveRequest, MoveBooking, MoveTogether), _TAKES, "changes", overhears=True, gather=gather),
    Intent("done", _finish, (FinishBooking,), _TAKES, "changes", points=True, overhears=True),
)
