"""Signs a visitor in to the demo's console as any of its synthetic people, which no real lab allows."""

from bot.console.guards import Guards
from ledger.audit.signing import SigningKey
from ledger.core.callers import OPERATOR, Level
from ledger.core.store import Ledger
from ledger.core.values import Holder
from ledger.people.sessions.state import begin_session, session_with


class OpenConsole:
    def __init__(self, ledger: Ledger, key: SigningKey, port: int) -> None:
        self.port, self.cookie = port, Guards(None, key).session_cookie
        self._ledger, self._secrets = ledger, dict[Holder, str]()

    def session_of(self, person: Holder, browser: str) -> str:
        with self._ledger.write() as tx:
            if not session_with(tx, self._secrets.get(person, "")):
                tx.act_as(OPERATOR, Level.OWN, "demo")
                self._secrets[person] = begin_session(tx, person, "demo", browser, "127.0.0.1")
        return self._secrets[person]
