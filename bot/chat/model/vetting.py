"""Lets none of a model's own words stay in the action that it chose."""

import re
from datetime import date, time, timedelta
from enum import Enum
from typing import Literal, TypeVar, get_args, get_origin

from adapters.llm.calls import NoAnswer
from bot.chat.grammar.reading import Scene
from ledger.core.lab import Lab
from ledger.core.tools import Action
from ledger.core.values import InstrumentId, Record, UserText

R = TypeVar("R", bound=Record)

_AN_ID = re.compile(r"[A-Z][0-9]{1,12}")


class _NoSuchInstrument(Exception):
    pass


def in_known_words(action: Action, text: str, scene: Scene) -> Action | None:
    """Replies repeat arguments, so each piece of text must be the lab's, the declaration's or the sender's.

    None if it names a person or an instrument that nobody did. Raises `NoAnswer` if one that is needed is not.
    """
    if not all(_is_named(name, text, scene) for name in action.usernames()):
        return None
    try:
        return _record(action, text, scene, frozenset(action.usernames()))
    except _NoSuchInstrument:
        return None


def _record(record: R, text: str, scene: Scene, known: frozenset[str]) -> R:
    def vetted(name: str, value: object, allowed: frozenset[str]) -> object:
        match value:
            case None | int() | float() | date() | time() | timedelta() | Enum():
                return value
            case tuple() | list():
                return type(value)(vetted(name, each, allowed) for each in value)
            case Record():
                return _record(value, text, scene, known)
            case str() if name in ("instrument", "instruments"):
                return _instrument(value, scene.lab)
            case str() if value in allowed or _AN_ID.fullmatch(value) or _is_quoted(value, text):
                return value
            case UserText() if _is_quoted(value.raw.strip(), text):
                return UserText(value.raw.strip())
        raise NoAnswer("own_words")

    changes: dict[str, object] = {}
    for name, field in type(record).model_fields.items():
        value = getattr(record, name)
        if value == field.default:
            continue
        if isinstance(value, UserText) and field.default is None and not _is_quoted(value.raw.strip(), text):
            changes[name] = None  # A request is still worth making without a purpose that was reworded.
        else:
            changes[name] = vetted(name, value, known | _literals(field.annotation))
    return record.model_copy(update=changes)


def _instrument(name: str, lab: Lab) -> InstrumentId:
    """A model is shown names and aliases beside the ids, and may answer with any of them."""
    called = [each for each in lab.instruments if name.casefold() in map(str.casefold, (each.name, *each.aliases))]
    if instrument := lab.instrument(name) or (called[0] if len(called) == 1 else None):
        return instrument.id
    raise _NoSuchInstrument


def _literals(annotation: object) -> frozenset[str]:
    if get_origin(annotation) is Literal:
        return frozenset(get_args(annotation))
    return frozenset().union(*map(_literals, get_args(annotation)))


def _is_quoted(words: str, text: str) -> bool:
    return bool(words) and words in text


def _is_named(username: str, text: str, scene: Scene) -> bool:
    mentioned = {form for each in re.findall(r"@([a-z0-9._-]+)", text.lower()) for form in (each, each.rstrip("._-"))}
    return username in mentioned or any(each.username == username and not each.booked for each in scene.held)
