"""Reporting a fault, asking after faults, and closing one."""

from bot.chat.features.outages.intents import ended_now
from bot.chat.grammar import pointing
from bot.chat.grammar.details import details_from
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Wish, instruments, one_instrument
from bot.chat.grammar.reading import NO_ORDER_GIVEN, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.times.when import When
from bot.chat.grammar.tokens import has_any
from ledger.booking.faults import CloseFault, ListFaults, ReportFault
from ledger.core.callers import Role
from ledger.core.values import UserText


def _gather(wish: Wish, said: Said) -> tuple[Wish, None]:
    """What is wrong is what follows the colon, or else the whole message."""
    words = [each for each in said.message.words if not each.has("bot")]
    first = next((each.start for each in words if not each.has("break", "symbol")), 0)
    is_a_form = wish.has("form") and said.opens_the_message
    if is_a_form:
        return wish, None
    is_no_report = any(each.has("range") for each in said.message.tokens) or _is_ahead(wish, said.message.scene)
    is_no_report = is_no_report or (not has_any(said.core, "instrument") and has_any(said.core[:2], "my"))
    wish = wish.but(note=UserText(said.message.whole[first:].strip()), when=When())
    named = [each for each in said.core if each.has("instrument")]
    if named and any(each.text in ".!" for each in said.core if named[0].start < each.start < named[-1].start):
        wish = wish.but(instruments=details_from(said.clause_of(named[0]), said.message.scene).instruments)
    words = [each for each in said.core if not each.has("the")]
    for part, joint, whole in zip(words, words[1:], words[2:], strict=False):  # "The plate on the cryostat".
        if part.has("instrument") and joint.has("on", "of", "in") and whole.has("instrument"):
            wish = wish.but(instruments=tuple(each for each in wish.instruments if each in whole["instrument"]))
    if has_any(said.message.words, "until") or has_any(said.core, "range"):
        return wish.tagged("until").doubting(), None
    return wish.doubting() if is_no_report else wish, None


def _is_ahead(wish: Wish, scene: Scene) -> bool:
    return not wish.when.weekday_only and min(wish.when.days, default=scene.today) > scene.today


def _report(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("until") and (scene.role is Role.DESK or wish.has("doubtful")):
        return None  # From an approver, that is an outage. With "if", it is a booking's purpose.
    if not (wish.instruments or wish.near_misses or wish.has("form")):
        running = pointing.under_way(scene) if scene.role is not Role.DESK else []
        if len(running) == 1:
            return Checked(ReportFault(instrument=running[0].instrument, description=wish.note))
    return [ReportFault(instrument=each, description=wish.note) for each in instruments(wish, scene)]


def _list(wish: Wish, scene: Scene) -> Outcome:
    """ "Still broken" asks only with a question mark."""
    return ListFaults() if wish.has("say", "question") else None


def _close(wish: Wish, scene: Scene) -> Outcome:
    if wish.has("question") and not wish.has("say"):
        return None
    if wish.has("news") and scene.role is not Role.DESK:
        return NO_ORDER_GIVEN
    ends = ended_now(wish, scene) if wish.has("news") and not wish.ids else []
    if ends and set(scene.faulty).isdisjoint(wish.instruments):
        return ends
    if not (wish.ids or wish.instruments) and len(scene.faulty) == 1:
        action = CloseFault(instrument=scene.faulty[0])
        return action if wish.has("follows") else Checked(action)
    actions = [CloseFault(fault=each) for each in wish.ids] or [CloseFault(instrument=one_instrument(wish, scene).id)]
    is_one_of_several = not wish.ids and wish.has("news") and sum(map(scene.faulty.count, wish.instruments)) > 1
    if is_one_of_several or _is_ahead(wish, scene):
        return Checked(actions[0])
    return [*actions, *ends]


INTENTS = (
    Intent(
        "fault",
        _report,
        (ReportFault,),
        ("instrument", "day", "time", "part", "figure"),
        "faults",
        explains="form",
        gather=_gather,
    ),
    Intent("faults", _list, (ListFaults,), ("instrument", "fault", "outage", *TIME), "faults"),
    Intent(
        "close_fault",
        _close,
        (CloseFault,),
        ("instrument", "fault", "day", "time", "part", "figure"),
        "faults",
        explains=True,
    ),
)
