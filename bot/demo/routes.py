"""What the demo serves beside the sandbox's API: the page, its people, their sessions, events and the agents' cue."""

import asyncio
import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from bot.console.door import MEDIA_TYPES
from bot.console.guards import browser_of
from bot.demo.agents import Cue
from bot.demo.console import OpenConsole
from bot.mattermost.setup.demo_site import Cast, Person
from bot.operating.event_lines import summary
from ledger.audit import chain
from ledger.core.lab import Lab
from ledger.core.store import Ledger
from ledger.core.values import holder_of

HOSTS = ("127.0.0.1", "localhost")
_HERE = Path(__file__).parent
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def demo_routes(
    lab: Lab, ledger: Ledger, ready: "asyncio.Future[Cast]", cue: Cue, console: OpenConsole
) -> list[BaseRoute]:
    """`/demo/lab` waits for `ready`, so the page never posts before the bot listens. `/demo/agents` gives the cue."""
    frames = " ".join(f"http://{host}:{console.port}" for host in HOSTS)
    page_headers = _HEADERS | {"Content-Security-Policy": f"{_HEADERS['Content-Security-Policy']}; frame-src {frames}"}
    files = {path.name: path for path in (_HERE / "page").iterdir() if path.suffix in MEDIA_TYPES}
    script = _toml("stories.toml") | {"words": _toml("words.toml")}

    def page_file(request: Request) -> Response:
        if (path := files.get(request.path_params.get("name", "index.html"))) is None:
            return PlainTextResponse("Not Found", 404)
        return Response(path.read_bytes(), headers=page_headers, media_type=MEDIA_TYPES[path.suffix])

    async def describe(request: Request) -> Response:
        cast = await asyncio.shield(ready)
        about = {
            "timezone": lab.zone.key,
            "language": lab.language,
            "console_port": console.port,
            "channel": {"id": cast.channel, "name": lab.channel},
            "people": [asdict(person) for person in cast.people],
            "bots": [{"id": bot.id, "username": bot.username} for bot in (cast.proposer, cast.desk)],
        }
        return JSONResponse(about | script, headers=_HEADERS)

    def events(request: Request) -> Response:
        after = request.query_params.get("after", "0")
        if not (after.isdecimal() and len(after) < 10):
            return PlainTextResponse("`after` must be an event's number, such as 0.", 400)
        with ledger.read() as tx:
            return JSONResponse([_line(event) for event in chain.tail(tx, after=int(after))], headers=_HEADERS)

    async def sender(request: Request) -> Person:
        """Any web site can make a browser post here, but none knows a person's token."""
        for person in (await asyncio.shield(ready)).people:
            if request.headers.get("Authorization") == f"Bearer {person.token}":
                return person
        raise HTTPException(401, "Send the token of one of the demo's people.")

    async def sign_in(request: Request) -> Response:
        person, response = await sender(request), JSONResponse({}, headers=_HEADERS)
        secret = await asyncio.to_thread(console.session_of, holder_of(person.id, person.username), browser_of(request))
        response.set_cookie(console.cookie, secret, httponly=True)  # Cookies ignore ports, so the console gets it.
        return response

    async def start_agents(request: Request) -> Response:
        await sender(request)
        if (language := request.query_params.get("language", "")) not in script["words"]:
            return PlainTextResponse(f"`language` must be {' or '.join(script['words'])}.", 400)
        if not cue.language.done():
            cue.language.set_result(language)
        return JSONResponse({"language": cue.language.result()}, headers=_HEADERS)

    async def agents(request: Request) -> Response:
        return JSONResponse({"started": cue.language.done(), "mishaps": cue.mishaps[-3:]}, headers=_HEADERS)

    routes = [
        Route("/", page_file),
        Route("/page/{name}", page_file),
        Route("/demo/lab", describe),
        Route("/demo/events", events),
        Route("/demo/console", sign_in, methods=["POST"]),
        Route("/demo/agents", agents),
        Route("/demo/agents", start_agents, methods=["POST"]),
    ]
    # Otherwise a web site that points its own name at 127.0.0.1 could read the people's tokens.
    own_hosts = Middleware(TrustedHostMiddleware, allowed_hosts=HOSTS)
    return [Mount("", routes=routes, middleware=[own_hosts])]


def _toml(name: str) -> dict[str, Any]:
    return tomllib.loads((_HERE / name).read_text(encoding="utf-8"))


def _line(event: Mapping[str, Any]) -> dict[str, Any]:
    return {name: event[name] for name in ("seq", "at", "type", "hash")} | {"summary": summary(event)}
