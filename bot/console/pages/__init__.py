"""The list of the pages, and of the forms that they send."""

from bot.console.forms import Handler
from bot.console.pages import (
    account,
    agents,
    approvals,
    audit,
    booking,
    calendar,
    charges,
    home,
    hub,
    instruments,
    manage,
    messages,
    my_bookings,
    people,
    rules,
    settings,
    usage,
)
from bot.console.visit import Gather

# The hub's last address matches any name, so it comes after the agents'.
_MODULES = (
    *(home, calendar, my_bookings, booking, approvals, manage, messages, agents, hub),
    *(instruments, people, usage, charges, rules, audit, settings, account),
)

PAGES: dict[str, Gather] = {path: each for module in _MODULES for path, each in module.PAGES.items()}
FORMS: dict[str, Handler] = {name: each for module in _MODULES for name, each in module.FORMS.items()}
REPORTS = {*usage.PAGES.values(), *charges.PAGES.values()}  # They may read every booking.
