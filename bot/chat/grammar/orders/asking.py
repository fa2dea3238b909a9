"""What the approver's orders share: how one becomes an intent, asks its question and takes the answer."""

from collections.abc import Callable
from functools import lru_cache

from bot.chat.grammar.intent import Draft, Intent, Outcome, Wish, outcome_of
from bot.chat.grammar.orders.phrases import BECAUSE, NAME, Sentence, folded, phrase
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.tokens import has_any
from ledger.core.callers import Role
from ledger.core.tools import Action

# An order's words inside one of these are part of its reason or its note.
_ANOTHER_ORDER = "decline|reject|deny|refuse|turn down|veto|fault|report|topic|驳回|拒绝|否决|报修|[ft][0-9]+"
_ASKS_HOW = "how (?:do|can|to|would|does)|怎么|如何|怎样"
_AROUND_A_LISTING = (
    r"list|show|me|my|our|all|what's|what|which|who's|who|are|is|there|any|do (?:we|i) have|in force|active|current"
    r"|now|of|for|on|\?|列出|查看|看看|显示|列表|有哪些|有什么|哪些|现在|目前|当前|所有|是谁|谁是|吗|有"
)


def order(
    name: str,
    *,
    cue: str,
    read: Callable[[Sentence, Wish], Wish | Say | None],
    act: Callable[[Wish, Scene], Outcome],
    actions: tuple[type[Action], ...],
    answer: Callable[[Sentence, Draft], Wish | Say | None] | None = None,
    members_too: bool = False,
) -> tuple[Intent, ...]:
    """`read` gives None for a message that is not this order after all, and `answer` for one that answers nothing.

    With `members_too`, the proposer has a use of its own for the same words, and keeps them.
    """

    def form(text: str, scene: Scene) -> Outcome | None:
        draft = Draft.of(scene)
        meant = read(Sentence(text, scene), Wish(intent=name)) if _is_cued(cue, text) else None
        if meant is None and answer and draft and draft.wish.intent == name:
            meant = answer(Sentence(text, scene), draft)
        return outcome_of(act, meant, scene) if isinstance(meant, Wish) else meant

    def point_to_the_desk(text: str, scene: Scene) -> Say | None:
        whole = _is_cued(cue, text) and isinstance(read(Sentence(text, scene), Wish(intent=name)), Wish)
        return Say("router.for_desk", outcome="refused", code="wrong_agent") if whole else None

    def confirm(action: Action, scene: Scene) -> Say:
        return Say("ask.confirm_order")

    at_desk = Intent(name=name, role=Role.DESK, cues=(), act=act, form=form, confirm=confirm, actions=actions)
    elsewhere = Intent(name=f"{name}_elsewhere", role=Role.PROPOSER, cues=(), act=act, form=point_to_the_desk)
    return (at_desk,) if members_too else (at_desk, elsewhere)


def listing(name: str, pattern: str, action: Action) -> Intent:
    """A question that either agent answers."""

    def form(text: str, scene: Scene) -> Action | None:
        if not phrase(pattern).search(folded(text)):
            return None
        sentence = Sentence(text, scene)
        sentence.take_instrument()
        asks = sentence.take(pattern)
        return action if asks and not sentence.unread(_AROUND_A_LISTING) else None

    return Intent(name=name, role=None, cues=(), act=lambda wish, scene: action, form=form)


def person_named(sentence: Sentence, draft: Draft) -> Wish | None:
    """A name alone, in answer to "who?"."""
    if has_any(sentence.tokens, "request"):
        return None
    person = sentence.take_person(f"^ (?:to|给)? ({NAME})") if draft.about == "person" else None
    return draft.wish.but(person=person) if person and not sentence.unread("to|给") else None


def _is_cued(cue: str, text: str) -> bool:
    head = _before_the_reason(text)
    found = phrase(cue).search(head)
    return found is not None and not phrase(f"{_ANOTHER_ORDER}|{_ASKS_HOW}").search(head[: found.end()])


@lru_cache(maxsize=1)  # Every order asks for it.
def _before_the_reason(text: str) -> str:
    return phrase(BECAUSE).split(folded(text), maxsplit=1)[0]
