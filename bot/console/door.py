"""The console's routes. Each page takes its own forms, and answers one with itself."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import structlog
from sse_starlette import EventSourceResponse
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from bot.chat.wording.inert import escaped
from bot.chat.wording.messages import Outcome
from bot.console import guards, timetable
from bot.console.drawing import address, draw, language_of, place_of, theme_of, voice_for
from bot.console.forms import Form, Said
from bot.console.frame import frame_for
from bot.console.guards import Guards
from bot.console.live import Live
from bot.console.pages import FORMS, PAGES, REPORTS
from bot.console.signing_in import SigningIn
from bot.console.visit import Backend, Download, Gather, Page, Visit
from bot.service import clients
from bot.service.workers import Effort
from config.errors import ConfigError
from ledger.audit.signing import SigningKey
from ledger.core.refusals import Refused
from ledger.core.transaction import Transaction
from ledger.core.values import storable
from ledger.people.roster.names import find_person

_PATIENCE_SECONDS = 25
_PATIENT = ("verify_audit",)  # Forms that may take minutes.
# Not left to `mimetypes`: on Windows it may call a script plain text, which a browser refuses to run.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

Endpoint = Callable[[Request], Awaitable[Response]]
log = structlog.get_logger()


class Console:
    def __init__(self, backend: Backend, key: SigningKey, framed_by: Sequence[str] = ()) -> None:
        self._backend, self._guards = backend, Guards(backend.settings.public_url, key, framed_by)
        self._signing_in = SigningIn(backend, self._guards)
        self._live = Live(backend)
        self._files = {each.name: each.read_bytes() for each in Path(__file__).with_name("static").iterdir()}
        self._files["grid.css"] = timetable.stylesheet().encode()
        pages: dict[str, Endpoint] = {
            "/sign-in": self._signing_in.page,
            **{path: partial(self._page, each) for path, each in PAGES.items()},
        }
        self.routes: list[BaseRoute] = [
            Route("/static/{name}", self._file),
            Route("/events", self._guarded(self._events)),
            *(Route(path, self._guarded(each), methods=["GET", "POST"]) for path, each in pages.items()),
        ]

    async def _file(self, request: Request) -> Response:
        if (content := self._files.get(name := request.path_params["name"])) is None:
            return PlainTextResponse("Not Found", 404)
        headers = self._guards.headers | {"Cache-Control": "max-age=300"}
        return Response(content, headers=headers, media_type=MEDIA_TYPES[Path(name).suffix])

    def _guarded(self, endpoint: Endpoint) -> Endpoint:
        async def guarded(request: Request) -> Response:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS) as request.state.patience:
                    if self._guards.origin(request) is None:
                        response = _trouble(request, "insecure", 403)
                    elif request.method == "POST" and not self._guards.is_from_here(request):
                        response = _trouble(request, "foreign", 403)
                    else:
                        await self._backend.service.is_open.wait()
                        response = await endpoint(request)
            except TimeoutError:
                response = _trouble(request, "busy", 503)
            except ClientDisconnect:  # The browser left, and reads no answer.
                response = Response(status_code=400)
            except Exception:
                log.exception("page_failed", path=request.url.path)
                response = _trouble(request, "failed", 500)
            response.headers.update(self._guards.headers)
            for name, chosen in (("lang", language_of(request)), ("theme", theme_of(request))):
                if name in request.query_params:
                    response.set_cookie(f"lq_{name}", chosen, guards.A_YEAR, samesite="lax")
            return response

        return guarded

    async def _events(self, request: Request) -> Response:
        if await self._signing_in.visitor(request) is None:
            return PlainTextResponse("Sign in first.", 401)
        secret = request.cookies[self._guards.session_cookie]
        return EventSourceResponse(self._live.changes_for(secret, partial(self._signing_in.visitor, request)))

    async def _page(self, gather: Gather, request: Request) -> Response:
        if (visitor := await self._signing_in.visitor(request)) is None:
            if request.method == "POST":
                return _trouble(request, "signed_out", 401)
            wanted = request.url.path.lstrip("/") + (f"?{request.url.query}" if request.url.query else "")
            return _to_sign_in(request, wanted)
        session, person, projects = visitor
        secret, service = request.cookies[self._guards.session_cookie], self._backend.service
        asked = {name: storable(each)[:500] for name, each in {**request.query_params, **request.path_params}.items()}
        lab, known = await service.read(lambda tx: (tx.lab, find_person(tx, person.user)))
        visit = Visit(session, person, projects, language_of(request, known.language if known else None), asked)
        said = None
        if request.method == "POST":
            if (fields := await guards.fields_of(request)) is None:
                return _trouble(request, "too_large", 413)
            if not guards.is_form_key(secret, fields.get("key", "")) or fields.get("do") not in FORMS:
                return _trouble(request, "foreign", 403)
            if fields["do"] in _PATIENT:
                request.state.patience.reschedule(None)
            said = await self._carry_out(Form(self._backend, visit, fields, lab))
            if (visitor := await self._signing_in.visitor(request)) is None:  # They have signed themselves out.
                return _to_sign_in(request)
            visit = replace(
                visit, person=visitor[1], projects=visitor[2], sent=dict(fields), was_refused=said.is_refused
            )

        around = {"said": said, "key": guards.form_key(secret), "base_url": self._guards.base_url(request)}
        work = partial(_drawn, gather, visit, around | place_of(request))
        if gather not in REPORTS:
            return await clients.unless_gone(request, service.render(work))
        request.state.patience.reschedule(None)
        try:
            async with asyncio.timeout(clients.REPORT_SECONDS):
                return await clients.unless_gone(request, service.render(work, Effort.REPORT))
        except TimeoutError:
            return _trouble(request, "slow", 503)

    async def _carry_out(self, form: Form) -> Said:
        began = time.perf_counter()
        try:
            await FORMS[form.name](form)
        except Refused as refused:
            await self._backend.service.read(partial(form.word, result=refused.refusal))
        except ConfigError as error:
            form.said = Said(escaped(str(error)), Outcome.REFUSED, "invalid_arguments")
        facts = {"tool": form.name, "user_id": form.visit.user, "outcome": form.said.outcome, "code": form.said.code}
        log.info("form_handled", **facts, duration_ms=round((time.perf_counter() - began) * 1000, 1))
        return form.said


def _drawn(gather: Gather, visit: Visit, around: dict[str, Any], tx: Transaction) -> Response:
    try:
        page, status = gather(tx, visit), 200
    except Refused:
        page, status = Page("missing.html", {}), 404
    if isinstance(page, Download):
        headers = {"Content-Disposition": f'attachment; filename="{page.name}"'}
        return Response(page.content, headers=headers, media_type="application/octet-stream")
    voice = voice_for(visit.view(tx), visit.user, visit.language)
    around = around | {"frame": frame_for(tx, visit), "voice": voice, "visit": visit, "url": page.url}
    return HTMLResponse(
        draw(page.template, visit.language, **around, **page.facts), 409 if visit.was_refused else status
    )


def _to_sign_in(request: Request, wanted: str = "") -> Response:
    return RedirectResponse("../" * (request.url.path.count("/") - 1) + address("sign-in", next=wanted), 303)


def _trouble(request: Request, what: str, status: int) -> Response:
    return HTMLResponse(draw("trouble.html", language_of(request), what=what, **place_of(request)), status)
