"""Recording who is trained on what."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bot.chat.grammar.details import Details, details_of
from bot.chat.grammar.intent import Ask, Draft, Intent, Outcome, Wish, one_instrument, wish_of
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.slots import which_day
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import Token, values
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText
from ledger.people.training import RecordTraining, RevokeTraining

_WORDS = ("person", "possessive", "statement", "past_tense", "training", "until", "end_mark")


def _gather(intent: str) -> Callable[[Details, Scene], tuple[Wish, Details]]:
    def gather(details: Details, scene: Scene) -> tuple[Wish, Details]:
        wish = wish_of(intent, details)
        if details.timed and not details.has("until", "to", "end_mark"):
            wish = wish.but(manner="undated")  # "Trained yesterday" names no last day.
        if _is_a_question(details):
            wish = wish.but(manner="asking")
        strangers = [each for each in details.tokens if each.has("unknown") and each.text.isascii()]
        addressed = values(details.tokens, "address")
        if not wish.person and (mentioned := values(details.tokens, "mention")):  # The sender's own name.
            wish = wish.but(person=mentioned[0])
        elif not wish.person and addressed and scene.bots:
            wish = wish.but(person=addressed[0])
        elif not wish.person and len(strangers) == 1:  # A name without its @ is read back first.
            wish = wish.but(person=strangers[0].text, doubt=UserText(strangers[0].text))
        several = details.several or len(details.people) > 1 or _opens_with_two_names(details, scene)
        return wish, replace(details, several=several)

    return gather


def _opens_with_two_names(details: Details, scene: Scene) -> bool:
    """The first name of "@ana and @mei are trained" looks like an address, and must not be lost as one."""
    words = [token for token in details.tokens if not token.has("greeting", "break", "bot")]
    if len(words) < 2 or not words[0].has("address"):
        return False
    return words[1].has("and") or (bool(scene.bots) and words[1].has("mention"))


def _is_a_question(details: Details) -> bool:
    """ "Is @ana trained?" and "@ana 培训过吗" ask; "can you train @ana?" orders."""
    words = [token for token in details.tokens if token.has("address") or not token.has("symbol", "greeting")]
    inverted = bool(words) and words[0].has("statement", "query", "who") and words[0].language == "en"
    return inverted or (details.has("question") and not details.has("will", "please", "want", "record"))


def _name_alone(draft: Draft, tokens: Sequence[Token], scene: Scene) -> tuple[Wish, Details] | None:
    """On its own, "@sam" looks like an address, but here it answers "whose?"."""
    if draft.about != "person" or len(tokens) != 1 or not tokens[0].has("address"):
        return None
    return draft.wish.but(person=tokens[0]["address"]), details_of(tokens, scene)


def _act(wish: Wish, scene: Scene) -> Outcome:
    if wish.manner == "asking":
        return Say("ask.training_question", outcome="info")
    if not wish.person:
        return Ask(Say("ask.who_trained"), "person")
    instrument = one_instrument(wish, scene)
    if isinstance(instrument, Ask):
        return instrument
    when = wish.when
    if wish.intent == "untrain":
        if when != When(moment=when.moment):
            return Say("ask.untrain_now")
        return RevokeTraining(username=wish.person, instrument=instrument.id)
    if wish.manner == "undated" and when.days and when.days[-1] <= scene.today:
        when = When()
    elif len(when.days) > 1:
        raise which_day(when.days)
    elif when != When() and (wish.manner == "undated" or not when.days or when.has_time or when.minutes):
        return Say("ask.trained_until")
    return RecordTraining(username=wish.person, instrument=instrument.id, until=next(iter(when.days), None))


def _confirm(action: Action, scene: Scene) -> Say:
    assert isinstance(action, RecordTraining | RevokeTraining)
    key = "ask.confirm_train" if isinstance(action, RecordTraining) else "ask.confirm_untrain"
    return Say(key, {"username": UserText(action.username), "instrument": scene.lab.instrument(action.instrument)})


def _trains(details: Details, scene: Scene) -> bool:
    if scene.role != Role.DESK:
        return details.has("train") and details.has("mention") and not details.when.has_time
    return details.has("train", "training") and details.has("person", "mention", "instrument")


def _untrains(details: Details, scene: Scene) -> bool:
    return details.has("untrain") or (details.has("revoke") and details.has("training", "train"))


INTENTS = (
    Intent(
        name="train",
        role=Role.DESK,
        cues=("train",),
        also=(*_WORDS, "record", "who"),
        claims=_trains,
        rank=8,
        gather=_gather("train"),
        resume=_name_alone,
        act=_act,
        confirm=_confirm,
        actions=(RecordTraining,),
    ),
    Intent(
        name="untrain",
        role=Role.DESK,
        cues=("untrain", "revoke"),
        also=(*_WORDS, "train"),
        claims=_untrains,
        rank=9,
        gather=_gather("untrain"),
        resume=_name_alone,
        act=_act,
        confirm=_confirm,
        actions=(RevokeTraining,),
    ),
)
