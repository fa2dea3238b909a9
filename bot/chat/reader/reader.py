"""From one message to what it asks for, or to the one question that stands in the way. Any text gets a reading."""

from dataclasses import replace

from bot.chat.feature_list import FORMS
from bot.chat.grammar.intent import Doubt, Draft, Question, Wish
from bot.chat.grammar.leaning import leaning_of
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import NO_ORDER_GIVEN, Memory, Reading, Say, Scene
from bot.chat.grammar.tokens import has_any
from bot.chat.reader import drafts, gate, passages
from bot.chat.reader.cross_check import cross_checked
from bot.chat.reader.experiments import one_experiment
from bot.chat.reader.gate import Verdict
from bot.chat.reader.going_on import was_refused, with_subject
from bot.chat.reader.guesses import CLEAR, as_loose_words, guess, nearest_steps, one_of, unread
from bot.chat.reader.left_out import unheeded, with_all_orders
from bot.chat.reader.open_question import as_an_answer
from bot.chat.reader.pairs import two_orders
from bot.chat.reader.ranking import best_steps, steps_by_sentences
from bot.chat.reader.second_thoughts import in_place_of_another
from bot.chat.reader.steps import BY_NAME, Step, is_for, only_reads
from ledger.core.callers import Role
from ledger.core.tools import Action
from ledger.core.values import UserText

LONGEST_MESSAGE = 4000
_NOTHING_DONE = ("ask.dropped", "ask.nothing_open", "ask.unread_desk")


def read(text: str, scene: Scene) -> Reading:
    if len(text) > LONGEST_MESSAGE:
        too_long = Say("router.too_long", {"limit": LONGEST_MESSAGE}, "refused", "message_too_long")
        return Reading(scene.language, None if scene.overheard and not scene.thread else too_long, scene.memory)
    message = Message(text, scene)
    if verdict := _exact_form(message):
        return _reading_of(message, verdict)
    reading = _reading_of(message, _sentences(message))
    meaning, after = reading.meaning, replace(scene, memory=reading.memory)
    draft = Draft.of(after) if reading.memory.draft != scene.memory.draft else None
    if isinstance(meaning, Say) and draft and draft.about != "meaning":
        return replace(reading, caveat=unheeded(message, draft.wish, ()))
    if not isinstance(meaning, Action):
        return reading
    wish = Wish.last(after)
    if gate.only_reads(meaning):
        return replace(reading, caveat=_caveat(wish) or _unanswered(wish, scene))
    caveat = (unheeded(message, wish, (meaning, *reading.more)) or _unanswered(wish, scene)) if wish else None
    return replace(reading, caveat=caveat, asked=tuple(passages.question_before(message)))


def _caveat(wish: Wish | None) -> Say | None:
    """A status such as "Booked" must not pass for the result of an order that was not understood."""
    if wish is None or wish.has("question") or wish.intent == "undo":
        return None
    is_odd = wish.account and wish.intent in ("timetable", "free", "mine")  # "Put my bookings on ERC-7".
    if not (wish.doubt >= Doubt.UNSURE or wish.has("guess", "learned") or (wish.requests and wish.note) or is_odd):
        return None
    return Say("ask.only_looked", {"meaning": Say(f"meaning.{wish.intent}")}, outcome="info")


def _unanswered(wish: Wish | None, scene: Scene) -> Say | None:
    """Whoever goes on without answering a read-back may believe that their time was given up."""
    offered = {type(each) for each in drafts.offered(scene) or ()} if scene.memory.last == "talk" else set()
    passed_over = (each for each in ("cancel", "decline") if offered.intersection(BY_NAME[each].actions))
    if wish is None or (name := next(passed_over, wish.intent)) == wish.intent:
        return None
    return Say("ask.unanswered", {"meaning": Say(f"meaning.{name}")}, outcome="info")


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
    experiment = one_experiment(message)
    if not (experiment and experiment.actions) and (verdict := as_an_answer(message, best)):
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
    if is_read and not (best[0].is_for(scene.role) and _could_be_theirs(best[0], scene)):
        is_read = not as_loose_words(message)  # "Use the March set" may answer an agent, and book nothing.
    step = (
        experiment
        or two_orders(message, next(iter(best), None))
        or (one_of(best, scene) if is_read else as_loose_words(message))
    )
    if not (step and step.actions and step.wish.doubt < Doubt.UNSURE and not only_reads(step)):
        last = passages.last_order(message)
        step = last if last and not (step and len(step.actions) > 1 and not only_reads(step)) else step
    if step is None or _leads_nowhere(step, scene):
        step = _better_than(step, passages.one_order(message)) or guess(message)
    if step is None:
        return unread(message), gate.after_an_objection(scene)
    if not step.is_for(scene.role):
        draft = Draft(wish=step.wish.but(intent="book_for"), about="late_person")  # "It is for Wei" may follow.
        memory = Memory(draft=draft.stored(), last="talk") if step.wish.intent == "book" else gate.aside(scene)
        return _for_the_other_bot(step, scene), memory
    if isinstance(step.outcome, Say) and step.outcome.key == "ask.dropped":
        return step.outcome, Memory(last="talk")
    is_its_own = step.actions == drafts.offered(scene) or (was_refused(scene) and step.wish.intent == "book")
    takes_it = has_any(message.words[:1], "yes") or "back" in message.fit_of("book").tags
    nods = scene.memory.last == "news" and takes_it and step.wish.intent == "cancel"
    if scene.memory.offer and (message.opens_with_yes or nods) and not is_its_own:
        both = [*(drafts.offered(scene) or ()), *step.actions]  # "Yes, and …" may have meant the offer too.
        is_more = step.actions and step.wish.intent == "cancel" and (nods or has_any(message.words[:4], "and", "also"))
        step = replace(step, wish=step.wish.doubting(), outcome=both if is_more else step.outcome)
    return with_all_orders(message, step) or gate.judge(
        cross_checked(message, in_place_of_another(message, step)), scene
    )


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


def _plain_look(message: Message) -> Verdict | None:
    """`today` shows the day whatever came before it, unless that was a question that it answers."""
    scene, draft = message.scene, Draft.of(message.scene)
    if len(message.tokens) != 1 or scene.overheard or (draft and draft.about != "offer"):
        return None
    for step in steps_by_sentences(Message(message.whole, replace(scene, memory=Memory())))[:1]:
        is_bare = step.actions and not any(value for each in step.actions for _, value in each)
        if is_bare and only_reads(step) and step.is_for(scene.role):
            return gate.judge(step, scene)
    return None


def _is_meant_for_us(step: Step, message: Message) -> bool:
    """In a thread, a message that names no bot may be for anyone."""
    scene, intent = message.scene, step.intent
    goes_on = scene.memory.awaits_answer and bool(step.wish.instruments) and not has_any(message.words, "bot")
    is_clear = step.is_cued and step.wish.doubt < Doubt.UNSURE and step.is_for(scene.role)
    to_another = has_any(message.words[:1], "person", "other")
    return is_clear and (intent.overhears or goes_on) and not (to_another or step.wish.has("alone"))


def _is_a_poor_reading(step: Step, message: Message) -> bool:
    """It leads to no action, leaves words in doubt, and those are clearly another intent's."""
    if step.wish.has("sure") or leaning_of(message).to(step.wish.intent):
        return False
    if step.wish.doubt < Doubt.UNSURE or only_reads(step) or (step.is_cued and not isinstance(step.outcome, Question)):
        return False
    has_days = step.wish.when.has_day or step.wish.dates.weekdays
    if step.wish.doubt is Doubt.UNSURE and step.wish.instruments and has_days and step.wish.when.has_time:
        return False
    others = (each for _, each in nearest_steps(message, CLEAR) if each.wish.intent != step.wish.intent)
    return any(others) or (step.wish.doubt is Doubt.UNSURE and not step.actions and has_any(message.words, "query"))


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
