"""Reading `lab.toml` into the lab's rules."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from config import lab_values
from config.errors import ConfigError
from config.hours import opening_times
from config.text import LINE_END, mistyped, quoted, read_text, rewrite
from config.toml_file import KeyPath, TomlFile
from ledger.lab import DAY_MINUTES, WEEKDAYS, Closure, Hours, Instrument, Lab

__all__ = ["read_lab", "save_to_lab_file", "starter_lab", "starter_text"]


@dataclass(frozen=True, slots=True)
class Table:
    """A kind of table in the file: how each of its keys is read, and which of them it must have."""

    heading: str
    keys: Mapping[str, "Callable[[object], object] | Table"]
    required: tuple[str, ...] = ()

    @property
    def repeats(self) -> bool:
        return self.heading.startswith("[[")

    @property
    def place(self) -> str:
        return f"under {self.heading}" if self.heading else "at the top of the file, above the first [heading]"


HOURS = Table("[hours]", dict.fromkeys(WEEKDAYS, opening_times))
CLOSURE = Table(
    "[[closures]]",
    {"from": lab_values.day, "to": lab_values.day, "reason": lab_values.optional_text},
    required=("from",),
)
INSTRUMENT = Table(
    "[[instruments]]",
    {
        "id": lab_values.instrument_id,
        "name": lab_values.text,
        "aliases": lab_values.aliases,
        "cleaning_minutes": lab_values.whole_number(0, DAY_MINUTES),
        "max_minutes": lab_values.whole_number(1, 366 * DAY_MINUTES),
        "horizon_days": lab_values.whole_number(1, 3660),
        "training_required": lab_values.yes_or_no,
        "hours": Table("[instruments.hours]", HOURS.keys),
    },
    required=("id", "name"),
)
LAB = Table(
    "",
    {
        "name": lab_values.text,
        "timezone": lab_values.zone,
        "team": lab_values.url_name,
        "channel": lab_values.url_name,
        "pi": lab_values.username,
        "language": lab_values.language,
        "hours": HOURS,
        "closures": CLOSURE,
        "instruments": INSTRUMENT,
    },
    required=("name", "timezone", "team", "channel", "pi"),
)
_VALUE = re.compile(r"""(=\s*)("[^"]*"|'[^']*'|[^\s#]+)""")
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "tues", "thur", "thurs")


def read_lab(path: Path) -> Lab:
    """The lab that the file describes. Raises ConfigError for the first mistake in it."""
    text = read_text(path)
    if text is None:
        raise ConfigError(f"There is no lab file at {path}. Run `lq init` to make one, or set LQ_LAB_FILE to yours.")
    return _lab(str(path), text)


def save_to_lab_file(path: Path, names: Mapping[str, str]) -> None:
    """Set `team`, `channel` or `pi`, and keep all else as it is. Raises ConfigError if that cannot be done."""
    wanted = read_lab(path).model_copy(update=names)
    by_hand = " and ".join(f'{key} = "{name}"' for key, name in names.items())

    def change(text: str) -> str:
        file = TomlFile(str(path), LINE_END.sub("\n", text), synonyms={})
        lines = re.split(f"({LINE_END.pattern})", text)  # Every other item is a line's end.
        for key, name in names.items():
            index = 2 * (file.line_of((key,)) - 1)
            lines[index] = _VALUE.sub(rf'\1"{name}"', lines[index], count=1)
        with suppress(ConfigError):
            if _lab(str(path), LINE_END.sub("\n", "".join(lines))) == wanted:
                return "".join(lines)
        raise ConfigError(f"{path}: cannot be updated safely. Set {by_hand} in it yourself.")

    try:
        rewrite(path, change)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be written ({error.strerror}). Set {by_hand} in it yourself.") from None


def starter_text() -> str:
    """The lab file that a new lab begins with."""
    return resources.files("config").joinpath("starter.toml").read_text(encoding="utf-8")


def starter_lab() -> Lab:
    return _lab("starter.toml", starter_text())


def _lab(name: str, text: str) -> Lab:
    file = TomlFile(name, text, synonyms={day: day[:3] for day in _DAY_NAMES})
    values = _read(file, (), LAB, file.content)
    closures = [_closure(file, index, each) for index, each in enumerate(values.pop("closures", ()))]
    instruments = [
        Instrument(**each | {"hours": _hours(file, ("instruments", index), each)})
        for index, each in enumerate(values.pop("instruments", ()))
    ]
    _check_names(file, instruments)
    return Lab(**values | {"hours": _hours(file, (), values), "closures": closures, "instruments": instruments})


def _read(file: TomlFile, path: KeyPath, table: Table, content: object) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise file.error(path, f"a table is needed here. Write {table.heading} on a line, and its keys below that.")
    values: dict[str, Any] = {}
    for key, value in content.items():
        here, reader = (*path, key), table.keys.get(key)
        if reader is None:
            raise file.error(here, _unknown(key, table))
        if not isinstance(reader, Table):
            try:
                values[key] = reader(value)
            except ValueError as error:
                raise file.error(here, f"{key} {error}") from None
        elif not reader.repeats:
            values[key] = _read(file, here, reader, value)
        elif isinstance(value, list):
            values[key] = [_read(file, (*here, index), reader, each) for index, each in enumerate(value)]
        else:
            raise file.error(here, f"{key} is a list. Start each entry with {reader.heading}, in double brackets.")
    # Last, because a key that is missing here is usually mistyped or misplaced, and that has a line to point at.
    if missing := [key for key in table.required if key not in values]:
        verb, them = ("is", "it") if len(missing) == 1 else ("are", "them")
        raise file.error(path, f"{', '.join(missing)} {verb} missing. Add {them} {table.place}.")
    return values


def _unknown(key: str, table: Table) -> str:
    for other in (LAB, INSTRUMENT, CLOSURE, HOURS):
        if key in other.keys:
            return f"the key {quoted(key)} belongs {other.place}. Move it; the keys here are {', '.join(table.keys)}."
    if meant := mistyped(key, table.keys):
        return f'unknown key {quoted(key)}. Did you mean "{meant}"?'
    return f"unknown key {quoted(key)}. Remove it, or use one of {', '.join(table.keys)}."


def _hours(file: TomlFile, path: KeyPath, owner: dict[str, Any]) -> Hours | None:
    days = owner.get("hours")
    if days is None:
        return None
    if not days:
        raise file.error(
            (*path, "hours"), "hours names no day, so nothing could be booked. Add the days, or remove it."
        )
    return {day: days[day] for day in WEEKDAYS if days.get(day)}


def _closure(file: TomlFile, index: int, values: dict[str, Any]) -> Closure:
    first = values["from"]
    last = values.get("to", first)
    if last < first:
        raise file.error(("closures", index, "to"), f"to ({last}) is before from ({first}). Correct or swap the dates.")
    return Closure(first=first, last=last, reason=values.get("reason", ""))


def _check_names(file: TomlFile, instruments: list[Instrument]) -> None:
    """An id or a name always means one instrument. Only an alias may stand for several."""
    owners: dict[str, tuple[int, str]] = {}
    for key in ("id", "name", "aliases"):
        for index, instrument in enumerate(instruments):
            for word in instrument.aliases if key == "aliases" else [getattr(instrument, key)]:
                owner, kind = owners.get(lab_values.folded(word), (index, key))
                if owner != index:
                    line = file.line_of(("instruments", owner, kind))
                    raise file.error(
                        ("instruments", index, key),
                        f"{quoted(word)} is already the {kind} of the instrument on line {line}. "
                        "Change one of them: only an alias may be shared, and only with other aliases.",
                    )
                if key != "aliases":
                    owners.setdefault(lab_values.folded(word), (index, key))
