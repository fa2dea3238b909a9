"""One call of an outside agent, inside its transaction."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from adapters.mcp.calls import Answer, Revoked
from bot.mcp.answers import answer, refused
from bot.mcp.profiles import Call
from ledger.core.callers import LAB_PROJECT, Caller
from ledger.core.events import digest
from ledger.core.feature import News
from ledger.core.restores import not_yet_resumed
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.mail import idempotency
from ledger.overview import LabView
from ledger.people.agents import credentials
from ledger.people.roster.names import Person, note_person


class Answered(Result):
    answer: Answer


def admit(token_hash: str, tx: Transaction) -> Answered | None:
    """Raises `Revoked`. The token is checked again here, so that nothing is recorded after its revocation."""
    if credentials.bearer(tx, token_hash) is None:
        raise Revoked
    return Answered(refused("unavailable")) if tx.pi is None or not_yet_resumed(tx.db) else None


@dataclass(slots=True)
class Write:
    """It happens once for its key. A retry gets the first answer."""

    token_hash: str
    caller: Caller
    call: Call
    key: str
    member: Person | None
    answer: Answer | None = None

    @property
    def _agent(self) -> str:
        return f"{self.caller.project or LAB_PROJECT}/{self.caller.agent}"

    @property
    def _hash(self) -> str:
        return digest(f"{self.call.tool.name} {self.call.action.model_dump_json(exclude_defaults=True)}")

    def begin(self, tx: Transaction) -> Result | None:
        if stopped := admit(self.token_hash, tx):
            return stopped
        if first := idempotency.recall(tx, self._agent, self.key):
            same = first.call_hash == self._hash
            return Answered(Answer(**json.loads(first.answer)) if same else refused("idempotency_conflict"))
        if self.member:
            note_person(tx, self.member)
        return None

    def finish(self, tx: Transaction, result: Result, news: Iterable[News]) -> Iterable[News]:
        self.answer = answer(LabView.of(tx), self.caller, result)
        kept = idempotency.Call(self._hash, json.dumps(asdict(self.answer)))
        idempotency.remember(tx, self._agent, self.key, kept)
        return news
