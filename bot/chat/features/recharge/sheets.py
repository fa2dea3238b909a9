"""The spreadsheets of charges. Their headings are in English whoever asks, since scripts read them."""

from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal

from adapters.spreadsheets.writing import Cell, as_csv, as_xlsx
from ledger.booking.use.recharge import Charge, Charges, Total
from ledger.core.values import Slot
from ledger.people.groups import Payer

_TOTALS = ("bookings", "booked_minutes", "used_minutes", "no_shows", "late_cancellations")
_HEADERS = {
    "booking": (
        *("request", "person", "group", "account", "instrument", "instrument_name", "purpose"),
        *("booked_start", "booked_end", "used_start", "used_end", "booked_minutes", "used_minutes"),
        *("mark", "rate", "charge", "currency"),
    ),
    "account": ("group", "account", *_TOTALS, "charge", "currency"),
    "instrument": ("instrument", "instrument_name", *_TOTALS, "open_minutes", "utilisation_percent"),
}


def spreadsheet(result: Charges) -> bytes:
    header, rows = _HEADERS[result.asked.per], _rows(result)
    return as_xlsx("Charges", header, rows) if result.asked.format == "xlsx" else as_csv(header, rows)


def count_rows(result: Charges) -> int:
    rows = {"booking": result.charges, "account": result.accounts, "instrument": result.instruments}
    return len(rows[result.asked.per])


def _rows(result: Charges) -> Iterator[tuple[Cell, ...]]:
    if result.asked.per == "booking":
        names = {each.id: each.name for each, _, _ in result.instruments}
        yield from (_booking(result, each, names[each.line.instrument]) for each in result.charges)
    elif result.asked.per == "account":
        for payer, currency, total in result.accounts:
            yield *_payer(payer), *_totals(total), _money(total.amount), currency or ""
    else:
        for instrument, open_for, total in result.instruments:
            yield instrument.id, instrument.name, *_totals(total), _minutes(open_for), utilisation(total, open_for)


def utilisation(total: Total, open_for: timedelta) -> Decimal | str:
    """In percent of the time for which it was open."""
    return Decimal(f"{100 * total.used / open_for:.1f}") if open_for else ""


def _booking(result: Charges, charge: Charge, name: str) -> tuple[Cell, ...]:
    def local(slot: Slot | None) -> list[str]:
        ends = (slot.start, slot.end) if slot else ()
        return [each.astimezone(result.zone).isoformat(timespec="minutes") for each in ends] or ["", ""]

    line = charge.line
    who: tuple[Cell, ...] = (line.name, charge.person.raw, *_payer(charge.payer))
    what: tuple[Cell, ...] = (line.instrument, name, charge.purpose.raw if charge.purpose else "")
    time: tuple[Cell, ...] = (*local(line.booked), *local(line.used), _minutes(charge.booked), _minutes(charge.used))
    return *who, *what, *time, line.mark, _money(charge.rate), _money(charge.amount), charge.currency or ""


def _payer(payer: Payer | None) -> tuple[str, str]:
    return (payer.group, payer.account or "") if payer else ("", "")


def _totals(total: Total) -> tuple[int, ...]:
    return total.bookings, _minutes(total.booked), _minutes(total.used), total.no_shows, total.late_cancellations


def _minutes(length: timedelta) -> int:
    return round(length / timedelta(minutes=1))


def _money(amount: Decimal | None) -> Decimal | str:
    return "" if amount is None else amount
