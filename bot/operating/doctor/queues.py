"""Checks on what is waiting to be handled or sent, and on what could not be delivered."""

from datetime import timedelta

from bot.operating.doctor.report import Report, span
from ledger.cards.state import all_open_cards
from ledger.core.transaction import Transaction
from ledger.mail import inbox, outbox
from ledger.mail.outbox import Queued
from ledger.people.roster.names import find_person

STUCK_AFTER = timedelta(minutes=2)
_NEWS_FOR = timedelta(days=7)


def check(report: Report, tx: Transaction, *, running: bool) -> None:
    for name, (length, oldest), events in (
        ("inbox", inbox.backlog(tx), "warnings"),
        ("outbox", outbox.backlog(tx), "`delivery_failed`"),
    ):
        if oldest is None:
            report.ok(name, "Nothing is waiting.")
            continue
        waiting = f"{length} waiting, the oldest for {span(tx.now - oldest)}."
        if not running:
            report.note(name, f"{waiting} Nothing is lost: start `lq run`.")
        elif tx.now - oldest > STUCK_AFTER:
            report.fail(name, f"Stuck: {waiting} Fix any other failure here; then look for {events} in the log.")
        else:
            report.ok(name, waiting)
    _check_deliveries(report, tx)


def reader_of(tx: Transaction, queued: Queued) -> str:
    known = find_person(tx, queued.outgoing.to.reader)
    return f"@{known.username}" if known else "its reader"


def _check_deliveries(report: Report, tx: Transaction) -> None:
    """A card matters until it is closed or followed by another. Other posts cannot be helped, and fail no check."""
    newest = {(card.addressee, card.subject): card.handle for card in all_open_cards(tx.db)}
    failed = outbox.given_up(tx)
    cards = [each for each in failed if each.outgoing.card in newest.values()]
    for each in cards:
        request = each.outgoing.props.get("request")
        report.fail(
            "delivery",
            f"Card {each.outgoing.card}{f' for {request}' if request else ''} did not reach {reader_of(tx, each)}: "
            f"{each.failure}. If they have left, run `lq pi set USERNAME`; otherwise they can send the desk "
            f"`{f'approve {request}' if request else 'queue'}` for a new card.",
        )
    if others := [each for each in failed if not each.outgoing.card and tx.now - each.queued_at < _NEWS_FOR]:
        last = others[-1]
        report.note(
            "delivery",
            f"Posts given up in the last week: {len(others)}. The last, to {reader_of(tx, last)}: {last.failure}.",
        )
    elif not cards:
        report.ok("delivery", "No open card is undeliverable.")
