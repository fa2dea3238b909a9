"""The lab file, as forms: the first run, and every change after it. The file and the ledger change together."""

from collections.abc import Callable, Iterable

from bot.console.forms import Form, handlers
from bot.console.visit import Page, Visit, require
from config import lab_values
from config.lab_edits import Content, as_number, edit_lab_file, is_blank
from ledger.core.events import digest, text_of
from ledger.core.lab import WEEKDAYS, Instrument, Lab
from ledger.core.refusals import Refusal, Refused
from ledger.core.tools import Action, Result
from ledger.core.transaction import Transaction
from ledger.gate import perform
from ledger.operating.lab_file import ConfigureLab, LabRecorded, lab_change
from ledger.operating.rule_changes import free_id
from ledger.people.approvers.authority import is_pi
from ledger.people.projects import all_projects
from ledger.people.roster.tools import Introduce

_NUMBERS = ("cleaning_minutes", "max_minutes", "horizon_days", "min_minutes", "cancel_notice_hours", "check_in_minutes")
_TEXTS = ("pool", "location", "notes", "link")
_TICKS = ("training_required", "exempt_from_closures")


def settings(tx: Transaction, visit: Visit) -> Page:
    require(is_pi(tx, visit.user))
    shown = visit.instruments(tx.lab)
    facts = {"zones": lab_values.places(), "weekdays": WEEKDAYS, "as_text": lab_values.hours_text}
    return Page("settings.html", facts | {"shown": shown, "hashes": _hashes(shown.items)})


def _hashes(instruments: Iterable[Instrument]) -> dict[str, str]:
    """A form names its instrument's, so that saving cannot undo what a card has changed since it was shown."""
    return {each.id: digest(text_of(each)) for each in instruments}


def first_run(tx: Transaction, visit: Visit) -> Page:
    facts = {"is_blank": is_blank(tx.lab), "zones": lab_values.places(), "projects": all_projects(tx)[1:]}
    return Page("welcome.html", facts, "./?welcome")


async def _edit(form: Form, change: Callable[[Transaction, Content], object], *first: Action) -> None:
    def step(tx: Transaction) -> Result:
        results: list[Result] = []

        def accept(old: Lab, new: Lab) -> None:
            if lab_change(tx, old) is not None:  # Saving would also record what someone is in the middle of.
                raise form.mistake("invalid.edited_by_hand")
            for action in (*first, ConfigureLab(lab=new)):
                results.append(result := perform(tx, form.visit.caller(action), action))
                if isinstance(result, Refusal):
                    raise Refused(result)

        require(is_pi(tx, form.visit.user))
        edit_lab_file(form.backend.settings.lab_file, lambda content: change(tx, content), accept)
        affected = results[-1].affected if isinstance(results[-1], LabRecorded) else ()
        return form.done("affected", count=len(affected)) if affected else form.done("saved")

    await form.backend.service.write(step, form)


def _set(table: Content, key: str, value: object) -> None:
    if value:
        table[key] = value
    else:
        table.pop(key, None)


def _hours(form: Form) -> Content:
    return {day: form.text(day) for day in WEEKDAYS if form.text(day)}


def _described(form: Form) -> Content:
    language = form.text("language") or form.visit.language
    return {"name": form.text("name"), "timezone": form.read("timezone", lab_values.zone), "language": language}


async def welcome(form: Form) -> None:
    name = form.read("username", lab_values.username)
    await _edit(form, lambda tx, lab: lab.update(_described(form), pi=name), form.action(Introduce, username=name))


async def describe_lab(form: Form) -> None:
    def change(tx: Transaction, lab: Content) -> None:
        lab.update(_described(form))
        if "currency" in form.fields:
            _set(lab, "currency", form.text("currency"))

    await _edit(form, change)


async def set_hours(form: Form) -> None:
    await _edit(form, lambda tx, lab: _set(lab, "hours", _hours(form)))


async def add_closure(form: Form) -> None:
    closure = {"from": form.read("from", lab_values.day)}
    closure |= {"to": form.read("to", lab_values.day)} if form.text("to") else {}
    reason = {"reason": form.text("reason")} if form.text("reason") else {}
    await _edit(form, lambda tx, lab: lab.setdefault("closures", []).append({**closure, **reason}))


async def remove_closure(form: Form) -> None:
    def change(tx: Transaction, lab: Content) -> None:
        named = [f"{each.first}/{each.last}" for each in tx.lab.closures]
        if form.text("days") in named and len(named) == len(lab.get("closures", ())):
            del lab["closures"][named.index(form.text("days"))]
            _set(lab, "closures", lab["closures"])

    await _edit(form, change)


def _table_of(form: Form, lab: Content) -> Content:
    found = [each for each in lab.get("instruments", ()) if _id_in(each) == form.text("instrument").casefold()]
    require(found)
    table: Content = found[0]
    return table


def _id_in(table: Content) -> str:
    return lab_values.instrument_id(table["id"]).casefold()


def _fill_in(form: Form, table: Content) -> None:
    """A key for which the form has no field stays as it is."""
    table["name"] = form.text("name")
    given: Content = {key: form.text(key) for key in _TEXTS} | {key: bool(form.text(key)) for key in _TICKS}
    given["aliases"] = list(form.read("aliases", lab_values.aliases))
    for key in _NUMBERS:
        given[key] = int(text) if (text := form.text(key)).isdecimal() and len(text) < 10 else text
    for key in filter(form.fields.__contains__, given):
        _set(table, key, given[key])
    if any(day in form.fields for day in WEEKDAYS):
        _set(table, "hours", _hours(form))
    if form.text("rate"):
        table["rate"] = as_number(form.read("rate", lab_values.amount))
    elif "rate" in form.fields:
        table.pop("rate", None)


async def add_instrument(form: Form) -> None:
    def change(tx: Transaction, lab: Content) -> None:
        table = {"id": free_id(tx)}
        _fill_in(form, table)
        lab.setdefault("instruments", []).append(table)

    await _edit(form, change)


async def change_instrument(form: Form) -> None:
    def change(tx: Transaction, lab: Content) -> None:
        if form.text("hash") not in ("", *_hashes(tx.lab.instruments).values()):
            raise form.mistake("invalid.changed_since")
        _fill_in(form, _table_of(form, lab))

    await _edit(form, change)


async def remove_instrument(form: Form) -> None:
    def change(tx: Transaction, lab: Content) -> None:
        table = _table_of(form, lab)
        _set(lab, "instruments", [each for each in lab["instruments"] if each is not table])

    await _edit(form, change)


PAGES = {"/settings": settings}
FORMS = {
    **handlers(welcome, describe_lab, set_hours, add_closure, remove_closure),
    **handlers(add_instrument, change_instrument, remove_instrument),
}
