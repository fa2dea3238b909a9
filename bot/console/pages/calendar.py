"""A day across instruments, a week of one, and asking for time. Dragging only fills in the address."""

from contextlib import suppress
from datetime import datetime, timedelta

from bot.console import timetable
from bot.console.drawing import address
from bot.console.forms import Form, handlers, tools
from bot.console.repeats import days_of, repeats
from bot.console.visit import YEARS, Page, Visit, require
from ledger.booking.changes import FinishBooking, MoveRequest, ReleaseBooking
from ledger.booking.experiments import ProposeExperiment, Step
from ledger.booking.requests.tools import CancelMyProposal, Mine, MyRequests, ProposeBooking
from ledger.booking.series import ProposeSeries
from ledger.booking.waitlist.tools import JoinWaitlist
from ledger.booking.week import LabDay, ShowDay, ShowWeek, Week
from ledger.core.lab import Lab
from ledger.core.transaction import Transaction
from ledger.core.values import Slot, stamp

_DRAFT = ("instrument", "start", "end", "request", "starting")


def calendar(tx: Transaction, visit: Visit) -> Page:
    lab, mine = tx.lab, visit.look(tx, MyRequests(), Mine)
    given = visit.sent if visit.was_refused else {} if visit.sent else visit.asked
    draft = {name: given.get(name, "") for name in _DRAFT}
    own = [("pending", each) for each in mine.pending] + [("booked", each) for each in mine.booked]
    fitting = [each for each in own if each[1].request == draft["request"]]
    chosen = next((each for each in fitting if draft["starting"] == stamp(each[1].slot.start)), None)
    chosen = chosen or next(iter(fitting), None)
    start, end = (_moment(lab, draft[name]) for name in ("start", "end"))
    slot = Slot(start, end) if start and end else chosen[1].slot if chosen else None
    week_of = lab.instrument(visit.asked.get("week", ""))
    instrument = lab.instrument(draft["instrument"] or (chosen[1].instrument if chosen else "")) or week_of

    sent = _moment(lab, visit.sent.get("start", ""))
    day = lab.day_of(sent) if sent else visit.day("day", lab.day_of(slot.start if slot else tx.now))
    week_of = (week_of and lab.instrument(visit.sent.get("instrument", ""))) or week_of
    shown = visit.instruments(lab, instrument)
    if week_of:
        week = visit.look(tx, ShowWeek(instrument=week_of.id, day=day), Week).timetable
        days = [(week, lab.day_of(week.during.start) + timedelta(days=each)) for each in range(7)]
    else:
        ids = tuple(each.id for each in shown.items)
        tables = visit.look(tx, ShowDay(day=day, instruments=ids), LabDay).timetables.items if ids else ()
        days = [(each, day) for each in tables]
    drafted = (instrument.id, slot) if instrument and slot and start else None
    next_hour = max(tx.now.replace(minute=0, second=0) + timedelta(hours=1), lab.at(day, 9 * 60))
    view = {"day": day.isoformat(), "week": week_of and week_of.id, "q": visit.asked.get("q")}
    view["page"] = str(shown.page) if shown.skipped and not week_of else None
    facts = {
        "day": day,
        "shown": shown,
        "week_of": week_of,
        "view": view,
        "grid": timetable.grid(lab, tx.now, days, drafted),
        "chosen": chosen,
        "instrument": instrument or next(iter(shown.items), None),
        "pool": draft["instrument"] if lab.pool(draft["instrument"]) else None,
        "slot": slot or Slot(next_hour, next_hour + timedelta(hours=1)),
        "is_drafting": bool(slot),
    }
    return Page("calendar.html", facts, address("calendar", **view, **draft))


def _moment(lab: Lab, text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if moment.year in YEARS:
            return moment if moment.tzinfo else moment.replace(tzinfo=lab.zone)
    return None


def experiment(tx: Transaction, visit: Visit) -> Page:
    require(visit.is_in_lab and tx.lab.instruments)
    return Page("experiment.html", {})


async def propose_booking(form: Form) -> None:
    await form.execute(form.action(ProposeSeries, days=days_of(form)) if repeats(form) else form.action(ProposeBooking))


async def propose_experiment(form: Form) -> None:
    rows = zip(*map(form.fields.getlist, Step.model_fields), strict=False)
    steps = [
        {name: each for name, each in zip(Step.model_fields, row, strict=True) if each} for row in rows if any(row[1:])
    ]
    await form.execute(form.action(ProposeExperiment, steps=steps))


PAGES = {"/calendar": calendar, "/experiment": experiment}
FORMS = {
    **handlers(propose_booking, propose_experiment),
    **tools(ProposeSeries),  # Only the offer in a refusal sends it.
    **tools(MoveRequest, ReleaseBooking, CancelMyProposal, FinishBooking, JoinWaitlist),
}
