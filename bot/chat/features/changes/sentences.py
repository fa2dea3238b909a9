"""Being done early, and wanting a little longer."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.features.requests.sentences.dates import under_way
from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.doubts import clauses_of
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish
from bot.chat.grammar.pointing import pointed_at, pointing
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.amounts import AMOUNTS
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, has_any, values
from ledger.booking.changes import FinishBooking
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText

_IDIOMS = Rules()
_NAMES_IT = ("instrument", "request", "booking", "device")
# All that may stand beside "done". Anything else may be what is done, or who is, or when.
_BESIDE_DONE = (*_NAMES_IT, "done", "wind_up", "ahead_of_time", "time", "the", "my", "of", "all", "on")
_SMALL_WORDS = (
    *("i", "we", "i'm", "im", "we're", "i've", "we've", "am", "are", "is", "have", "with", "using", "it", "just"),
    *("already", "here", "for now", "我", "我们", "已经", "已", "把", "了", "啦", "哈"),
)
_COURTESY = ("thanks", "please", "greeting", "nod", "symbol", "break")
_A_NEW_SLOT = ("book", "relative_day", "weekday", "month", "iso", "figures", "clock", "at", "part", "oclock", "soonest")


def _has_time_to_add_to(m: Match) -> bool:
    """Otherwise "another hour on the HPLC" asks for a new booking."""
    if m.elsewhere("request"):
        return not m.elsewhere("cancel", "move", "shorter")
    if m.elsewhere(*_A_NEW_SLOT, "cancel", "move", "shorter") or m.scene.memory.awaits_answer:
        return False
    named = {each for instruments in values(m.tokens, "instrument") for each in instruments}
    running = [each for each in under_way(m.scene) if not named or each.instrument in named]
    return bool(running or (m.scene.memory.request and not named))


@_IDIOMS.rule("w=another want?")
def _another_hour(m: Match) -> Senses | None:
    amount = m.after().has("length", "one") or (
        m.after().has("number", "decimal", "a")
        and (m.after(2).has("unit", "length") or m.after(3).has("unit", "length"))
    )
    return {"longer": True} if amount and _has_time_to_add_to(m) else None


@_IDIOMS.rule(
    "n=number|decimal|a extra u=unit", "n=number|decimal|a u=unit extra", "n=length extra", "a extra n=length"
)
def _ten_more_minutes(m: Match) -> Senses | None:
    amount = AMOUNTS.apply([m[name] for name in "nu" if name in m], m.scene)
    if len(amount) != 1 or not amount[0].has("length") or not _has_time_to_add_to(m):
        return None
    return {"length": amount[0]["length"], "longer": True}


@_IDIOMS.rule("less")
def _an_hour_less(m: Match) -> Senses | None:
    return {"shorter": True} if m.before().has("unit", "length") and m.elsewhere("request") else None


@_IDIOMS.rule("for relative_day:0", "for the unit:day")
def _done_for_today(m: Match) -> Senses | None:
    return {"thanks": True} if m.before().has("done") else None


@_IDIOMS.rule("extra")
def _an_extra_ten_minutes(m: Match) -> Senses | None:
    counted = m.after().has("number") and m.after(2).has("unit")
    return {"longer": True} if counted and _has_time_to_add_to(m) else None


@_IDIOMS.rule("at")
def _end_it_at(m: Match) -> Senses | None:
    """ "End R12 at 3"."""
    return {"until": True} if m.before().has("request") and m.before(2).has("wind_up") else None


@_IDIOMS.rule("w=wind_up")
def _end_it_sooner(m: Match) -> Senses | None:
    """ "Finish R12 30 min early" changes its end; it does not end it now."""
    amount = m.elsewhere("unit", "length") and m.elsewhere("ahead_of_time", "later")
    return {"wind_up": True, "move": True} if amount and m.elsewhere("request", "my") else None


@_IDIOMS.rule("w=cut")
def _cut_it_short(m: Match) -> Senses | None:
    return {"shorter": True} if m.after().has("request") or (m.after().has("my") and m.elsewhere("booking")) else None


def _says_done(clause: Sequence[Token]) -> bool:
    ordered = has_any(clause, "wind_up") and has_any(clause, "request", "booking")
    if not (ordered or has_any(clause, "done")):
        return False
    if clause[0].text == "is" or (any(token.text == "is" for token in clause) and not clause[0].has("request")):
        return False  # "The HPLC is done" may be about a run, with more to come.
    return all(
        token.has(*_BESIDE_DONE, *_COURTESY) or token.text in _SMALL_WORDS or (ordered and token.has("will", "you"))
        for token in clause
    )


def _is_done(details: Details, scene: Scene) -> bool:
    if not details.has("done", "wind_up") or details.has("book", "cancel", "retraction", "length"):
        return False
    if details.when != When(moment=details.when.moment) or (details.when.moment or scene.now) > scene.now:
        return False
    if details.has("question") and not details.has("wind_up"):
        return False
    # Unless the bot is named, a bare "done" may answer anyone about anything.
    if scene.overheard and not (details.has("instrument", "request") and under_way(scene)):
        return False
    return any(map(_says_done, clauses_of(details.tokens)))


def _gather(details: Details, scene: Scene) -> tuple[Wish, Details]:
    wish, details = pointing("done")(details, scene)
    others = (token for clause in clauses_of(details.tokens) if not _says_done(clause) for token in clause)
    frees = (
        ("free", "pronoun", "instrument", "statement", "time", "the", "all", "particle") if details.has("free") else ()
    )
    doubts = [token for token in others if not token.has(*_COURTESY, *frees)]
    doubts += [token for token in details.tokens if token.has("question") and not details.has("will")]
    doubts += [token for token in details.tokens if token.has("modal") and not details.has("you", "please")]
    if _is_about_something_else(scene) and not details.has(*_NAMES_IT):  # "Done!" may mean "agreed", or "that's all".
        doubts += [token for token in details.tokens if token.has("done")]
    several = details.several or len(details.instruments) > 1
    wish = wish.but(doubt=UserText(doubts[0].text) if doubts else None)
    return wish, replace(details_of([], scene), several=several and not doubts)


def _is_about_something_else(scene: Scene) -> bool:
    """Whether the conversation so far is, rather than about a booking that is under way."""
    memory = scene.memory
    another = memory.request not in (None, *(each.request for each in under_way(scene)))
    return another or memory.awaits_answer or bool(memory.viewed or memory.refused)


def _finish(wish: Wish, scene: Scene) -> Outcome:
    running = pointed_at(wish.pointer.model_copy(update={"when": When()}), under_way(scene), scene)
    if wish.request:
        running = [each for each in running if each.request == wish.request]
        if not (running or wish.pointer.instruments or wish.doubt):
            return FinishBooking(request=wish.request)  # The ledger says whose it is, or that it has not begun.
    if not running:
        return Say("refusal.nothing_under_way", outcome="refused", code="not_under_way")
    if len(running) == 1:
        return FinishBooking(request=running[0].request)
    fields = {"options": tuple(each.request for each in running), "slots": tuple(each.slot for each in running)}
    return Ask(Say("ask.which_request", fields), "request", tuple(wish.but(request=each.request) for each in running))


def _confirm(action: Action, scene: Scene) -> Say:
    assert isinstance(action, FinishBooking)
    return Say("ask.confirm_done", {"request": action.request})


INTENTS = (
    Intent(
        name="done",
        role=Role.PROPOSER,
        cues=("done",),
        also=("request",),
        claims=_is_done,
        rank=8,
        idioms=_IDIOMS,
        gather=_gather,
        act=_finish,
        confirm=_confirm,
        actions=(FinishBooking,),
        overhears=True,
    ),
)
