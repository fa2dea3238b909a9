"""Puts an action into words before it runs, with every argument, so that a "yes" never does more than was shown.

The words are the catalogue's `would.TOOL`. It may name its arguments; `{slot}` or `{hours}`, for its times;
`{held}`, for what its request stands to lose; and `{question}`, for its message with what that asks. Each other
argument that is set is added with `would.with.ARGUMENT`.
"""

from datetime import timedelta
from string import Formatter
from typing import Any

from bot.chat.grammar.pointing import in_words
from bot.chat.grammar.reading import Held, Mention, Say, Scene
from bot.chat.wording.catalogue import catalogue
from ledger.booking.changes import FinishBooking
from ledger.booking.desk import DeclineRequest, RequestCommit
from ledger.booking.experiments import Move, Step
from ledger.booking.overrides.tools import WaiveRules
from ledger.booking.requests.tools import CancelMyProposal
from ledger.core.tools import Action
from ledger.core.values import Slot, UserText
from ledger.gate import tool_of

_GIST = 80
_OF_WHAT_WAITS = (CancelMyProposal, DeclineRequest, RequestCommit, WaiveRules)
_UNSAID = (
    "purpose",
    "project",
    "evidence",
)  # A purpose is never repeated in a channel, and none changes what is at stake.


def described(action: Action, scene: Scene) -> Say:
    templates, key = catalogue(scene.language), f"would.{tool_of(action).name}"
    key = "would.replace_dates" if getattr(action, "replacing", None) else key
    if key not in templates:
        return Say("would.other")
    given = {
        name: value for name, value in action if value is not False and value not in (None, ()) and name not in _UNSAID
    }
    fields = {name: _shown(name, value, scene) for name, value in given.items()}
    named = {name for _, name, _, _ in Formatter().parse(templates[key]) if name}
    if "slot" in named:
        fields["slot"], named = Slot(given["start"], given["end"]), named | {"start", "end"}
    if "hours" in named:
        start, end = (given[each].astimezone(scene.lab.zone) for each in ("start", "end"))
        fields["hours"], named = f"{start:%H:%M}–{end:%H:%M}", named | {"start", "end"}
    if "held" in named:
        fields["held"], named = _held(action, given, scene), named | {"request", "starting"}
    if "question" in named:
        asked = {(each.project, each.id): each.text for each in (*scene.questions, *scene.answered)}
        text = asked.get((getattr(action, "project", ""), given["message"]))
        fields["question"] = (
            Say(
                "would.question",
                {"id": given["message"], "text": UserText(text.raw[:_GIST] + "…" * (len(text.raw) > _GIST))},
            )
            if text
            else given["message"]
        )
        fields.setdefault("agent", Say("would.no_question"))
        named |= {"message"}
    more = [Say(f"would.with.{name}", {"value": fields[name]}) for name in given if name not in named]
    return Say("would.and", {"action": Say(key, fields), "more": more}) if more else Say(key, fields)


def _shown(name: str, value: Any, scene: Scene) -> object:
    if isinstance(value, tuple):
        return [_shown(name, each, scene) for each in value]
    if isinstance(value, Move):
        held = [in_words(each, scene) for each in scene.dates_of(value.request)] or value.request
        return Say("would.moved", {"held": held, "slot": Slot(value.start, value.end)})
    if isinstance(value, Step):
        return Say(
            "would.step",
            {"instrument": _shown("instrument", value.instrument, scene), "slot": Slot(value.start, value.end)},
        )
    if key := {"word": f"would.word.{value}", "limit": f"rule.limit.{value}", "per": f"quota.{value}"}.get(name):
        return Say(key)
    if name in ("instrument", "instruments"):
        return scene.lab.instrument_or_retired(value)
    if name.endswith("minutes"):
        return timedelta(minutes=value)
    return Mention(value) if name in ("username", "people") else value


def withdrawn_with(action: Action, scene: Scene) -> list[Held]:
    """A pending experiment is withdrawn whole, whichever part is named."""
    parts = scene.partners(action.request) if isinstance(action, CancelMyProposal) else ()
    return [each for each in scene.dates_of(*parts) if not each.booked]


def _held(action: Action, given: dict[str, Any], scene: Scene) -> object:
    if len(parts := withdrawn_with(action, scene)) > 1:
        return [in_words(each, scene) for each in parts]
    own = [each for each in scene.dates_of(given.get("request")) if given.get("starting") in (None, each.slot.start)]
    if isinstance(action, FinishBooking):  # Later dates stay.
        own = [each for each in own if each.slot.start <= scene.now]
    at_stake = [each for each in own if each.booked != isinstance(action, _OF_WHAT_WAITS)] or own
    if not at_stake:
        return given.get("request", Say("would.under_way"))
    first = in_words(at_stake[0], scene)
    return Say("would.dates", {"first": first, "more": len(at_stake) - 1}) if len(at_stake) > 1 else first
