"""The approver's questions and decisions. "Approve" only ever brings the card."""

from collections.abc import Callable, Sequence

from bot.chat.grammar.details import Details
from bot.chat.grammar.doubts import HARMLESS
from bot.chat.grammar.intent import Ask, Intent, Outcome, Wish
from bot.chat.grammar.orders.phrases import Sentence, folded, phrase
from bot.chat.grammar.orders.reasons import reason_given, second_thought
from bot.chat.grammar.pointing import one_request, pointing
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.tokens import Match, Rules, Senses, Token, at, has_any
from ledger.booking.desk import DeclineRequest, GetRequest, PolicyCheck, Queue, RequestCommit
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import RequestId

_POINTS = ("request", "person", "possessive", "stage")
_IDIOMS = Rules()


@_IDIOMS.rule("the|my|a w=approve")
def _a_grant(m: Match) -> Senses | None:
    """ "The grant" approves nothing."""
    return {"work": True} if m["w"].has("label_word") else None


def _on_one(action: Callable[[RequestId, Wish], Action]) -> Callable[[Wish, Scene], Outcome]:
    def act(wish: Wish, scene: Scene) -> Outcome:
        request = one_request(wish, scene)
        return request if isinstance(request, Ask) else action(request, wish)

    return act


def _reason_begins(tokens: Sequence[Token]) -> int | None:
    """After "decline" and the request's id; without an id, after "because" or the end of the clause."""
    if not has_any(tokens, "decline"):
        return None
    declining = named = False
    for index, token in enumerate(tokens):
        if declining and token.has("because", "break") and not token.has("question"):
            return None if second_thought(tokens[index:]) else _past_lead_in(tokens, index)
        declining, named = declining or token.has("decline"), named or token.has("request")
        if declining and named:
            rest = _past_lead_in(tokens, index + 1)
            another = at(tokens, rest + at(tokens, rest).has("and", "or", "dash", "to")).has("request")
            more = any(
                one.has("approve", "decline") and two.has("request")
                for one, two in zip(tokens[rest:], tokens[rest + 1 :], strict=False)
            )
            polite = all(each.has("please", "thanks", "break", "particle", "question") for each in tokens[rest:])
            if rest == len(tokens) and tokens[-1].has("because"):  # A lead-in with nothing after it is all the reason.
                return rest - 1
            return None if another or more or polite or second_thought(tokens[index + 1 :]) else rest
    return None


def _past_lead_in(tokens: Sequence[Token], index: int) -> int:
    while at(tokens, index).has("because", "dash") or at(tokens, index).text in (",", ":", ";", ".", "\n"):
        index += 1
    return index


def _hesitant_decline(text: str, scene: Scene) -> Say | None:
    """ "Decline R12, sorry, R13" must decline neither, though the grammar would follow the correction."""
    found = phrase("(?:decline|reject|deny|refuse|驳回|拒绝) r[0-9]{1,12}").search(folded(text))
    if not found:
        return None
    sentence = Sentence(text, scene)
    after = [token for token in sentence.tokens if token.start >= found.end()]
    # The grammar has a better answer to a mere question mark, and to a list of requests.
    known = all(token.has("break", "question", "please", "thanks", "and", "request") for token in after)
    if known or not second_thought(after):
        return None
    return Say("ask.second_thought", {"word": sentence.quote(found.end(), len(text))})


def _approves(details: Details, scene: Scene) -> bool:
    assent = details.has("yes") and all(token.has(*HARMLESS, "request") for token in details.tokens)
    if details.has("queue") and not (details.requests or details.people or details.instruments):
        return False
    return details.has("approve") or (assent and scene.role == Role.DESK and not details.has("thanks"))


def _looks_at_one(details: Details, scene: Scene) -> bool:
    described = details.people or details.instruments or details.has("pronoun")
    if details.has("cancel", "move", "longer"):
        return False
    return bool(details.requests or (details.has("look") and described and scene.role == Role.DESK))


def _confirm(key: str) -> Callable[[Action, Scene], Say]:
    return lambda action, scene: Say(key, {"request": action.model_dump()["request"]})


INTENTS = (
    Intent(
        name="queue",
        role=Role.DESK,
        cues=("queue",),
        claims=lambda details, scene: details.has("queue") and not details.requests,
        rank=1,
        act=lambda wish, scene: Queue(),
    ),
    Intent(
        name="show",
        role=Role.DESK,
        cues=(),
        claims=_looks_at_one,
        rank=2,
        gather=pointing("show"),
        act=_on_one(lambda request, wish: GetRequest(request=request)),
    ),
    Intent(
        name="check",
        role=Role.DESK,
        cues=("check",),
        claims=lambda details, scene: details.has("check") and scene.role == Role.DESK and not details.has("queue"),
        rank=8,
        gather=pointing("check"),
        act=_on_one(lambda request, wish: PolicyCheck(request=request)),
    ),
    Intent(
        name="approve",
        role=Role.DESK,
        cues=("approve",),
        also=_POINTS,
        claims=_approves,
        idioms=_IDIOMS,
        rank=6,
        gather=pointing("approve"),
        act=_on_one(lambda request, wish: RequestCommit(request=request)),
        confirm=_confirm("ask.confirm_card"),
        actions=(RequestCommit,),
    ),
    Intent(
        name="decline",
        role=Role.DESK,
        cues=("decline",),
        also=_POINTS,
        rank=7,
        form=lambda text, scene: reason_given(text, scene) or _hesitant_decline(text, scene),
        free_text=_reason_begins,
        gather=pointing("decline"),
        act=_on_one(lambda request, wish: DeclineRequest(request=request, reason=wish.note)),
        confirm=_confirm("ask.confirm_decline"),
        actions=(DeclineRequest,),
    ),
)
