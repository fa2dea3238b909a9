"""Naming and removing the deputy and the instruments' managers."""

from collections.abc import Sequence

from bot.chat.grammar import periods
from bot.chat.grammar.intent import TIME, Checked, Intent, Outcome, Question, Wish, instruments, people
from bot.chat.grammar.reading import Mention, Say, Scene
from bot.chat.grammar.said import Said
from bot.chat.grammar.tokens import Token
from ledger.people.approvers.tools import ListApprovers, NameDeputy, NameManager, RemoveApprover


def _one_person(wish: Wish, scene: Scene) -> str:
    if len(named := people(wish, scene)) > 1:
        raise Question(
            "person", Say("ask.who", options=tuple(map(Mention, named))), [wish.but(people=(each,)) for each in named]
        )
    return named[0]


def _manager(wish: Wish, scene: Scene) -> Outcome:
    who = _one_person(wish, scene)
    everything = [each.id for each in scene.lab.instruments] if wish.has("everything") and not wish.instruments else ()
    actions = [NameManager(username=who, instrument=each) for each in everything or instruments(wish, scene)]
    return (
        Checked(actions[0], actions[1:]) if periods.stated_end(wish, scene.today) else actions
    )  # A manager has no end.


def _deputy(wish: Wish, scene: Scene) -> Outcome:
    action = NameDeputy(username=_one_person(wish, scene), until=periods.needed_last_day(wish, scene))
    is_later = periods.begins_later(wish, scene)
    return Checked(action) if wish.instruments or is_later else action  # A deputy has every instrument, from now.


def _gather_retired(wish: Wish, said: Said) -> tuple[Wish, Sequence[Token] | None]:
    """An instrument that has left the lab file keeps its manager, and only its id still names it."""
    scene, typed = said.message.scene, said.message.text.casefold().split()
    retired = tuple(each for each in scene.managed if each.casefold() in typed and not scene.lab.instrument(each))
    if not retired:
        return wish, None
    return wish.but(instruments=retired, note=None).tagged("retired"), [
        each for each in said.core if each.has("negation")
    ]


def _remove(wish: Wish, scene: Scene) -> Outcome:
    who = next(iter(wish.people), None)
    if wish.has("deputy"):
        return RemoveApprover(username=who)
    meant = wish.instruments if wish.has("retired") else instruments(wish, scene)
    return [RemoveApprover(instrument=each, username=who) for each in meant]


_TAKES = ("person", "instrument", *TIME)
INTENTS = (
    Intent("manager", _manager, (NameManager,), _TAKES, "people", dated=True),
    Intent("deputy", _deputy, (NameDeputy,), ("person", *TIME), "people", dated=True),
    Intent("remove_approver", _remove, (RemoveApprover,), ("person", "instrument"), "people", gather=_gather_retired),
    Intent("approvers", lambda wish, scene: ListApprovers(), (ListApprovers,), _TAKES, "people"),
)
