"""One form as it was sent: it is carried out once, and what came of it is put into words."""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar, get_origin

from pydantic import ValidationError

from bot.chat.sending.replies import reply
from bot.chat.wording.inert import escaped
from bot.chat.wording.messages import Outcome
from bot.console.drawing import voice_for, words
from bot.console.guards import Fields
from bot.console.visit import Backend, Visit, require
from config.errors import ConfigError
from ledger.core.callers import LAB_PROJECT
from ledger.core.events import canonical, digest
from ledger.core.feature import News
from ledger.core.lab import Lab
from ledger.core.refusals import NotPermitted
from ledger.core.tools import Action, Recorded, Result
from ledger.core.transaction import Transaction
from ledger.gate import tool_of
from ledger.mail import idempotency
from ledger.people.approvers.authority import is_pi
from ledger.people.projects import all_projects
from ledger.people.roster.names import note_person
from ledger.people.sessions.state import live_sessions
from ledger.people.sessions.tools import Secret

A = TypeVar("A", bound=Action)
T = TypeVar("T")
_CITED = ("checked", "kind", "reference", "exit_status", "output", "meant_to_fail")


class Said(Result):
    """What came of a form."""

    text: str = ""  # Markdown.
    outcome: str = Outcome.INFO
    code: str | None = None
    card: str | None = None  # It waits for the sender's answer.
    offers: tuple[Mapping[str, Any], ...] = ()  # Each is a form, filled in.
    # Shown once, and kept nowhere: a link or a token, and the text that goes with it.
    secret: str | None = field(default=None, repr=False)
    instructions: str | None = None

    @property
    def is_refused(self) -> bool:
        return self.outcome == Outcome.REFUSED or self.code is not None


@dataclass
class Form:
    """It is the source of its own transaction, which marks it as done."""

    backend: Backend
    visit: Visit
    fields: Fields
    lab: Lab
    said: Said = field(default_factory=Said)

    @property
    def name(self) -> str:
        return self.fields.get("do", "")

    @property
    def mark(self) -> str:
        """The same page's form, with the same in it."""
        return digest(canonical(self.fields.multi_items()))

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def read(self, name: str, reader: Callable[[str], T]) -> T:
        try:
            return reader(self.text(name))
        except ValueError as error:
            raise ConfigError(f"{self.label(name)} {error}") from None

    def label(self, name: str) -> str:
        return words(self.visit.language).get(f"field.{name}", name)

    def mistake(self, key: str, /, **fields: object) -> ConfigError:
        return ConfigError(words(self.visit.language)[key].format_map(fields))

    def action(self, kind: type[A], **known: object) -> A:
        """Each of its arguments from the field of that name. Raises `ConfigError`."""
        given: dict[str, object] = {}
        for name, argument in kind.model_fields.items():
            filled = [each for each in self.fields.getlist(name) if each.strip()]
            if filled:
                given[name] = filled if get_origin(argument.annotation) is tuple else filled[-1]
        if "evidence" in kind.model_fields:
            given["evidence"] = self._evidence()
        if "findings" in kind.model_fields:
            priority = "minor" if given.get("verdict") == "approve" else "major"
            given["findings"] = [{"priority": priority, "text": self.text("findings")}] * bool(self.text("findings"))
        try:
            return kind.model_validate(given | known, context={"zone": self.lab.zone})
        except ValidationError as error:
            first = error.errors()[0]
            name = next((each for each in reversed(first["loc"]) if isinstance(each, str)), "")
            key = f"invalid.{first['type']}"
            key = key if key in words(self.visit.language) else "invalid.other"
            raise self.mistake(key, field=self.label(name), **first.get("ctx", {})) from None

    def _evidence(self) -> list[dict[str, str]]:
        cited = {name: self.text(name) for name in _CITED if self.text(name)}
        if not cited.keys() & {"checked", "reference"}:
            return []
        texts = {"checked": "", "reference": ""}
        if cited.get("kind") == "command":
            return [texts | {"output": ""} | cited]
        return [texts | {name: cited[name] for name in _CITED[:3] if name in cited}]

    def several(self, name: str) -> list[str]:
        """The fields of that name, of which one at least must be filled in. Raises `ConfigError`."""
        if found := [each for each in self.fields.getlist(name) if each.strip()]:
            return found
        raise self.mistake("invalid.missing", field=self.label(name))

    async def require_the_pi(self) -> None:
        """For before anything outside the ledger is touched. Raises `Refused`."""
        require(await self.backend.service.read(lambda tx: is_pi(tx, self.visit.user)))

    async def execute(self, action: Action, *more: Action, at_desk: bool = False) -> Result:
        """Any more are calls of the same tool that name the same people. They come on one card."""
        caller, backend = self.visit.caller(action, self.text("project"), at_desk=at_desk), self.backend
        if names := action.usernames():
            wanted = self.text("project") if tool_of(action).per_project else LAB_PROJECT
            among = [each for each in await backend.service.read(all_projects) if each.name == wanted]
            named = {name: found for name in names if (found := await backend.directory.named(name, among))}
            caller = replace(caller, named=named)
        return await backend.service.execute(caller, (action, *more), self)

    def begin(self, tx: Transaction) -> Result | None:
        if all(each.number != self.visit.session.number for each in live_sessions(tx)):
            return self.word(tx, NotPermitted())
        if first := idempotency.recall(tx, self._sender, self.mark):
            self.said = Said(**json.loads(first.answer))
            return self.said
        # Without a chat, this is where the language of their notices comes from.
        note_person(tx, replace(self.visit.person, language=None if tx.setup.has_chat else self.visit.language))
        return None

    def finish(self, tx: Transaction, result: Result, news: Iterable[News]) -> Iterable[News]:
        if not self.word(tx, result).is_refused:
            idempotency.remember(tx, self._sender, self.mark, idempotency.Call("", json.dumps(asdict(self.said))))
        return news

    def word(self, tx: Transaction, result: Result) -> Said:
        visit = self.visit
        if isinstance(result, Said):
            self.said = result
        elif isinstance(result, Recorded | Secret):
            self.said = self.done()
        else:
            message = reply(voice_for(visit.view(tx), visit.user, visit.language), result)
            offers = tuple(
                {"do": tool_of(each).name, **each.model_dump(mode="json", exclude_none=True)}
                for each in filter(None, (message.offer, message.refused))
            )
            code = message.code or getattr(result, "code", None)
            self.said = Said(message.text, message.outcome, code, message.card, offers)
        return self.said

    def done(self, key: str | None = None, **fields: object) -> Said:
        return Said(escaped(words(self.visit.language)[f"done.{key or self.name}"].format_map(fields)))

    @property
    def _sender(self) -> str:
        return f"console:{self.visit.user}"


Handler = Callable[[Form], Awaitable[object]]


def handlers(*functions: Handler) -> dict[str, Handler]:
    """Forms that need a function of their own, each under that function's name."""
    return {each.__name__: each for each in functions}


def tools(*kinds: type[Action]) -> dict[str, Handler]:
    """Forms that only call a tool, each under the tool's name."""

    def handler(kind: type[Action]) -> Handler:
        return lambda form: form.execute(form.action(kind))

    return {tool_of(kind.model_construct()).name: handler(kind) for kind in kinds}
