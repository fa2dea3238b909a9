"""Which request, or which of its dates, a person gives up."""

from collections import Counter
from datetime import date

from bot.chat.features.series.picking import to_cancel
from bot.chat.grammar import pointing
from bot.chat.grammar.details import FACTS
from bot.chat.grammar.intent import Draft, Outcome, Pointer, Question, Wish
from bot.chat.grammar.message import COURTESY
from bot.chat.grammar.reading import DROPPED, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import When
from ledger.booking.changes import ReleaseBooking
from ledger.booking.overrides.tools import CancelBooking
from ledger.booking.requests.tools import CancelMyProposal, RequestStatus
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import RequestId


def cancel(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("asks_what") or (wish.has("visit") and scene.role is Role.DESK):
        return None
    if _is_about_a_draft(wish, scene):
        return DROPPED
    if (
        wish.has("some")
        and wish.pointer.when.start
        and not pointing.pointed_at(Pointer(instruments=wish.pointer.instruments), scene.held, scene)
    ):
        return None  # "The HPLC on Mondays 10-12, but skip the 1st" asks for a series.
    if wish.pointer.people and scene.role is not Role.DESK and (theirs := _anothers(wish, scene)):
        return CancelMyProposal(request=theirs)  # The ledger says whose it is.
    if wish.has("change"):  # What it says to keep, and "the original", name the booking whose move is meant.
        pointer = wish.spared if wish.pointer == Pointer() else wish.pointer
        wish = wish.but(pointer=pointer, spared=Pointer(), tags=wish.tags - {"but", "booking", "all"})
    described = (
        pointing.pointed_at(wish.pointer, scene.held, scene) if wish.pointer != Pointer() else scene.memory.request
    )
    if not wish.has("say") and not (wish.requests or described):
        return None  # "I can't make it tomorrow" cancels nothing where nothing is booked.
    if not wish.has("say") and wish.pointer.when.end and not wish.pointer.when.start:
        return None  # "I don't need it till 5" keeps a part.
    if scene.role is Role.DESK and not wish.has("say") and wish.doubt:
        return None
    if wish.has("change"):
        sides = {(each.request, each.booked) for each in scene.held}
        changing = [each for each in scene.held if (each.request, not each.booked) in sides]
        meant = pointing.requests(wish, scene, changing or scene.held)
    elif wish.has("list") and len(wish.pointer.instruments) > 1 and (listed := _one_of_each(wish, scene)):
        meant, wish = listed, wish.but(pointer=Pointer())
    elif wish.has("series"):
        dates = Counter(each.request for each in scene.held)
        several = pointing.on_its_weekdays(wish, (each for each in scene.held if dates[each.request] > 1), scene)
        meant = pointing.requests(wish.but(tags=wish.tags - {"all"}), scene, several or scene.held)
    else:
        meant = pointing.requests(wish, scene, scene.held)
    each_one = wish.but(pointer=wish.pointer if wish.pointer.when != When() else Pointer())
    actions = [action for request in meant for action in _cancel_one(each_one.but(requests=(request,)), scene)]
    if (
        scene.role is Role.DESK
        and wish.note is None
        and any(each.request in meant and each.booked for each in scene.held)
    ):
        raise Question("reason", Say("override.reason_needed"))
    return actions


def gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """In "no need, the Thursday one is enough", what is named after the verb's clause is what stays."""
    named = [each for each in said.core if each.has("day", "instrument")]
    later = [said.clause_of(each) for each in named if each.start > said.start and not said.is_beside_the_verb(each)]
    says_more = any(
        not (each.has(*FACTS, *COURTESY, "the", "my", "pronoun", "booking", "on") or said.covers(each))
        for it in later
        for each in it
    )
    is_only_there = says_more and len(later) == len(named) and not wish.requests
    return to_cancel(wish.doubting() if is_only_there else wish, said)


def _anothers(wish: Wish, scene: Scene) -> RequestId | None:
    fitting = pointing.pointed_at(wish.pointer, scene.others, scene)
    return next((each.request for each in fitting if each.username != scene.username), None)


def _one_of_each(wish: Wish, scene: Scene) -> tuple[RequestId, ...]:
    """ "Dana's SEM today and her Tuesday hood series". The card shows each, so its days need not be told apart."""
    there = pointing.pointed_at(
        Pointer(instruments=wish.pointer.instruments, people=wish.pointer.people), scene.held, scene
    )
    found = tuple(dict.fromkeys(each.request for each in there))
    is_whole = len(there) == len(found) or wish.has("series")
    is_one_each = len(found) == len({each.instrument for each in there}) > 1
    return found if scene.role is Role.DESK and wish.pointer.people and is_whole and is_one_each else ()


def _is_about_a_draft(wish: Wish, scene: Scene) -> bool:
    """ "It" is the last thing in the conversation, also if that was never booked."""
    memory, draft = scene.memory, Draft.of(scene)
    if wish.requests or wish.pointer.when != When() or wish.has("all"):
        return False
    if draft and draft.wish.intent in ("book", "series", "book_for"):
        return set(wish.pointer.instruments) <= set(draft.wish.instruments or wish.pointer.instruments)
    attempt = memory.refused or memory.offer
    is_new = attempt is not None and not memory.request and not (draft and draft.wish.intent == wish.intent)
    return is_new and attempt is not None and set(wish.pointer.instruments) <= {attempt.arguments.get("instrument")}


def _days_of(wish: Wish, scene: Scene) -> set[date]:
    return {scene.lab.day_of(each.slot.start) for each in pointing.pointed_at(wish.pointer, scene.held, scene)}


def _cancel_one(wish: Wish, scene: Scene) -> list[Action]:
    [request] = wish.requests
    booked, pending = (pointing.dates_of(request, scene, booked=each) for each in (True, False))
    at_desk = scene.role is Role.DESK
    if wish.has("change") and not booked and pending:
        raise Question(
            "part",
            Say("ask.never_booked", {"request": request}, yes_or_no=True),
            [wish.but(tags=wish.tags - {"change"})],
        )
    if wish.has("change") and not pending:
        # The ledger says that none waits.
        return [RequestStatus(request=request) if wish.doubt and not at_desk else CancelMyProposal(request=request)]
    if booked and pending and not at_desk and not wish.has("booking", "all"):
        sides = [bool(pointing.dates_meant(wish, each, scene)) for each in (booked, pending)]
        if wish.has("change") or sides == [False, True]:
            return [CancelMyProposal(request=request)]
        if sides != [True, False]:
            slots = [(pointing.dates_meant(wish, each, scene) or each)[0].slot for each in (pending, booked)]
            options = (Say("ask.the_change", {"slot": slots[0]}), Say("ask.the_booking", {"slot": slots[1]}))
            raise Question(
                "part",
                Say("ask.cancel_which", {"request": request}, options=options),
                [wish.tagged("change"), wish.tagged("booking")],
            )
    dates = booked or pending
    meant = pointing.dates_meant(wish, dates, scene)
    is_narrowed = wish.pointer.when != When() or wish.has(*pointing.SCOPES) or (wish.has("that_day") and len(dates) > 1)
    is_narrowed |= bool(wish.dates.weekdays)
    if len(dates) == 1 and wish.spared != Pointer() and wish.pointer.when == When():
        meant = [each for each in dates if not pointing.pointed_at(wish.spared, [each], scene)]
    is_all = at_desk and not (wish.doubt or wish.has("runs_on", "some"))
    if not meant and dates and (is_narrowed or (len(dates) > 1 and not is_all)):
        hinted = pointing.pointed_at(Pointer(when=wish.hint), dates, scene) if wish.hint != When() else []
        raise pointing.which_date(
            wish.but(pointer=Pointer(when=wish.hint)) if hinted and not is_narrowed else wish,
            dates,
            scene,
            "ask.cancel_which_date",
        )
    named = wish.pointer.when.days if wish.pointer.when.number_only and not wish.has(*pointing.SCOPES) else ()
    if len(named) > 1 and not at_desk and set(named) - _days_of(wish, scene):
        # "The 12th and the 2nd" must not become the 12th alone.
        raise pointing.which_date(wish.but(pointer=Pointer()), dates, scene, "ask.cancel_which_date")
    some = meant if len(meant) < len(dates) else []
    if not at_desk:
        kind = ReleaseBooking if booked else CancelMyProposal
        return [kind(request=request, starting=each.slot.start) for each in some] or [kind(request=request)]
    return [
        CancelBooking(request=request, reason=wish.note, days=tuple(scene.lab.day_of(each.slot.start) for each in some))
    ]
