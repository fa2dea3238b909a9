"""From one message to what it asks for, or to the one question that stands in the way. Any text gets a reading."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.feature_list import FORMS, INTENTS
from bot.chat.grammar.details import FACTS
from bot.chat.grammar.intent import MOST_OPTIONS, Doubt, Draft, Question, Wish
from bot.chat.grammar.leaning import NO_ORDER, SURE, leaning_of
from bot.chat.grammar.message import HARMLESS, Message
from bot.chat.grammar.reading import DROPPED, NO_ORDER_GIVEN, Memory, Reading, Say, Scene
from bot.chat.grammar.times.when import SHIFTS
from bot.chat.grammar.tokens import has_any
from bot.chat.reader import answers, drafts, gate, passages
from bot.chat.reader.gate import Verdict
from bot.chat.reader.going_on import with_subject
from bot.chat.reader.pairs import one_experiment, two_orders
from bot.chat.reader.read_back import described
from bot.chat.reader.steps import Step, best_steps, is_for, nearest_steps, only_reads, steps_by_sentences
from bot.chat.reader.wishes import BY_NAME, was_refused
from ledger.booking.undo import Undo
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText

LONGEST_MESSAGE = 4000
_AFTERTHOUGHTS = ("late_reason", "late_answer")  # Nobody was asked for these, and "no" may be one.
_NOTHING_DONE = ("ask.dropped", "ask.nothing_open", "ask.unread_desk")
_ABOUT_TIME = ("book", "book_for", "series", "move")
_CLEAR = 0.5  # The resemblance from which a question is answered unasked.


def read(text: str, scene: Scene) -> Reading:
    if len(text) > LONGEST_MESSAGE:
        too_long = Say("router.too_long", {"limit": LONGEST_MESSAGE}, "refused", "message_too_long")
        return Reading(scene.language, None if scene.overheard and not scene.thread else too_long, scene.memory)
    message = Message(text, scene)
    if verdict := _exact_form(message):
        return _reading_of(message, verdict)
    reading = _reading_of(message, _sentences(message))
    is_an_order = isinstance(reading.meaning, Action) and not gate.only_reads(reading.meaning)
    return replace(reading, asked=tuple(passages.question_before(message))) if is_an_order else reading


def _reading_of(message: Message, verdict: Verdict | None) -> Reading:
    if verdict is None:
        return Reading(message.language, None, message.scene.memory)
    meaning, memory = verdict[0], with_subject(verdict[1], message.scene)
    if isinstance(meaning, Say):
        if meaning.key in _NOTHING_DONE and message.scene.questions:  # It must not sound as if an agent was answered.
            asked = message.scene.questions[-1]
            meaning = replace(meaning, key="hub.unanswered", fields={"id": asked.id, "who": UserText(asked.agent)})
        return Reading(message.language, meaning, memory)
    return Reading(message.language, meaning[0], memory, tuple(meaning[1:]))


def _exact_form(message: Message) -> Verdict | None:
    scene = message.scene
    for form in () if scene.overheard and not scene.thread else FORMS:
        if meaning := form(message):
            asks = has_any(message.words[-1:], "question")
            return gate.judge(Step(Wish(intent="", doubt=Doubt.SLIGHT if asks else Doubt.NONE), meaning), scene)
    return None


def _sentences(message: Message) -> Verdict | None:
    if verdict := _plain_look(message):
        return verdict
    scene, best = message.scene, best_steps(message)
    if verdict := _as_an_answer(message, best):
        return verdict
    if scene.overheard and not (best and _is_meant_for_us(best[0], message)):
        return None
    if (
        message.account
        and scene.memory.request
        and not any(each.actions for each in best)
        and not any(message.entities)
    ):
        best = [Step.of(Wish(intent="recharge", tags=frozenset({"cued"}), account=message.account), scene)]
    if message.says_only("thanks") and not message.account and not (best and best[0].is_cued):
        return Say("ask.welcome", outcome="info"), scene.memory
    is_read = best and not _is_a_poor_reading(best[0], message)
    if is_read and not (is_for(scene.role, BY_NAME[best[0].wish.intent]) and _could_be_theirs(best[0], scene)):
        is_read = not _as_loose_words(message)  # "Use the March set" may answer an agent, and book nothing.
    step = (
        one_experiment(message)
        or two_orders(message, next(iter(best), None))
        or (_one_of(best, scene) if is_read else _as_loose_words(message))
    )
    if not (step and step.actions and step.wish.doubt < Doubt.UNSURE and not only_reads(step)):
        last = passages.last_order(message)
        step = last if last and not (step and len(step.actions) > 1 and not only_reads(step)) else step
    if step is None or _leads_nowhere(step, scene):
        step = _better_than(step, passages.one_order(message)) or _guess(message)
    if step is None:
        return _unread(message), gate.after_an_objection(scene)
    if not is_for(scene.role, BY_NAME[step.wish.intent]):
        draft = Draft(wish=step.wish.but(intent="book_for"), about="late_person")  # "It is for Wei" may follow.
        memory = Memory(draft=draft.stored(), last="talk") if step.wish.intent == "book" else gate.aside(scene)
        return _for_the_other_bot(step, scene), memory
    if isinstance(step.outcome, Say) and step.outcome.key == "ask.dropped":
        return step.outcome, Memory(last="talk")
    is_its_own = step.actions == drafts.offered(scene) or (was_refused(scene) and step.wish.intent == "book")
    if scene.memory.offer and message.opens_with_yes and not is_its_own:
        step = replace(step, wish=step.wish.doubting())  # "Yes, and …" may have meant the offer too.
    return gate.judge(step, scene)


def _leads_nowhere(step: Step, scene: Scene) -> bool:
    """Words about other things may have led it astray."""
    wish, intent = step.wish, BY_NAME.get(step.wish.intent)
    is_vague = isinstance(step.outcome, Question) and (
        step.outcome.about == "meaning" or not (step.is_cued or wish.has("sure"))
    )
    is_elsewhere = intent is not None and not is_for(scene.role, intent)
    return bool(intent and intent.loose is None) and (
        is_vague or is_elsewhere or (wish.has("how", "doubtful") and not wish.has("sure"))
    )


def _better_than(whole: Step | None, part: Step | None) -> Step | None:
    """A passage does not settle what the whole message leaves in doubt about that very order."""
    if whole and part and whole.wish.intent == part.wish.intent:
        is_a_choice = isinstance(whole.outcome, Question) and whole.outcome.about in ("day", "meaning")
        return whole if is_a_choice or whole.wish.has("doubtful") else part
    return part or whole


def _could_be_theirs(step: Step, scene: Scene) -> bool:
    """One who only owns a project has no booking to undo at the desk, so "I changed my mind" is for an agent."""
    return scene.has_a_desk or step.wish.intent != "undo"


def _as_an_answer(message: Message, best: Sequence[Step]) -> Verdict | None:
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
    if scene.memory.offer and (yes := answers.says_yes(message, best, draft)) is not False:
        if yes is None:
            return None if scene.overheard else (Say("ask.yes_or_no", yes_or_no=True), scene.memory)
        actions = [_on_account(each, message.account) for each in drafts.offered(scene) or ()]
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
        return gate.judge(step, scene)
    is_other_talk = best or nearest_steps(message, _CLEAR)
    if not (
        is_other_talk
        or scene.overheard
        or message.says_only("thanks")
        or draft.about in (*_AFTERTHOUGHTS, "late_person", "meaning")
    ):
        again = Step.of(draft.wish.doubting(), scene)
        return gate.judge(again, scene) if again.outcome is not None else None
    return None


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


def _plain_look(message: Message) -> Verdict | None:
    """`today` shows the day whatever came before it, unless that was a question that it answers."""
    scene, draft = message.scene, Draft.of(message.scene)
    if len(message.tokens) != 1 or scene.overheard or (draft and draft.about != "offer"):
        return None
    for step in steps_by_sentences(Message(message.whole, replace(scene, memory=Memory())))[:1]:
        is_bare = step.actions and not any(value for each in step.actions for _, value in each)
        if is_bare and only_reads(step) and is_for(scene.role, BY_NAME[step.wish.intent]):
            return gate.judge(step, scene)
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
    return gate.judge(replace(step, outcome=[*[Undo()] * replaces_a_card, *step.actions]), scene)


def _is_meant_for_us(step: Step, message: Message) -> bool:
    """In a thread, a message that names no bot may be for anyone."""
    scene, intent = message.scene, BY_NAME[step.wish.intent]
    goes_on = scene.memory.awaits_answer and bool(step.wish.instruments) and not has_any(message.words, "bot")
    is_clear = step.is_cued and step.wish.doubt < Doubt.UNSURE and is_for(scene.role, intent)
    to_another = has_any(message.words[:1], "person", "other")
    return is_clear and (intent.overhears or goes_on) and not (to_another or step.wish.has("alone"))


def _is_a_poor_reading(step: Step, message: Message) -> bool:
    """It leads to no action, leaves words in doubt, and those are clearly another intent's."""
    if step.wish.has("sure") or leaning_of(message).to(step.wish.intent):
        return False
    if step.wish.doubt < Doubt.UNSURE or only_reads(step) or (step.is_cued and not isinstance(step.outcome, Question)):
        return False
    if step.wish.doubt is Doubt.UNSURE and step.wish.instruments and step.wish.when.has_day and step.wish.when.has_time:
        return False
    others = (each for _, each in nearest_steps(message, _CLEAR) if each.wish.intent != step.wish.intent)
    return any(others) or (step.wish.doubt is Doubt.UNSURE and not step.actions and has_any(message.words, "query"))


def _one_of(best: Sequence[Step], scene: Scene) -> Step:
    """Readings that account for as much are offered, unless one of them is ordered outright or only reads."""
    first = best[0]
    meant = [each for each in best if each.wish.doubt is not Doubt.DENIED and not isinstance(each.outcome, Say)]
    ordered = [each for each in meant if each.wish.has("outright") and each.said and each.said.opens_the_message]
    likeliest = ordered or list(filter(only_reads, meant))
    if len(meant) < 2 or likeliest:
        return next(iter(likeliest or meant), first)
    return _offered(meant[:MOST_OPTIONS], scene, "ask.which_meaning")


def _as_loose_words(message: Message) -> Step | None:
    """Words that are no order may be a text that some intent waits for."""
    for intent in INTENTS:
        if intent.loose and (wishes := intent.loose(message)) is not None:
            shown = [replace(Step.of(each.tagged("shown"), message.scene), wish=each) for each in wishes]
            return (
                _offered(shown, message.scene, "ask.nearest")
                if shown
                else Step(Wish(intent=intent.name), _unread(message))
            )
    return None


def _guess(message: Message) -> Step | None:
    """A question that is clearly nearest to one read gets that answer. Otherwise the nearest are offered."""
    if leaning_of(message).to(NO_ORDER) and "asks_a_favour" in message.fit_of("cannot").tags:
        return Step.of(Wish(intent="cannot", tags=frozenset({"other"})), message.scene)
    if not (nearest := nearest_steps(message)) or message.says_only("yes", "no", "negation", "quoted"):
        return None
    reads = [(weight, step) for weight, step in nearest if only_reads(step)]
    asks = has_any(message.words, "question", "query") and not has_any(message.words, "asks", "please")
    first, second = (*(weight for weight, _ in reads), 0, 0)[:2]
    leads = first >= max(2 * _CLEAR, *(1.5 * weight for weight, step in nearest if not only_reads(step)), 0)
    if (asks or (leads and "time" not in message.entities)) and first >= max(_CLEAR, 1.5 * second):
        return reads[0][1]
    return _offered([step for _, step in nearest], message.scene, "ask.nearest")


def _offered(steps: Sequence[Step], scene: Scene, key: str) -> Step:
    def in_words(step: Step) -> object:
        would = [described(each, scene) for each in step.actions if not gate.only_reads(each)]
        return would or Say(f"meaning.{step.wish.intent}")

    say = Say(key, options=tuple(map(in_words, steps)), unread=True)
    return Step(steps[0].wish.but(doubt=Doubt.NONE), Question("meaning", say, [each.wish for each in steps]))


def _for_the_other_bot(step: Step, scene: Scene) -> Say:
    """It is named only if it would take this from this person."""
    wish = step.wish
    if wish.doubt is Doubt.DENIED:
        return NO_ORDER_GIVEN
    if scene.role is Role.DESK:
        anothers = any(each.request in wish.requests and each.username != scene.username for each in scene.held)
        key = "cannot.change_anothers" if anothers or wish.has("another") else "router.for_proposer"
    else:
        about = (*wish.instruments, *wish.pointer.instruments, *wish.requests)
        key = scene.who_takes(*BY_NAME[wish.intent].actions[:1], *about)
    return Say(key, outcome="refused", code="wrong_agent")


def _unread(message: Message) -> Say:
    if has_any(message.words, "quoted") and message.says_only("quoted"):
        return NO_ORDER_GIVEN
    if has_any(message.words, "thanks") and leaning_of(message).to(NO_ORDER, SURE):
        return Say("ask.welcome", outcome="info")
    if all(each.has("greeting", "break", "symbol", "please") for each in message.words):
        return Say("help", outcome="info")
    if message.says_only("yes", "no", "negation"):
        draft = Draft.of(message.scene)
        return Say("ask.which_number") if draft and draft.choices else Say("ask.nothing_open", outcome="info")
    return Say("ask.unread_desk" if message.scene.role is Role.DESK else "ask.unread", unread=True)
