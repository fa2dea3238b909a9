"""Puts a result into JSON for an agent. A booking tool's holds only what chat would show that member."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from enum import Enum
from functools import cache
from typing import Any

from pydantic import BaseModel

from adapters.mcp.calls import Answer
from bot.features.schedule import clock
from bot.replies import reply
from bot.speech import Outcome
from bot.wording.catalogue import catalogue
from bot.wording.voice import Voice
from ledger.features.hub.messages import Arrivals
from ledger.features.schedule import Availability, CheckAvailability, Instruments, ListInstruments, Overview
from ledger.hub.values import Party
from ledger.lab import WEEKDAYS, Hours
from ledger.mail import people
from ledger.refusals import Refusal
from ledger.tools import Caller, Result, Role
from ledger.transaction import Transaction
from ledger.values import FOREVER, Holder, Slot, UserId, UserText, stamp

PAGE = 100
PAGED = (ListInstruments, CheckAvailability)
_INSTEAD = "access.instead."


class English(Voice):
    """For an agent or an operator, whatever language the member last wrote in."""

    def __init__(self, tx: Transaction, reader: UserId | None) -> None:
        super().__init__(tx, reader)
        self.language, self._templates = "en", catalogue("en")


class _ToAgent(English):
    """Where chat would name words to type, an agent is told the tool or the field to use."""

    def __init__(self, tx: Transaction, reader: UserId | None) -> None:
        super().__init__(tx, reader)
        self._templates = _agents_templates()


@cache
def _agents_templates() -> Mapping[str, str]:
    usual = catalogue("en")
    return {**usual, **{key.removeprefix(_INSTEAD): usual[key] for key in usual if key.startswith(_INSTEAD)}}


def refused(code: str, **facts: object) -> Answer:
    """For a call that never reached a tool."""
    text = catalogue("en")[f"access.refusal.{code}"].format_map(facts)
    return Answer({"outcome": Outcome.REFUSED.value, "code": code, "text": text}, refused=True)


def answer(tx: Transaction, caller: Caller, result: Result, page: int = 1) -> Answer:
    if caller.role is Role.HUB and not isinstance(result, Refusal):
        return Answer(plain(tx, result) | ({"arrived": result.arrived} if isinstance(result, Arrivals) else {}))
    message = reply(_ToAgent(tx, caller.user), Role.PROPOSER, result, caller.project)
    facts: dict[str, Any] = {**message.props, "text": message.text.strip()}
    if isinstance(result, Refusal):
        facts["code"] = result.code
    if message.offer:
        facts["offer"] = message.offer.model_dump(mode="json", exclude_none=True)
    return Answer(facts | _schedule(tx, result, page), refused="code" in facts)


def plain(tx: Transaction, value: object) -> Any:
    match value:
        case Enum():
            return value.value
        case None | str() | int() | float():
            return value
        case UserText():
            return value.raw
        case Holder():
            return people.name_of(tx, value)
        case Party():
            return {"name": value.name, "person": value.user is not None}
        case datetime():
            return None if value == FOREVER else stamp(value)
        case date():
            return value.isoformat()
        case timedelta():
            return int(value.total_seconds())
        case Mapping():
            return {str(name): plain(tx, each) for name, each in value.items()}
        case set() | frozenset():
            return sorted(plain(tx, each) for each in value)
        case tuple() | list():
            return [plain(tx, each) for each in value]
        case BaseModel():
            return plain(tx, dict(value))
        case _ if is_dataclass(value):
            return {each.name: plain(tx, getattr(value, each.name)) for each in fields(value)}
    raise TypeError(f"a {type(value).__name__} cannot be put into JSON")


def _schedule(tx: Transaction, result: Result, page: int) -> dict[str, Any]:
    match result:
        case Instruments(instruments):
            rows = [plain(tx, each) | {"hours": _hours(tx.lab.hours_of(each))} for each in instruments]
            return _paged("instruments", rows, page)
        case Overview(lab, now, trainings):
            return {
                "lab": lab.name,
                "timezone": lab.timezone,
                "now": stamp(now),
                "local_time": now.astimezone(lab.zone).isoformat(),
                "hours": _hours(lab.hours),
                "trainings": plain(tx, trainings),
            }
        case Availability(during):
            spans = sorted(_spans(result), key=lambda span: span[:2])
            rows = [plain(tx, {"instrument": on, "start": at.start, "end": at.end, **rest}) for at, on, rest in spans]
            return {"during": plain(tx, during)} | _paged("spans", rows, page)
    return {}


def _spans(result: Availability) -> Iterator[tuple[Slot, str, dict[str, object]]]:
    for each in result.instruments:
        on = each.instrument.id
        for slot in each.free:
            yield slot, on, {"state": "free"}
        for state, entries in (("booked", each.booked), ("pending", each.asked)):
            for entry in entries:
                yield entry.slot, on, {"state": state, "request": entry.request, "holder": entry.holder}
        for outage in each.outages:
            yield outage.slot, on, {"state": "out_of_service", "reason": outage.reason}


def _paged(name: str, rows: Sequence[object], page: int) -> dict[str, Any]:
    return {name: rows[(page - 1) * PAGE : page * PAGE], "next_page": page + 1 if len(rows) > page * PAGE else None}


def _hours(hours: Hours | None) -> dict[str, list[str]] | str:
    if hours is None:
        return "always open"
    return {day: [f"{clock(opens)}-{clock(closes)}" for opens, closes in hours.get(day, ())] for day in WEEKDAYS}
