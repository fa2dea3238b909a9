"""The gate through which every call of a tool passes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ledger.cards.bundles import put_all_on_card
from ledger.cards.terms import ForACard, Several, Terms
from ledger.core.callers import LAB_PROJECT, Caller, Level, Role
from ledger.core.refusals import HasLeft, LabOnly, NotApprover, NotPermitted, OutOfScope, Refused, WrittenByAi
from ledger.core.tools import Action, Result, Tool
from ledger.core.transaction import Transaction
from ledger.core.values import UserId
from ledger.features import TOOLS, acting
from ledger.people.approvers.authority import is_approver
from ledger.people.roster.state import has_left

TIMERS = tuple(each for each in TOOLS if each.due)

_BY_ACTION = {each.action: each for each in TOOLS}


def tools_for(role: Role) -> tuple[Tool[Any], ...]:
    return tuple(each for each in TOOLS if role in each.callers)


def tool_of(action: Action) -> Tool[Any]:
    return _BY_ACTION[type(action)]


def tools_open_to(
    tx: Transaction, role: Role, user: UserId | None, project: str | None = None
) -> tuple[Tool[Any], ...]:
    here = (each for each in tools_for(role) if _works_in(each, project))
    return tuple(each for each in here if role is not Role.DESK or _admits(each, tx, user))


def may_use_desk(tx: Transaction, user: UserId | None) -> bool:
    return any(_admits(each, tx, user) for each in tools_for(Role.DESK))


def due(tx: Transaction, timers: Iterable[Tool[Any]] = TIMERS) -> list[Action]:
    """What the passing of time calls for. Each action checks again when it runs."""
    return [action for timer in timers if timer.due for action in timer.due(tx)] if tx.pi else []


def perform(tx: Transaction, caller: Caller, *actions: Action) -> Result:
    """Run the actions of one order. What they would put to the caller comes on one card for each tool."""
    results, for_cards = list[Result](), defaultdict[str, list[Terms]](list)
    for action in actions:
        if isinstance(result := _run(tx, caller, action), ForACard):
            for_cards[tool_of(action).name].append(result.terms)
        else:
            results.append(result)
    for name, terms in for_cards.items():
        with acting(tx, caller, Level.OWN, f"tool:{name}"):
            results.append(put_all_on_card(tx, caller.user, terms))
    return results[0] if len(results) == 1 else Several(tuple(results))


def _run(tx: Transaction, caller: Caller, action: Action) -> Result:
    """A tool outside the caller's list is refused here, whatever the caller was shown."""
    tool = _BY_ACTION.get(type(action))
    if tool is None or caller.role not in tool.callers:
        return NotPermitted()
    if caller.role in (Role.PROPOSER, Role.AGENT) and caller.user is None:
        return NotPermitted()
    if caller.role is Role.AGENT and has_left(tx, caller.user):
        return HasLeft(caller.holder)
    if not _works_in(tool, caller.project):
        return LabOnly()
    if caller.role is Role.DESK and not _admits(tool, tx, caller.user):
        return OutOfScope() if may_use_desk(tx, caller.user) else NotApprover()
    if caller.role is Role.CONSOLE and tool.admits and not tool.admits(tx, caller.user):
        return OutOfScope()
    if caller.by_ai and not _only_reads_or_asks(tool):
        return WrittenByAi()
    with acting(tx, caller, tool.level, f"tool:{tool.name}"):
        try:
            return tool.run(tx, caller, action)
        except Refused as refused:
            return refused.refusal


def _admits(tool: Tool[Any], tx: Transaction, user: UserId | None) -> bool:
    return (tool.admits or is_approver)(tx, user)


def _only_reads_or_asks(tool: Tool[Any]) -> bool:
    """What is written in the hub stands as its author's own word."""
    return tool.level is Level.OBSERVE or (tool.level is Level.OWN and not (tool.read_back or tool.per_project))


def _works_in(tool: Tool[Any], project: str | None) -> bool:
    return tool.per_project or project in (None, LAB_PROJECT)
