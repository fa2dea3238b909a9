"""Changing a lab file as a person would: only the keys that change, and with its comments left in."""

import re
from collections.abc import Callable
from copy import deepcopy
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Any
from uuid import uuid4

import tomlkit
from tomlkit.exceptions import TOMLKitError

from config import lab_values
from config.errors import ConfigError
from config.lab_file import SYNONYMS, lab_in, read_lab
from config.text import as_seen, rewrite
from config.toml_file import TomlFile
from ledger.core.edits import Edit
from ledger.core.lab import WEEKDAYS, Closure, Lab, Quota
from ledger.core.values import InstrumentId

Content = dict[str, Any]

_HEADING = re.compile(r"^(?P<comments>\n*(?: *#.*\n)*)(?P<heading> *\[\[?[\w. ]+\].*)", re.MULTILINE)
_ABOVE_A_NEW_HEADING = re.compile(r"\n+(?=\[\[?[\w.]+\]\]?\n)")


def blank_text() -> str:
    """The lab file of a lab that nobody has described yet."""
    return resources.files("config").joinpath("blank.toml").read_text(encoding="utf-8")


def is_blank(lab: Lab) -> bool:
    blank = lab_in("blank.toml", blank_text())
    return (lab.name, lab.timezone, lab.pi) == (blank.name, blank.timezone, blank.pi)


def edit_lab_file(path: Path, change: Callable[[Content], object], accept: Callable[[Lab, Lab], object]) -> None:
    """`accept` gets the lab before and after, and may raise to leave the file as it is. Raises `ConfigError`."""

    def edited(text: str) -> str:
        old, file = lab_in(str(path), text), TomlFile(str(path), text, SYNONYMS)
        change(content := deepcopy(file.content))
        wanted = _checked(content)
        try:
            marked, comments = _lift_comments(as_seen(text if text.endswith("\n") else text + "\n"))
            _carry_over(file, document := tomlkit.parse(marked), file.content, content)
            is_right = lab_in(str(path), text := _put_back(document.as_string(), comments)) == wanted
        except (ConfigError, TOMLKitError):
            is_right = False
        if not is_right:
            raise ConfigError(f"{path} cannot be updated safely. Edit it by hand, and run `lq init`.")
        accept(old, wanted)
        return text

    try:
        rewrite(path, edited)
    except OSError as error:
        raise ConfigError(f"{path} cannot be written ({error.strerror}). Edit it by hand, and run `lq init`.") from None


def _lift_comments(text: str) -> tuple[str, dict[str, str]]:
    """Takes out the comments above each heading, and leaves a mark on the heading.

    tomlkit counts them as the end of the table before, so it would add below them, and remove them with that table.
    """
    comments: dict[str, str] = {}

    def lift(found: re.Match[str]) -> str:
        comments[mark := f"#{uuid4().hex}"] = found["comments"]
        return found["heading"] + mark

    return _HEADING.sub(lift, text), comments


def _put_back(text: str, comments: dict[str, str]) -> str:
    """Those of a table that has gone may be about more than that one, so they go above the next."""
    text, waiting = _ABOVE_A_NEW_HEADING.sub("\n\n", text), ""
    for mark, comment in comments.items():
        before, found, after = text.partition(mark)
        waiting += comment if found or comment.strip() else ""
        if found:
            start = before.rfind("\n") + 1
            text, waiting = before[:start] + waiting + before[start:] + after, ""
    return text + waiting


def _checked(content: Content) -> Lab:
    """Whoever made the change has not seen the file, so no line is named."""
    try:
        return lab_in("", tomlkit.dumps(content))
    except ConfigError as error:
        said = re.sub(r"^(, line \d+)?: ", "", str(error))
        raise ConfigError(re.sub(r"the instrument on line \d+", "another instrument", said)) from None


def _carry_over(file: TomlFile, table: Any, before: Content, after: Content) -> None:
    spelt = {file.key_for(written): written for written in table}
    for key in before.keys() - after.keys():
        del table[spelt[key]]
    for key, new in after.items():
        old, written = before.get(key), spelt.get(key, key)
        if old == new:
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            _carry_over(file, table[written], old, new)
        elif not (old and new and isinstance(old, list) and isinstance(old[0], dict)):
            table[written] = new
        elif len(new) < len(old):
            del table[written][next(at for at, each in enumerate(old) if new[at : at + 1] != [each])]
        else:
            for entry, one, other in zip(table[written], old, new, strict=False):
                _carry_over(file, entry, one, other)
            for each in new[len(old) :]:
                table[written].append(each)


def write_edit(path: Path, edit: Edit) -> Lab:
    """Brings the file into line with what a card has changed, and returns what it then says. Raises `ConfigError`."""
    lab = read_lab(path)
    if edit.conflicts_with(lab):
        raise ConfigError(
            f"{path} has an edit of the same rule that is not recorded yet. Run `lq init`, or take it back."
        )

    def change(content: Content) -> None:
        if edit.instrument:
            content.setdefault("instruments", []).append({"id": edit.instrument.id, "name": edit.instrument.name})
        elif edit.limit:
            table = content["instruments"][
                lab.instruments.index(lab.instrument_or_retired(InstrumentId(edit.on or "")))
            ]
            if isinstance(edit.setting, bool):
                table[edit.limit] = edit.setting
            elif edit.value is None:
                table.pop(edit.limit)
            else:
                table[edit.limit] = as_number(edit.value)
        else:
            _change_entry(content, edit, lab)

    if edit.applied_to(lab) != lab:
        edit_lab_file(path, change, lambda old, new: None)
    return read_lab(path)


def _change_entry(content: Content, edit: Edit, lab: Lab) -> None:
    key = "closures" if edit.closure else "quotas"
    known: tuple[Closure | Quota, ...] = getattr(lab, key)
    entries, place = content.setdefault(key, []), next((at for at, each in enumerate(known) if edit.is_of(each)), None)
    if edit.removes and place is not None:
        del entries[place]
    elif closure := edit.closure:
        entries.append(
            {"from": closure.first, "to": closure.last} | ({"reason": closure.reason} if closure.reason else {})
        )
    elif (quota := edit.quota) and place is not None:
        entries[place]["hours_a_week"] = as_number(quota.hours_a_week)
    elif quota:
        hours = quota.during or {}
        during = {day: lab_values.hours_text(hours[day]) for day in WEEKDAYS if day in hours}
        table = {
            "instruments": list(quota.instruments),
            "per": quota.per,
            "hours_a_week": as_number(quota.hours_a_week),
        }
        entries.append(table | {name: each for name, each in (("group", quota.group), ("during", during)) if each})
    if not entries:
        del content[key]


def as_number(value: Decimal) -> int | float:
    return float(value) if value % 1 else int(value)
