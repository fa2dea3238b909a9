"""The chain of events, and its last verification. It is the PI's to read."""

from functools import partial

from bot.console.forms import Form, handlers
from bot.console.visit import Page, Visit, require
from bot.operating.event_lines import summary
from bot.service.workers import Effort
from ledger.audit import chain
from ledger.audit.outcome import last_audit, note_audit
from ledger.core.transaction import Transaction
from ledger.people.approvers.authority import is_pi

_PAGE = 50


def audit(tx: Transaction, visit: Visit) -> Page:
    require(is_pi(tx, visit.user))
    try:
        events, problem = chain.tail(tx, _PAGE, before=visit.number("before") or 2**62)[::-1], None
    except chain.Broken as broken:
        events, problem = [], str(broken)
    rows = [(each, summary(each) if each["data"].get("project", "lab") in visit.projects else None) for each in events]
    return Page("audit.html", {"rows": rows, "problem": problem, "last": last_audit(tx), "head": chain.head_of(tx)})


async def verify_audit(form: Form) -> None:
    await form.require_the_pi()
    service = form.backend.service

    try:
        await service.keep(partial(note_audit, events=(await service.render(chain.verify, Effort.AUDIT)).seq))
    except chain.Broken as broken:
        await service.keep(partial(note_audit, problem=str(broken)))


PAGES = {"/audit": audit}
FORMS = handlers(verify_audit)
