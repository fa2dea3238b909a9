"""Withdrawing a request, or giving up a booking."""

from collections.abc import Sequence

from bot.chat.features.requests.sentences.dates import date_answered, held_dates, is_series, one_date, request_meant
from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.doubts import HARMLESS
from bot.chat.grammar.intent import Ask, Draft, Intent, Outcome, Wish
from bot.chat.grammar.pointing import pointed_at, pointer_of, pointing
from bot.chat.grammar.reading import Held, Say, Scene
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, has_any, values
from ledger.booking.changes import ReleaseBooking
from ledger.booking.requests.tools import CancelMyProposal
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import RequestId, UserText

_IDIOMS = Rules()


@_IDIOMS.rule("unwanted")
def _no_need_to_cancel(m: Match) -> Senses | None:
    verb = m.after(2) if m.after().has("to") else m.after()
    return {"negation": True} if verb.has("cancel", "move") else None


@_IDIOMS.rule("skip")
def _skip_a_date(m: Match) -> Senses | None:
    request = m.after().senses.get("request")
    return {"cancel": True} if request and is_series(request, m.scene) else None


@_IDIOMS.rule("the|my? stage:pending? w=a_move")
def _the_move(m: Match) -> Senses | None:
    """Asked whether the booking is meant or its pending move, "the move" answers; "move it" does not."""
    draft = Draft.of(m.scene)
    if not draft or (draft.wish.intent, draft.about) != ("cancel", "manner"):
        return None
    is_a_noun = m.stop - m.first > 1 or m["w"].language != "en"
    alone = all(each.has(*HARMLESS, "cancel") for each in (*m.tokens[: m.first], *m.tokens[m.stop :]))
    return {"stage": "pending", "choice": 1} if is_a_noun and alone else None


@_IDIOMS.rule("the|my|possessive|of r=request? stage:pending? a_move", "r=request? a_move")
def _the_move_of(m: Match) -> Senses | None:
    """In "cancel the move of R2", "cancel R2's move" and 取消R2的改期, nothing is to be moved."""
    verb = m.before(2) if m.before().has("request") else m.before()
    may_be_a_verb = not m.tokens[m.first].has("the", "my", "possessive", "of")
    if not verb.has("cancel") or (
        may_be_a_verb and m.after().text and not m.after().has("please", "thanks", "particle")
    ):
        return None
    return {**m["r"].senses, "stage": "pending", "only_a_move": True}


def _asks_to_cancel(details: Details, scene: Scene) -> bool:
    """ "I don't need the HPLC tomorrow" counts too, if the sender has it then."""
    if details.has("cancel") or not details.has("unwanted"):
        return details.has("cancel")
    described = details.instruments or details.timed or (details.has("pronoun") and scene.memory.request)
    return bool(details.requests or (described and pointed_at(pointer_of(details), scene.held, scene)))


def _cancel(wish: Wish, scene: Scene) -> Outcome:
    request = request_meant(wish, scene)
    if isinstance(request, Ask):
        return request
    wish = wish.but(request=request)
    booked, pending = (held_dates(request, scene, booked=each) for each in (True, False))
    if booked and pending and (question := _booking_or_change(wish, booked, pending, scene)):
        return question
    if booked and wish.manner == "pending":
        return CancelMyProposal(request=request)
    dates, starting = booked or pending, None
    if len(dates) > 1 and not wish.more.get("all"):
        date = one_date(wish, dates, scene, "ask.cancel_which_date")
        if isinstance(date, Ask):
            return date
        starting = date.slot.start
    return (ReleaseBooking if booked else CancelMyProposal)(request=request, starting=starting)


def _booking_or_change(wish: Wish, booked: list[Held], pending: list[Held], scene: Scene) -> Ask | None:
    if wish.manner or (len(booked) > 1 and wish.more.get("all")):
        return None
    old = pointed_at(wish.pointer, booked, scene) or booked
    fields = {"request": wish.request, "pending": pending[0].slot, "booked": old[0].slot}
    say = Say("ask.cancel_which_part" if len(old) > 1 else "ask.cancel_which", fields)
    return Ask(say, "manner", tuple(wish.but(manner=each) for each in ("pending", "booked")))


def _resume(draft: Draft, tokens: Sequence[Token], scene: Scene) -> tuple[Wish, Details] | None:
    stages = {token["choice"] for token in tokens if token.has("choice") and token.has("stage", "booking")}
    if draft.about == "manner" and len(stages) == 1 and not details_of(tokens, scene).timed:  # "Cancel the booking".
        return draft.choices[0 if stages == {1} else -1], details_of(tokens, scene)
    if draft.about not in ("date", "manner") or has_any(tokens, "but"):
        return None
    details = details_of(_without_all(tokens), scene)
    if has_any(tokens, "all_dates") and not details.timed:
        return draft.wish.but(more={"all": True}), details
    if draft.about == "manner" and details.timed:  # A date that only one of them has says which.
        own = [each for each in scene.held if each.request == draft.wish.request]
        sides = {"booked" if each.booked else "pending" for each in pointed_at(pointer_of(details), own, scene)}
        manner = sides.pop() if len(sides) == 1 else None
        draft = Draft(wish=draft.wish.but(manner=manner), about="date")
    return date_answered(draft, tokens, scene)


def _without_all(tokens: Sequence[Token]) -> list[Token]:
    """ "All of them", "the whole series", "all the dates"."""
    return [
        token.meaning({"filler": True})
        if token.has("all_dates", "series", "occasions") or token.text == "them"
        else token
        for token in tokens
    ]


def _all_of_one(tokens: Sequence[Token], scene: Scene) -> RequestId | None:
    """The request of which every date is meant. "Cancel all" alone may mean every request."""
    if not has_any(tokens, "all_dates", "series") or has_any(tokens, "but"):
        return None
    details = details_of(_without_all(tokens), scene)
    if details.requests:
        return None if details.timed else details.requests[0]
    series = {
        each.request for each in pointed_at(pointer_of(details), scene.held, scene) if is_series(each.request, scene)
    }
    dated = details.timed and not details.when.weekday_only
    return series.pop() if len(series) == 1 and not dated and has_any(tokens, "series") else None


def _gather_cancel(details: Details, scene: Scene) -> tuple[Wish, Details]:
    whole = _all_of_one(details.words, scene)
    wish, details = pointing("cancel")(details_of(_without_all(details.words), scene) if whole else details, scene)
    if whole:
        wish = wish.but(request=whole, more={"all": True})
    elif details.has("from", "start_mark", "but"):  # "From the 17th" and "but the 17th" are not that one date.
        wish = wish.but(more={"onwards": True})
    stages = values(details.tokens, "stage")
    hints = [] if details.has("cancel") else [token.text for token in details.tokens if token.has("unwanted")]
    # "Can I cancel R13?" may ask only whether that is allowed.
    if not details.has("you", "please") and not details.has("for_me"):
        hints += [token.text for token in details.tokens if token.has("question", "may_i")]
    if move := next((token for token in details.tokens if token.has("only_a_move")), None):
        wish = _with_the_one_moved(wish, scene)
        meant = request_meant(wish, scene)
        if isinstance(meant, Ask) or not held_dates(meant, scene, booked=True):
            hints.append(move.text)  # With no booking to fall back on, the whole request would go.
    manner = stages[0] if len(stages) == 1 else None
    return wish.but(manner=manner, doubt=UserText(hints[0]) if hints else None), details


def _with_the_one_moved(wish: Wish, scene: Scene) -> Wish:
    booked, pending = ({each.request for each in scene.held if each.booked == side} for side in (True, False))
    moved = booked & pending
    return wish.but(request=moved.pop()) if len(moved) == 1 and not (wish.request or scene.memory.request) else wish


def _confirm_cancel(action: Action, scene: Scene) -> Say:
    assert isinstance(action, CancelMyProposal | ReleaseBooking)
    if action.starting:
        return Say("ask.confirm_cancel_date", {"request": action.request, "start": action.starting})
    return Say("ask.confirm_cancel", {"request": action.request})


INTENTS = (
    Intent(
        name="cancel",
        role=Role.PROPOSER,
        cues=("cancel",),
        also=("request", "stage", "unwanted"),
        claims=_asks_to_cancel,
        rank=7,
        idioms=_IDIOMS,
        gather=_gather_cancel,
        resume=_resume,
        act=_cancel,
        confirm=_confirm_cancel,
        actions=(CancelMyProposal, ReleaseBooking),
        overhears=True,
    ),
)
