"""Shows the sender what a model chose, so that only their "yes" runs it.

The words are the catalogue's `read_back.TOOL`, which the tool's feature supplies. It must name every argument, so that
a "yes" never does more than was shown. If there is a `request` among them, it may also name `{booked}` or `{pending}`
(that request's times), `{instrument}` and `{username}`. A `read_back_short.TOOL` is used instead when every argument
that it leaves out is unset.
"""

from string import Formatter
from typing import Any

from adapters.llm.calls import NoAnswer
from bot.chat.grammar.drafts import offer_of
from bot.chat.grammar.reading import Held, Offer, Say, Scene
from bot.chat.wording.catalogue import catalogue
from bot.chat.wording.inert import Markup, username
from ledger.core.callers import Role
from ledger.core.tools import Action, Tool
from ledger.core.values import Slot

FACTS_OF_A_REQUEST = frozenset({"booked", "pending", "instrument", "username"})


def read_back(tool: Tool[Any], action: Action, scene: Scene) -> tuple[Say, Offer | None]:
    """The question and what a "yes" would do, or else a refusal. Raises `NoAnswer` if it cannot be put into words."""
    templates, key = catalogue(scene.language), f"read_back.{tool.name}"
    named = _named_in(templates.get(key, ""))
    fields: dict[str, Any] = dict(action)
    if key not in templates or not named >= fields.keys():
        raise NoAnswer("cannot_read_back")
    short = f"read_back_short.{tool.name}"
    if short in templates and all(fields[name] is None for name in fields.keys() - _named_in(templates[short])):
        key = short
    if (request := fields.get("request")) and (wanted := FACTS_OF_A_REQUEST & named - fields.keys()):
        held = [each for each in scene.held if each.request == request]
        if not held and scene.role is Role.DESK:
            return Say("model.not_waiting", {"request": request}, "refused", "not_pending"), None
        if not held:
            return Say("model.not_yours", {"request": request}, "refused", "not_owner"), None
        fields = _facts(held, wanted) | fields
    if fields.get("instrument"):
        fields["instrument"] = scene.lab.instrument_or_retired(fields["instrument"])
    if fields.get("username"):
        fields["username"] = username(fields["username"], notify=False)
    absent = Markup(templates["model.not_given"])
    shown = {name: absent if value is None else value for name, value in fields.items()}
    shown |= {name: templates[f"model.{value}".lower()] for name, value in fields.items() if isinstance(value, bool)}
    return Say(key, shown), offer_of(action)


def _named_in(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def _facts(held: list[Held], wanted: frozenset[str]) -> dict[str, Any]:
    facts: dict[str, Any] = {"instrument": held[0].instrument, "username": held[0].username}
    for state in sorted(wanted & {"booked", "pending"}):
        meant = [each for each in held if each.booked == (state == "booked")]
        if not meant:
            raise NoAnswer("wrong_tool_for_request")
        span = Slot(min(each.slot.start for each in meant), max(each.slot.end for each in meant))
        facts |= {state: span, "instrument": meant[0].instrument}
    return facts
