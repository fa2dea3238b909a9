"""Waiting for time that is taken: "tell me if it frees up"."""

from dataclasses import replace

from bot.chat.grammar.details import FACTS, Details, details_of
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import slot_to_book
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Match, Rules, Senses, at, values
from ledger.booking.waitlist.tools import JoinWaitlist, LeaveWaitlist, MyWaitlist
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import Slot, UserText

_JOINING = ("join_wait", "book", "create", "want")
_IDIOMS = Rules()


@_IDIOMS.rule("word=frees")
def _asks_when_it_is_free(m: Match) -> Senses | None:
    """With no wish to be told, as in 什么时候空出来, it is a question about what is free."""
    asks_when = m["word"].language == "zh" and m.elsewhere("query")
    return {"free": True} if asks_when or not m.elsewhere("notify", "if", "waitlist") else None


@_IDIOMS.rule("pronoun statement")
def _it_is(m: Match) -> Senses | None:
    """ "Tell me if it is free" states nothing."""
    awaited = m.before().has("if", "whenever") and m.before(2).has("notify") and m.after().has("free")
    return {"pronoun": True} if awaited else None


def _refused(scene: Scene) -> JoinWaitlist | None:
    try:
        return JoinWaitlist.model_validate(scene.memory.refused.arguments) if scene.memory.refused else None
    except ValueError:  # It was stored by another version.
        return None


def _wants_to_wait(details: Details, scene: Scene) -> bool:
    if details.has("waitlist"):
        if details.has("query", "look", "my", "mine") and not details.has("join_wait", "book", "create"):
            return False
        return details.has(*FACTS, *_JOINING, "near_miss", "me", "pronoun", "please")
    if details.has("frees"):
        return True
    if not (details.has("notify") and details.has("free")) or details.has("question", "book"):
        return False
    kinds = [kind for token in details.tokens for kind in ("notify", "free") if token.has(kind)]
    # "Tell me when the HPLC is free" asks what is free now. 有空了通知我 does not, nor does "... when it's free".
    is_later = kinds[0] == "free" and any(token.has("notify") and token.language == "zh" for token in details.tokens)
    return is_later or (_refused(scene) is not None and not details.has(*FACTS))


def _gather(details: Details, scene: Scene) -> tuple[Wish, Details]:
    """The "if" or "when" is the wish itself here, and a "no" at the start only turns down the offer."""
    tokens = details.words
    row = list(tokens[2:] if at(tokens, 0).has("no") and at(tokens, 1).has("break") else tokens)
    row = [token.meaning({"filler": True}) if token.has("if", "in_that_case", "whenever") else token for token in row]
    details = details_of(row, scene)
    if scene.memory.offer and any(token.has("yes") and not token.has("nod", "fine") for token in row):
        details = replace(details, several=True)  # "Yes, and tell me if ..." takes the offer too.
    # "Book it if it frees up" asks for more than an offer, so it is read back.
    order = next((token for token in row if token.has("book") and not token.has("booking")), None)
    doubt = UserText(order.text) if order and not details.has("waitlist") else None
    return wish_of("join_waitlist", details).but(doubt=doubt), details


def _join(wish: Wish, scene: Scene) -> Outcome:
    if (refused := _refused(scene)) and not wish.near_misses and wish.instruments in ((), (refused.instrument,)):
        if wish.when == When():
            return refused
        wish = wish.but(instruments=(refused.instrument,))
        if not wish.when.has_day:
            wish = wish.but(when=wish.when.but(days=(scene.lab.day_of(refused.start),)))
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    settled = slot_to_book(wish.when, instrument, scene)
    start, end = settled.slot.start, settled.slot.end
    return JoinWaitlist(instrument=instrument.id, start=start, end=end, minutes=settled.minutes, purpose=wish.note)


def _confirm_join(action: Action, scene: Scene) -> Say:
    assert isinstance(action, JoinWaitlist)
    instrument = scene.lab.instrument_or_retired(action.instrument)
    return Say("ask.confirm_wait", {"instrument": instrument, "slot": Slot(action.start, action.end)})


def _entries(details: Details) -> list[str]:
    return [each for each in values(details.tokens, "id") if each.startswith("W")]


def _wants_to_leave(details: Details, scene: Scene) -> bool:
    about_an_entry = details.has("waitlist") or (bool(_entries(details)) and not details.has(*FACTS))
    return details.has("leave_wait") or (details.has("cancel") and about_an_entry)


def _gather_entries(details: Details, scene: Scene) -> tuple[Wish, Details]:
    return wish_of("leave_waitlist", details).but(more={"entries": values(details.tokens, "id")}), details


def _leave(wish: Wish, scene: Scene) -> Outcome:
    entries = wish.more.get("entries")
    if not entries and not (wish.instruments or wish.near_misses or wish.when != When()):
        return LeaveWaitlist()
    try:
        [entry] = entries if isinstance(entries, list) else []
        return LeaveWaitlist(entry=str(entry))
    except ValueError:  # Described in words, or not one id of the waitlist's.
        return Say("ask.which_wait")


def _confirm_leave(action: Action, scene: Scene) -> Say:
    assert isinstance(action, LeaveWaitlist)
    return Say("ask.confirm_leave_wait", {"entry": action.entry}) if action.entry else Say("ask.confirm_leave_waits")


INTENTS = (
    Intent(
        name="leave_waitlist",
        role=Role.PROPOSER,
        cues=("leave_wait",),
        also=("waitlist", "cancel", "id", "all"),
        claims=_wants_to_leave,
        rank=8,
        gather=_gather_entries,
        act=_leave,
        confirm=_confirm_leave,
        actions=(LeaveWaitlist,),
    ),
    Intent(
        name="join_waitlist",
        role=Role.PROPOSER,
        cues=("waitlist", "frees"),
        also=("notify", "free", "join_wait", "book", "create", "revise"),
        claims=_wants_to_wait,
        rank=8,
        chatty=True,
        overhears=True,
        idioms=_IDIOMS,
        gather=_gather,
        act=_join,
        confirm=_confirm_join,
        actions=(JoinWaitlist,),
    ),
    Intent(name="my_waitlist", role=Role.PROPOSER, cues=("waitlist",), rank=7, act=lambda wish, scene: MyWaitlist()),
)
