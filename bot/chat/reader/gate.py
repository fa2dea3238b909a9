"""The one gate. Every reading passes it: a sentence's, an exact form's and a model's.

What only reads runs at once. What asks for something runs unless a word casts doubt on it. What gives up time, or
decides for another, runs only if the message also names its target. Anything else is read back, and waits for a yes.
"""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.grammar.intent import Checked, Doubt, Draft, Pointer, Question, Wish, understood
from bot.chat.grammar.pointing import pointed_at
from bot.chat.grammar.reading import NO_ORDER_GIVEN, Memory, Offer, Say, Scene
from bot.chat.grammar.times.when import When
from bot.chat.reader.read_back import described, withdrawn_with
from bot.chat.reader.steps import READS, Step
from ledger.booking.attendance.check_in import CheckIn
from ledger.booking.attendance.neighbours import TellNeighbour
from ledger.booking.attendance.no_shows import MarkAsNoShow
from ledger.booking.changes import FinishBooking, MoveRequest
from ledger.booking.desk import DeclineRequest
from ledger.booking.exchanges import AcceptExchange, GiveBooking, SwapBookings, TurnDownExchange
from ledger.booking.faults import ReportFault
from ledger.booking.overrides.tools import HandOver, MoveBooking
from ledger.booking.reminders import StartReminders
from ledger.booking.requests.tools import ProposeBooking
from ledger.booking.series import ChangeSeries, ProposeSeries
from ledger.core.callers import Level, Role
from ledger.core.tools import Action
from ledger.core.values import InstrumentId, RequestId, Slot
from ledger.gate import tool_of
from ledger.operating.offboarding import Offboard
from ledger.operating.rule_changes import AddInstrument, CloseLab, ReopenLab, SetLimit, SetQuota
from ledger.people.approvers.tools import NameManager
from ledger.people.training import RequestTraining

Verdict = tuple[Sequence[Action] | Say, Memory]
# Each only brings a card that shows all that it would do, or only passes a word on. Its reply is its read-back.
_HARMLESS = (
    *(Offboard, CloseLab, ReopenLab, AddInstrument, SetLimit, SetQuota, MarkAsNoShow, NameManager),
    *(CheckIn, TellNeighbour, RequestTraining, StartReminders),
)
_ONLY_ASKS = (ReportFault, GiveBooking, SwapBookings)
# Under a standing approval, nobody else checks these. So they need a sentence, however sure the weights are.
_CONSENTS = (GiveBooking, SwapBookings, AcceptExchange, TurnDownExchange, FinishBooking, ChangeSeries)


def judge(step: Step, scene: Scene) -> Verdict:
    """What to run or say, and what to remember."""
    wish, outcome = step.wish, step.outcome
    if isinstance(outcome, Say):
        return outcome, aside(scene)
    if isinstance(outcome, Question):
        return _nothing(scene) if wish.doubt is Doubt.DENIED else _ask(outcome, wish, scene)
    if outcome is None:
        return _nothing(scene)
    if isinstance(outcome, Checked):
        wish, outcome = wish.doubting(), [outcome.action, *outcome.more]
    actions = [outcome] if isinstance(outcome, Action) else list(outcome)
    if all(map(only_reads, actions)):
        return run(actions, scene, wish)
    if wish.doubt is Doubt.DENIED:
        return _nothing(scene)
    is_plain = wish.has("cued") and not wish.has("doubtful") and (wish.has("sure") or not wish.has("learned"))
    if is_plain and outcome is step.outcome and all(isinstance(each, _HARMLESS) for each in actions):
        wish = wish.but(doubt=Doubt.NONE)
    if wish.has("learned") and not wish.has("shown") and any(isinstance(each, _CONSENTS) for each in actions):
        wish = wish.doubting()
    names_two = len(actions) == 2 and (wish.requests or wish.pointer != Pointer())
    if any(_picks_anothers(each, wish, scene) for each in actions) or (wish.has("pair") and not names_two):
        wish = wish.doubting()
    grave = [each for each in actions if _is_grave(each, scene)]
    if wish.doubt is Doubt.UNSURE or (
        grave and (wish.doubt or not all(_is_named(each, wish, scene) for each in grave))
    ):
        return _read_back(actions, wish, scene)
    return run(actions, scene, wish)


def only_reads(action: Action) -> bool:
    return type(action) in READS


def acts_at_once(action: Action, scene: Scene) -> bool:
    """Whether a member's action gives up time, or may be booked with no card."""
    asks = isinstance(action, ProposeBooking | ProposeSeries | MoveRequest)
    there = (instruments_asked_for(action, scene) or instruments_held(action, scene)) if asks else set()
    return (not only_reads(action) and _is_grave(action, scene)) or bool(there and there.intersection(scene.granted()))


def instruments_asked_for(action: Action, scene: Scene) -> set[InstrumentId]:
    name = getattr(action, "instrument", None)
    return {each.id for each in scene.lab.pool(name)} or {name} if name else set()


def instruments_held(action: Action, scene: Scene) -> set[InstrumentId]:
    return {each.instrument for each in scene.dates_of(getattr(action, "request", None))}


def _is_grave(action: Action, scene: Scene) -> bool:
    """Whether it gives up time, or decides for another."""
    if isinstance(action, MoveRequest | ChangeSeries):
        return _costs_time_at_once(action, scene)
    tool, request = tool_of(action), getattr(action, "request", None)
    if scene.role is Role.PROPOSER and request and all(each.request != request for each in scene.held):
        return False  # It is not theirs to lose, and the ledger says so.
    return tool.level is Level.GRANTED or (tool.read_back and not isinstance(action, _ONLY_ASKS))


def _costs_time_at_once(action: MoveRequest | ChangeSeries, scene: Scene) -> bool:
    """A booking stands until its move is approved, unless it only shrinks, or a standing approval answers."""
    wanted, booked = Slot(action.start, action.end), [each for each in scene.dates_of(action.request) if each.booked]
    if isinstance(action, ChangeSeries):
        return any(each.slot.start in action.replacing and each.instrument in scene.granted() for each in booked)
    lost = [each for each in booked if action.starting in (None, each.slot.start)]
    if action.instrument:
        return bool(lost) and action.instrument in scene.granted()
    lost = [each for each in lost if not wanted.contains(each.slot)]
    return any(each.slot.contains(wanted) or each.instrument in scene.granted() for each in lost)


def _picks_anothers(action: Action, wish: Wish, scene: Scene) -> bool:
    """The holder hears at once of an approver's move or gift, so the words must say whose booking is meant."""
    if not isinstance(action, MoveBooking | HandOver) or wish.has("shown") or not wish.intent:
        return False
    is_described = wish.pointer.people or (wish.pointer.instruments and isinstance(action, MoveBooking))
    return not (wish.requests or is_described or action.request == scene.memory.request)


def _is_named(action: Action, wish: Wish, scene: Scene) -> bool:
    memory, request = scene.memory, getattr(action, "request", None)
    is_quiet = not (
        (memory.awaits_answer and not (memory.offer and memory.offer.tool == tool_of(CheckIn()).name))
        or memory.refused
        or (memory.last == "talk" and memory.last_intent == "free")
    )
    if request and request not in wish.requests and len(withdrawn_with(action, scene)) > 1:
        return False
    if wish.has("shown", "latest") or request is None or request in wish.requests or memory.offer == Offer.of(action):
        return True
    minutes = wish.pointer.when.minutes  # "The last two hours" may be a part, so a length alone names none.
    if wish.has("not_the_last") or (minutes and wish.pointer == Pointer(when=When(minutes=minutes))):
        return False
    if isinstance(action, FinishBooking) and wish.has("sure") and (wish.note or not wish.has("alone")):
        return is_quiet
    if wish.pointer != Pointer():
        return (is_quiet or wish.pointer.when.has_day or bool(wish.pointer.people)) and not _fits_several(
            action, wish, scene
        )
    is_the_subject = memory.request == request and memory.last not in ("talk", "news")
    return is_quiet and (
        is_the_subject or (wish.has("alone") and memory.last in (None, "change") and memory.request is None)
    )


def _fits_several(action: Action, wish: Wish, scene: Scene) -> bool:
    """Then it reaches them all, or the talk before it has picked one."""
    among = scene.asks if isinstance(action, DeclineRequest) and not wish.has("all") else scene.held
    return len({each.request for each in pointed_at(wish.pointer, among, scene)}) > 1


def run(actions: Sequence[Action], scene: Scene, wish: Wish | None = None) -> Verdict:
    request = getattr(actions[0], "request", None) if len(actions) == 1 else None
    said = wish.tagged(*["looked"] * only_reads(actions[0])).stored() if wish and wish.intent else None
    if not only_reads(actions[0]):
        draft = Draft.of(scene)
        interrupts = isinstance(actions[0], ReportFault) and draft and draft.wish.intent != "fault"
        return actions, Memory(
            request=request, last="change", wish=said, draft=aside(scene).draft if interrupts else None
        )
    request = request or (wish and _looked_at(wish, scene))
    if request or (wish and wish.intent == "free" and wish.instruments):
        return actions, Memory(request=request, last="look" if request else "talk", wish=said)
    # A question that is open stays so while its sender looks something up.
    return actions, aside(scene).model_copy(update={"wish": said})


def _looked_at(wish: Wish, scene: Scene) -> RequestId | None:
    """After "when is my HPLC?", or at the desk "who has the confocal tomorrow?", "it" is that booking."""
    if wish.intent != "mine" and not (scene.role is Role.DESK and wish.intent == "free"):
        return None
    pointer = Pointer(instruments=wish.instruments, when=wish.when, people=wish.people)
    fitting = {each.request for each in pointed_at(pointer, scene.held, scene)}
    return fitting.pop() if len(fitting) == 1 else None


def aside(scene: Scene) -> Memory:
    """After other talk an offer lapses, as "yes" is now unclear. A question stays open."""
    memory = scene.memory
    draft = None if memory.offer or memory.is_for_an_agent else memory.draft
    return memory.model_copy(
        update={
            "offer": None,
            "otherwise": None,
            "more_offers": (),
            "wish": None,
            "draft": draft,
            "last": "talk",
            "question": None,
        }
    )


def after_an_objection(scene: Scene) -> Memory:
    """What could not be read may have objected to the draft, which is therefore read back once it is whole."""
    memory = aside(scene)
    if memory.draft and (draft := Draft.of(scene)):
        doubted = draft.model_copy(update={"wish": draft.wish.doubting()})
        memory = memory.model_copy(update={"draft": doubted.stored()})
    return memory


def _nothing(scene: Scene) -> Verdict:
    return NO_ORDER_GIVEN, after_an_objection(scene)


def _ask(question: Question, wish: Wish, scene: Scene) -> Verdict:
    wish = question.wish or wish
    draft = Draft(wish=wish, about=question.about, choices=question.choices)
    say = question.say if question.about == "meaning" else replace(question.say, understood=understood(wish, scene))
    say = replace(say, unread=say.unread or (bool(wish.note or wish.doubt) and not question.choices))
    memory = Memory(draft=draft.stored(), request=scene.memory.request, last=scene.memory.last)
    return say, memory


def _read_back(actions: Sequence[Action], wish: Wish, scene: Scene) -> Verdict:
    first, *more = map(Offer.of, actions)
    lines = [described(each, scene) for each in actions]
    say = Say("ask.confirm_each" if more else "ask.confirm", {"would": lines}, yes_or_no=True)
    draft = None if more or not wish.intent else Draft(wish=wish, about="offer").stored()
    return say, Memory(draft=draft, offer=first, more_offers=tuple(more), request=scene.memory.request, last="talk")
