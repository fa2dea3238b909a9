"""Puts a view into JSON for an agent. A booking tool's holds only what chat would show that member."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import BaseModel

from adapters.mcp.calls import Answer
from bot.chat.sending.replies import reply
from bot.chat.wording.catalogue import catalogue, reworded
from bot.chat.wording.messages import Outcome, revision_props
from bot.chat.wording.phrases import after_loss, clock
from bot.chat.wording.voice import Voice
from bot.mcp.briefing import brief
from ledger.booking.offers import offer_for
from ledger.booking.planning import Unavailable
from ledger.booking.requests.proposals import BookedAtOnce, Pending
from ledger.booking.requests.state import Revision
from ledger.booking.requests.tools import AlreadyPending, Cancelled, DateWithdrawn, Status
from ledger.booking.schedule import Availability, CheckAvailability, Instruments, ListInstruments, Overview
from ledger.core.callers import Caller, Role
from ledger.core.lab import WEEKDAYS, Hours
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.values import FOREVER, Holder, Slot, UserText, stamp
from ledger.hub.tools.briefing import Briefed
from ledger.hub.tools.messages import Arrivals
from ledger.hub.values import Evidence, Party
from ledger.overview import LabView

PAGE = 100
PAGED = (ListInstruments, CheckAvailability)


def refused(code: str, **facts: object) -> Answer:
    """For a call that never reached a tool."""
    text = catalogue("en")[f"access.refusal.{code}"].format_map(facts)
    return Answer({"outcome": Outcome.REFUSED.value, "code": code, "text": text}, refused=True)


def answer(lab: LabView, caller: Caller, result: Result, page: int = 1) -> Answer:
    """The facts come from the view. Beside them, `text` has the chat's words for it, for the agent to pass on."""
    if caller.role is Role.HUB and not isinstance(result, Refusal):
        if isinstance(result, Briefed):
            return Answer(brief(plain(lab, result)))
        return Answer(plain(lab, result) | ({"arrived": result.arrived} if isinstance(result, Arrivals) else {}))
    facts = _facts(lab, result, page)
    text = reply(Voice(lab, caller.user, templates=reworded("en", "access.instead")), result).text.strip()
    return Answer(facts | {"text": text}, refused="code" in facts)


def _about(outcome: Outcome, revision: Revision) -> dict[str, Any]:
    return {"outcome": outcome.value, **revision_props(revision)}


def plain(lab: LabView, value: object) -> Any:
    match value:
        case Enum():
            return value.value
        case None | str() | int() | float():
            return value
        case Decimal():
            return f"{value:f}"
        case UserText():
            return value.raw
        case Holder():
            return lab.name_of(value)
        case Party():
            return {"name": value.name, "person": value.user is not None}
        case datetime():
            return None if value == FOREVER else stamp(value)
        case date():
            return value.isoformat()
        case timedelta():
            return int(value.total_seconds())
        case Mapping():
            return {str(name): plain(lab, each) for name, each in value.items()}
        case set() | frozenset():
            return sorted(plain(lab, each) for each in value)
        case tuple() | list():
            return [plain(lab, each) for each in value]
        case Evidence():
            return plain(lab, dict(value) | {"only_a_claim": value.found is None})
        case BaseModel():
            return plain(lab, dict(value))
        case _ if is_dataclass(value):
            return {each.name: plain(lab, getattr(value, each.name)) for each in fields(value) if each.repr}
    raise TypeError(f"a {type(value).__name__} cannot be put into JSON")


def _spans(result: Availability) -> Iterator[tuple[Slot, str, dict[str, object]]]:
    for each in result.instruments.items:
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


def _facts(lab: LabView, result: Result, page: int) -> dict[str, Any]:
    info = {"outcome": Outcome.INFO.value}
    match result:
        case Refusal():
            return {"outcome": (Outcome.QUESTION if result.asks else Outcome.REFUSED).value, "code": result.code}
        case Unavailable():
            offered = (
                {"offer": offer.model_dump(mode="json", exclude_none=True)} if (offer := offer_for(result)) else {}
            )
            return {"outcome": Outcome.REFUSED.value, "code": result.reasons[0].code, **offered}
        case Pending() | AlreadyPending() | DateWithdrawn():
            return _about(Outcome.PENDING, result.revision)
        case BookedAtOnce():
            return _about(Outcome.BOOKED, result.revision) | {"grant": result.grant.id}
        case Cancelled():
            return _about(*after_loss(lab.now, result.revision, result.keeps))
        case Status(request):
            return _about(Outcome.INFO, request.current.of)
        case Instruments(instruments):
            rows = [plain(lab, each) | {"hours": _hours(lab.lab.hours_of(each))} for each in instruments]
            return info | _paged("instruments", rows, page)
        case Overview(rules, now, trainings):
            times = {
                "timezone": rules.timezone,
                "now": stamp(now),
                "local_time": now.astimezone(rules.zone).isoformat(),
            }
            return info | {"lab": rules.name, **times, "hours": _hours(rules.hours), "trainings": plain(lab, trainings)}
        case Availability(during):
            spans = sorted(_spans(result), key=lambda span: span[:2])
            rows = [plain(lab, {"instrument": on, "start": at.start, "end": at.end, **rest}) for at, on, rest in spans]
            return info | {"during": plain(lab, during)} | _paged("spans", rows, page)
    raise TypeError(f"a {type(result).__name__} has no form for agents")
