"""The one page that needs no session. It says nothing of the lab, and fetching it spends nothing."""

import re
from dataclasses import dataclass
from datetime import timedelta

import structlog
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from bot.console.drawing import draw, language_of, place_of
from bot.console.guards import Guards, address_of, browser_of
from bot.console.visit import Backend
from ledger.core.callers import Caller, Role
from ledger.core.transaction import Transaction
from ledger.people.projects import all_projects
from ledger.people.roster.names import Person
from ledger.people.sessions import passes
from ledger.people.sessions.state import Session, note_use, session_with
from ledger.people.sessions.tools import Secret, UsePass, usable

_NOTE_USE_EVERY = timedelta(hours=1)
_A_PAGE = re.compile(r"[\w/?=&%:.+-]{0,500}", re.ASCII)

log = structlog.get_logger()


@dataclass(frozen=True)
class SigningIn:
    backend: Backend
    guards: Guards

    async def visitor(self, request: Request) -> tuple[Session, Person, tuple[str, ...]] | None:
        """Whose session the request has, if they still belong here, and in which projects."""
        service, secret = self.backend.service, request.cookies.get(self.guards.session_cookie, "")
        if not secret:
            return None
        await self.backend.directory.current()
        session, projects, now = await service.read(lambda tx: (session_with(tx, secret), all_projects(tx), tx.now))
        found = session and await self.backend.directory.belongs(session.user, projects)
        if not (session and found):
            return None
        if session.seen_at and now - session.seen_at > _NOTE_USE_EVERY:
            await service.keep(service.on_time(lambda tx: note_use(tx, session)))
        return session, found[0], tuple(each.name for each in found[1])

    async def page(self, request: Request) -> Response:
        service, link = self.backend.service, request.query_params.get("link")
        secret = link or request.cookies.get(self.guards.code_cookie, "")
        has_chat, known, ready = await service.read(
            lambda tx: (tx.setup.has_chat, passes.with_secret(tx, secret), usable(tx, secret))
        )
        if link and ready and ready.how == "code":  # A code's secret is of use only in its own browser's cookie.
            ready = None
        if ready and request.method == "POST":
            action = UsePass(secret=secret, browser=browser_of(request), address=address_of(request))
            if isinstance(made := await service.execute(Caller(Role.CONSOLE), action), Secret):
                log.info("signed_in", how=ready.how, browser=action.browser, address=action.address)
                response = _onward(request)
                self.guards.set_cookie(request, response, self.guards.session_cookie, made.secret)
                return response
            ready = None
        if (not link or (request.method == "POST" and not ready)) and await self.visitor(request):
            return _onward(request)
        new = None
        if has_chat and not (link or known):

            def give(tx: Transaction) -> tuple[str, passes.Pass | None]:
                secret = passes.give_code(tx, browser_of(request), address_of(request))
                return secret, passes.with_secret(tx, secret)

            new, known = await service.keep(service.on_time(give))
        facts = {"link": link, "ready": ready, "code": known.code if known and not link else None}
        html = draw("sign_in.html", language_of(request), **facts, **place_of(request))
        page = HTMLResponse(html, 403 if link and not ready else 200)
        if new:
            self.guards.set_cookie(request, page, self.guards.code_cookie, new)
        return page


def _onward(request: Request) -> Response:
    wanted = request.query_params.get("next", "")
    return RedirectResponse("./" + (wanted.lstrip("/") if _A_PAGE.fullmatch(wanted) else ""), 303)
