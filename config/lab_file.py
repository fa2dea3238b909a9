"""Reading `lab.toml` into the lab's rules."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Annotated

import tomlkit
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails
from tomlkit.exceptions import TOMLKitError

from config import lab_values
from config.errors import ConfigError
from config.text import as_seen, mistyped, quoted, read_text, rewrite
from config.toml_file import KeyPath, TomlFile
from ledger.core.lab import DAY_MINUTES, WEEKDAYS, Group, Hours, Instrument, Lab, Weekday
from ledger.core.values import Record


def _open_days(hours: Hours) -> Hours:
    if not hours:
        raise ValueError("names no day, so nothing could be booked. Add the days, or remove it.")
    return {day: hours[day] for day in WEEKDAYS if hours.get(day)}


Text = Annotated[str, BeforeValidator(lab_values.text)]
Remark = Annotated[str | None, BeforeValidator(lambda value: lab_values.optional_text(value) or None)]
UrlName = Annotated[str, BeforeValidator(lab_values.url_name)]
Day = Annotated[date, BeforeValidator(lab_values.day)]
Spans = Annotated[tuple[tuple[int, int], ...], BeforeValidator(lab_values.opening_times)]
HoursTable = Annotated[dict[Weekday, Spans], AfterValidator(_open_days)]


class ClosureTable(Record):
    first: Day = Field(alias="from")
    last: Day = Field(alias="to", default_factory=lambda values: values.get("first"))
    reason: Annotated[str, BeforeValidator(lab_values.optional_text)] = ""

    @field_validator("last")
    @classmethod
    def _in_order(cls, last: date, info: ValidationInfo) -> date:
        if last < (first := info.data.get("first", last)):
            raise ValueError(f"({last}) is before from ({first}). Correct or swap the dates.")
        return last


class InstrumentTable(Record):
    id: Annotated[str, BeforeValidator(lab_values.instrument_id)]
    name: Text
    aliases: Annotated[tuple[str, ...], BeforeValidator(lab_values.aliases)] = ()
    cleaning_minutes: Annotated[int, BeforeValidator(lab_values.whole_number(0, DAY_MINUTES))] = 0
    max_minutes: Annotated[int | None, BeforeValidator(lab_values.whole_number(1, 366 * DAY_MINUTES))] = None
    horizon_days: Annotated[int | None, BeforeValidator(lab_values.whole_number(1, 3660))] = None
    training_required: Annotated[bool, BeforeValidator(lab_values.yes_or_no)] = False
    hours: HoursTable | None = None
    pool: Remark = None
    location: Remark = None
    notes: Remark = None
    link: Annotated[str | None, BeforeValidator(lab_values.link)] = None
    min_minutes: Annotated[int | None, BeforeValidator(lab_values.whole_number(1, 366 * DAY_MINUTES))] = None
    cancel_notice_hours: Annotated[int | None, BeforeValidator(lab_values.whole_number(1, 8760))] = None
    check_in_minutes: Annotated[int | None, BeforeValidator(lab_values.whole_number(1, DAY_MINUTES))] = None
    rate: Annotated[Decimal | None, BeforeValidator(lab_values.amount)] = None
    exempt_from_closures: Annotated[bool, BeforeValidator(lab_values.yes_or_no)] = False

    @field_validator("min_minutes")
    @classmethod
    def _not_above_the_longest(cls, least: int, info: ValidationInfo) -> int:
        if least > (most := info.data.get("max_minutes") or least):
            raise ValueError(
                f"({least}) is above max_minutes ({most}), so nothing could be booked. Change one of them."
            )
        return least


class GroupTable(Record):
    name: Text
    lead: Annotated[str | None, BeforeValidator(lab_values.username)] = None
    members: Annotated[tuple[str, ...], BeforeValidator(lab_values.usernames)] = ()
    accounts: Annotated[tuple[str, ...], BeforeValidator(lab_values.names)] = ()


class QuotaTable(Record):
    instruments: Annotated[tuple[str, ...], BeforeValidator(lab_values.aliases)] = ()
    per: Annotated[str, BeforeValidator(lab_values.one_of("person", "group"))]
    hours_a_week: Annotated[Decimal, BeforeValidator(lab_values.amount)]
    during: HoursTable | None = None
    group: Remark = None


class LabFile(Record):
    """The keys of a lab file. Like every `Record`, it and its tables refuse keys that they do not know."""

    name: Text
    timezone: Annotated[str, BeforeValidator(lab_values.zone)]
    team: UrlName = ""
    channel: UrlName = ""
    pi: Annotated[str, BeforeValidator(lab_values.username)]
    language: Annotated[str, BeforeValidator(lab_values.language)] = "en"
    hours: HoursTable | None = None
    closures: tuple[ClosureTable, ...] = ()
    instruments: tuple[InstrumentTable, ...] = ()
    currency: Remark = None
    groups: tuple[GroupTable, ...] = ()
    quotas: tuple[QuotaTable, ...] = ()


# The keys that may stand under each heading, for the messages.
_KEYS: dict[str, Sequence[str]] = {
    "": list(LabFile.model_fields),
    "[[instruments]]": list(InstrumentTable.model_fields),
    "[[closures]]": [field.alias or name for name, field in ClosureTable.model_fields.items()],
    "[hours]": WEEKDAYS,
    "[instruments.hours]": WEEKDAYS,
    "[[groups]]": list(GroupTable.model_fields),
    "[[quotas]]": list(QuotaTable.model_fields),
    "[quotas.during]": WEEKDAYS,
}
# The first heading, with the comments and blank lines above it.
_FIRST_HEADING = re.compile(r"^(?:[^\S\n]*(?:#.*)?\n)*[^\S\n]*\[", re.MULTILINE)
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "tues", "thur", "thurs")
SYNONYMS = {day: day[:3] for day in _DAY_NAMES}


def read_lab(path: Path) -> Lab:
    """The lab that the file describes. Raises ConfigError for the first mistake in it."""
    text = read_text(path)
    if text is None:
        raise ConfigError(f"There is no lab file at {path}. Run `lq init` to make one, or set LQ_LAB_FILE to yours.")
    return lab_in(str(path), text)


def save_to_lab_file(path: Path, names: Mapping[str, str]) -> None:
    """Set or add `team`, `channel` or `pi`, and keep all else as it is. Raises ConfigError if that fails."""
    wanted = read_lab(path).model_copy(update=names)
    by_hand = " and ".join(f'{key} = "{name}"' for key, name in names.items())

    def change(text: str) -> str:
        # Given the whole file, tomlkit would regroup [[tables]], and add a key between a heading and its comment.
        end = found.start() if (found := _FIRST_HEADING.search(text)) else len(text)
        with suppress(ConfigError, TOMLKitError):
            top = tomlkit.parse(as_seen(text[:end]))
            spellings = {written.strip().lower(): written for written in top}
            top.update({spellings.get(key, key): tomlkit.string(name) for key, name in names.items()})
            if lab_in(str(path), edited := top.as_string() + text[end:]) == wanted:
                return edited
        raise ConfigError(f"{path}: cannot be updated safely. Set {by_hand} in it yourself.")

    try:
        rewrite(path, change)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be written ({error.strerror}). Set {by_hand} in it yourself.") from None


def starter_text() -> str:
    """The lab file that a new lab begins with."""
    return resources.files("config").joinpath("starter.toml").read_text(encoding="utf-8")


def starter_lab() -> Lab:
    return lab_in("starter.toml", starter_text())


def lab_in(name: str, text: str) -> Lab:
    file = TomlFile(name, text, SYNONYMS)
    try:
        lab = Lab.model_validate(LabFile.model_validate(file.content).model_dump())
    except ValidationError as error:
        raise file.error(*_first_mistake(file, error.errors())) from None
    _check_names(file, lab.instruments)
    _check_pools(file, lab)
    _check_groups(file, lab.groups)
    _check_quotas(file, lab)
    return lab


def _first_mistake(file: TomlFile, errors: list[ErrorDetails]) -> tuple[KeyPath, str]:
    """Where it is, and what to say. A missing key comes last in its table, since it is usually there but mistyped."""
    # pydantic reports an unknown day as a literal_error, with "[key]" after its path.
    found = [(each["loc"][:-1] if each["type"] == "literal_error" else each["loc"], each) for each in errors]
    path, error = min(found, key=lambda pair: file.position(pair[0]))
    table, key = path[:-1], str(path[-1])
    match error["type"]:
        case "value_error":
            return path, f"{key} {error['ctx']['error']}"
        case "extra_forbidden" | "literal_error":
            return path, _unknown(key, _KEYS[_heading(table)])
        case "missing":
            keys = [str(each["loc"][-1]) for each in errors if each["type"] == "missing" and each["loc"][:-1] == table]
            verb, them = ("is", "it") if len(keys) == 1 else ("are", "them")
            return table, f"{', '.join(keys)} {verb} missing. Add {them} {_place(_heading(table))}."
        case "tuple_type":
            return path, f"{key} is a list. Start each entry with {_heading(path)}, in double brackets."
        case _:
            return path, f"a table is needed here. Write {_heading(path)} on a line, and its keys below that."


def _heading(table: KeyPath) -> str:
    name = ".".join(step for step in table if isinstance(step, str))
    return next(heading for heading in _KEYS if heading.strip("[]") == name)


def _place(heading: str) -> str:
    return f"under {heading}" if heading else "at the top of the file, above the first [heading]"


def _unknown(key: str, known: Sequence[str]) -> str:
    for heading, keys in _KEYS.items():
        if key in keys:
            return f"the key {quoted(key)} belongs {_place(heading)}. Move it; the keys here are {', '.join(known)}."
    if meant := mistyped(key, known):
        return f'unknown key {quoted(key)}. Did you mean "{meant}"?'
    return f"unknown key {quoted(key)}. Remove it, or use one of {', '.join(known)}."


def _check_names(file: TomlFile, instruments: Sequence[Instrument]) -> None:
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


def _check_pools(file: TomlFile, lab: Lab) -> None:
    for index, pool in enumerate(lab_values.folded(each.pool or "") for each in lab.instruments):
        if any(pool == lab_values.folded(name) for each in lab.instruments for name in (each.id, each.name)):
            raise file.error(
                ("instruments", index, "pool"),
                f"{quoted(pool)} is an instrument's id or name. Give the pool a name of its own.",
            )


def _check_groups(file: TomlFile, groups: Sequence[Group]) -> None:
    for index, group in enumerate(groups):
        for earlier in groups[:index]:
            if lab_values.folded(earlier.name) == lab_values.folded(group.name):
                raise file.error(
                    ("groups", index, "name"), f"there is a group {quoted(group.name)} already. Rename one of them."
                )
            for name in set(group.people) & set(earlier.people):
                place = ("groups", index, "members" if name in group.members else "lead")
                raise file.error(
                    place, f"{quoted(name)} is in {quoted(earlier.name)} already. A person is in one group."
                )


def _check_quotas(file: TomlFile, lab: Lab) -> None:
    """A slip must not leave a quota that holds for nothing."""
    for index, quota in enumerate(lab.quotas):
        for name in quota.instruments:
            if not (lab.instrument(name) or lab.pool(name)):
                raise file.error(
                    ("quotas", index, "instruments"),
                    f"{quoted(name)} is no instrument's id, and no pool. Use one of those.",
                )
        if quota.group and not lab.group(quota.group):
            raise file.error(("quotas", index, "group"), f"{quoted(quota.group)} is not among the [[groups]].")
        if quota.per == "group" and not lab.groups:
            raise file.error(("quotas", index, "per"), 'per is "group", but there are no [[groups]]. Add them.')
