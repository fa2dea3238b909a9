"""What a message does to the question or the offer that is open: it answers it, drops it, or leaves it."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.grammar.details import FACTS
from bot.chat.grammar.intent import Doubt, Draft, Wish
from bot.chat.grammar.message import HARMLESS, Message
from bot.chat.grammar.pointing import pointed_at
from bot.chat.grammar.reading import DROPPED, Memory, Say
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import SHIFTS
from bot.chat.grammar.tokens import at, has_any
from bot.chat.reader import answers, drafts, gate, passages, scope
from bot.chat.reader.gate import Verdict
from bot.chat.reader.going_on import was_refused
from bot.chat.reader.guesses import CLEAR, nearest_steps
from bot.chat.reader.ranking import steps_by_sentences
from bot.chat.reader.steps import BY_NAME, Step, is_for
from ledger.booking.undo import Undo
from ledger.core.tools import Action

_AFTERTHOUGHTS = ("late_reason", "late_answer")  # Nobody was asked for these, and "no" may be one.
_ABOUT_TIME = ("book", "book_for", "series", "move")


def as_an_answer(message: Message, best: Sequence[Step]) -> Verdict | None:
    """While a question is open, a message needs a sentence, or must surely be about something else, to leave it."""
    scene, draft = message.scene, drafts.open_draft(message.scene)
    if not (draft or scene.memory.awaits_answer):
        return None
    alike = (*_ABOUT_TIME, "recharge", draft and draft.wish.intent)
    is_other = any(each.wish.has("sure") and each.wish.intent not in alike for each in best)
    is_other = is_other and not all(each.has(*HARMLESS, *FACTS, "person") for each in message.tokens)
    verdict = _answer(message, best if is_other else steps_by_sentences(message))
    if is_other or (verdict and not isinstance(verdict[0], Say)):
        return verdict
    return _after_a_grumble(message, best) or verdict


def _answer(message: Message, best: Sequence[Step]) -> Verdict | None:
    scene, draft = message.scene, drafts.open_draft(message.scene)
    if fewer := _all_but_some(message):
        return gate.judge(Step(Wish(intent="").doubting(), fewer), scene)
    if scene.memory.offer and (yes := answers.says_yes(message, best, draft)) is not False:
        if yes is None:
            return None if scene.overheard else (Say("ask.yes_or_no", yes_or_no=True), scene.memory)
        actions = [_on_account(each, message.account) for each in drafts.offered(scene) or ()]
        if actions and has_any(message.words, "choice", "one_of_several"):  # Of several offers, only the last is kept.
            return gate.judge(Step(Wish(intent="").doubting(), actions), scene)
        return (
            gate.run(actions, scene)
            if actions
            else (Say("refusal.not_permitted", {}, "refused", "not_permitted"), Memory())
        )
    if scene.memory.offer and answers.says_no(message) and (no := drafts.calls(scene, scene.memory.otherwise)):
        return gate.run(no, scene)
    if draft and draft.about == "last":
        return None if answers.says_no(message) else _second_try(draft, message, best)
    if scene.memory.awaits_answer and answers.says_no(message) and not (draft and draft.about in _AFTERTHOUGHTS):
        return DROPPED, Memory(last="talk")
    if draft is None or not is_for(scene.role, BY_NAME[draft.wish.intent]):
        return None
    if (step := answers.answer(draft, message, best)) and step.outcome is not None:
        if (
            step.actions
            and message.opens_with_yes
            and has_any(message.words, "also")
            and (both := drafts.offered(scene))
        ):
            both += [each for each in step.actions if each not in both]  # "Yes, and Saturday too".
            return gate.judge(Step(step.wish.doubting(), both), scene)
        if scene.memory.more_offers and draft.about == "offer" and step.actions:
            return gate.judge(Step(step.wish.doubting(), _each_corrected(message, best)), scene)
        is_news = scene.memory.offer and not (scene.memory.draft or was_refused(scene))
        may_pick = is_news and message.whole.strip().isdigit()  # From a list that came before the offer.
        return gate.judge(replace(step, wish=step.wish.doubting()) if may_pick else step, scene)
    is_other_talk = best or nearest_steps(message, CLEAR)
    if not (
        is_other_talk
        or scene.overheard
        or message.says_only("thanks")
        or draft.about in (*_AFTERTHOUGHTS, "late_person", "meaning")
    ):
        again = Step.of(draft.wish.doubting(), scene)
        return gate.judge(again, scene) if again.outcome is not None else None
    return None


def _each_corrected(message: Message, best: Sequence[Step]) -> list[Action]:
    """ "I meant the HPLC" is about all that was read back."""
    actions: list[Action] = []
    for old, draft in zip(drafts.offered(message.scene) or (), drafts.of_each_offer(message.scene), strict=True):
        step = draft and answers.answer(draft, message, best)
        actions += [each for each in (step.actions if step and step.actions else [old]) if each not in actions]
    return actions


def _all_but_some(message: Message) -> list[Action]:
    """What is left of several that were read back, after "yes, but not Dev's"."""
    scene, tokens = message.scene, message.tokens
    known = (*HARMLESS, "not", "excepting", "person", "instrument", "request", "day", "group")
    others = [place for place, each in enumerate(tokens) if not each.has(*known)]
    has_a_verb = len(others) == 1 and at(tokens, others[0] - 1).has("but")  # "But keep Dev's".
    leaves_out = has_a_verb or (not others and has_any(tokens, "excepting", "not"))
    if not (scene.memory.more_offers and leaves_out and has_any(tokens, "excepting", "but") and any(message.entities)):
        return []
    pointer = scope.pointer_of(tokens, Said(message, message.fit_of("decline"), BY_NAME["decline"].takes))
    spared, offered = {each.request for each in pointed_at(pointer, scene.held, scene)}, drafts.offered(scene) or []
    rest = [each for each in offered if getattr(each, "request", None) not in spared]
    return rest if len(rest) < len(offered) else []


def _on_account(action: Action, account: str | None) -> Action:
    """ "Yes, on 55012"."""
    return action.model_copy(update={"account": account}) if account and hasattr(action, "account") else action


def _after_a_grumble(message: Message, best: Sequence[Step]) -> Verdict | None:
    """ "Oh, that's Lucy's. 11:30 then" tries a refused request again. What comes first is about the refusal."""
    scene, draft = message.scene, drafts.open_draft(message.scene)
    is_read = any(each.actions and each.wish.doubt < Doubt.UNSURE and not each.wish.has("learned") for each in best)
    if is_read or scene.overheard or not (draft and draft.about in ("offer", "last") and was_refused(scene)):
        return None
    for rest in passages.endings(message):
        verdict = _answer(rest, steps_by_sentences(rest)) if has_any(rest.tokens, *FACTS, "number") else None
        if verdict and not isinstance(verdict[0], Say):
            return verdict
    return None


def _second_try(draft: Draft, message: Message, best: Sequence[Step]) -> Verdict | None:
    """A correction of an order that was refused, or that only brought a card. That card is taken back."""
    scene, tokens = message.scene, message.tokens
    if (
        best
        and best[0].is_cued
        and not (best[0].wish.has("fix", *SHIFTS, "ends") or best[0].wish.intent == draft.wish.intent == "move")
    ):
        return None
    if (
        len(tokens) > 2
        and tokens[-2].has("not")
        and has_any(tokens[:-2], "day", "time")
        and has_any(tokens[-1:], "day", "time")
    ):
        message = Message(message.text[: tokens[-2].start], scene)  # "Friday, not Thursday".
    if not ((step := answers.answer(draft, message, steps_by_sentences(message))) and step.actions):
        return None
    replaces_a_card = scene.memory.last == "change" and not has_any(message.words, "also", "and")
    replaces_a_card &= Undo() not in step.actions
    return gate.judge(replace(step, outcome=[*[Undo()] * replaces_a_card, *step.actions]), scene)
