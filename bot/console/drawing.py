"""Turns facts into HTML. Every value is escaped, and only the bots' own wording is read as Markdown."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from jinja2.runtime import Context
from markdown_it import MarkdownIt
from markupsafe import Markup as Html
from markupsafe import escape
from starlette.requests import Request

from bot.chat.features.approvers.replies import title_of
from bot.chat.features.grants.replies import summary_of
from bot.chat.features.hub import phrases as hub
from bot.chat.sending.cards import face_of
from bot.chat.sending.links import page_of
from bot.chat.wording.bots import Bot, bot_names
from bot.chat.wording.catalogue import flat, reworded
from bot.chat.wording.inert import spelt_out
from bot.chat.wording.voice import Voice
from bot.console import diffs
from ledger.core.derived import derived
from ledger.core.lab import LANGUAGES, Instrument, Language
from ledger.core.values import Holder, Slot, UserId, UserText, stamp
from ledger.hub.evidence import names_in
from ledger.hub.gate import changes_asked
from ledger.hub.values import Party
from ledger.overview import LabView

_HERE = Path(__file__).parent
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable(["image", "link", "autolink", "heading"])


@cache
def words(language: Language) -> Mapping[str, str]:
    return dict(flat(tomllib.loads((_HERE / f"{language}.toml").read_text(encoding="utf-8"))))


@cache
def _templates(language: Language) -> Mapping[str, str]:
    own = {key.removeprefix("said."): text for key, text in words(language).items() if key.startswith("said.")}
    return {**reworded(language, "in_console"), **own}


def voice_for(lab: LabView, reader: UserId, language: Language) -> Voice:
    """The bots' wording, for a page on which there is nothing to type at them."""
    return Voice(lab, reader, Bot.PROPOSER, templates=_templates(language))


def language_of(request: Request, otherwise: Language | None = None) -> Language:
    wanted = (request.query_params.get("lang"), request.cookies.get("lq_lang"), otherwise)
    asked = (*wanted, request.headers.get("accept-language", "")[:2])
    return next((known for each in asked for known in LANGUAGES if each == known), "en")


def theme_of(request: Request) -> str:
    chosen = request.query_params.get("theme") or request.cookies.get("lq_theme")
    return chosen if chosen in ("light", "dark") else "auto"


@jinja2.pass_context
def _shown(context: Context, value: object) -> object:
    voice: Voice = context.get("voice")
    match value:
        case None:
            return ""
        case UserText():
            return spelt_out(value.raw)
        case Holder():
            return spelt_out(voice.view.name_of(value))
        case Party():
            return _shown(context, Holder(user=value.user, name=UserText(value.name)))
        case Instrument():
            return value.name
        case datetime() | date() | timedelta() | Slot():
            return voice.render(value)
    return value


@jinja2.pass_context
def _say(context: Context, key: str, /, **fields: object) -> str:
    return words(context["language"])[key].format_map({name: _shown(context, each) for name, each in fields.items()})


def _markdown(text: str | None) -> Html:
    return Html(_MARKDOWN.render(text or "").replace("<pre>", '<pre class="text">'))


def _in_line(text: str | None) -> Html:
    return Html(_MARKDOWN.renderInline(text or ""))


def _options(choices: Iterable[tuple[object, object]], chosen: object) -> Html:
    """A loop in a template would take longer for some hundred of them than all the rest of a page."""
    return Html(
        "".join(
            f'<option value="{escape(value)}"{" selected" if value == chosen else ""}>{escape(text)}</option>'
            for value, text in choices
        )
    )


@derived
def _instrument_options(instruments: Sequence[Instrument]) -> str:
    return str(_options(((each.id, each.name) for each in instruments), None))


def _instruments(among: Sequence[Instrument], chosen: str | None) -> Html:
    its = f'<option value="{escape(chosen)}"'
    return Html(_instrument_options(among).replace(its, its + " selected") if chosen else _instrument_options(among))


@derived
def _pools(instruments: Sequence[Instrument]) -> list[str]:
    return list(dict.fromkeys(each.pool for each in instruments if each.pool))


def address(path: str, /, **query: object) -> str:
    given = {name: stamp(each) if isinstance(each, datetime) else each for name, each in query.items() if each}
    return f"{path}?{urlencode(given, safe=':')}" if given else path


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates", encoding="utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    phrases = (face_of, page_of, summary_of, title_of, bot_names, names_in, changes_asked, address, timedelta)
    environment.globals |= {each.__name__: each for each in phrases} | {"t": _say, "hub": hub, "diffs": diffs}
    environment.filters |= {"md": _markdown, "in_line": _in_line, "stamp": stamp, "gist": hub.gist}
    environment.filters |= {"zip": zip, "tuple": tuple, "as_written": UserText}
    environment.filters |= {"options": _options, "instrument_options": _instruments, "pools": _pools}
    environment.filters["name_in"] = lambda holder, lab: lab.name_of(holder)
    return environment


def place_of(request: Request) -> dict[str, object]:
    """What a template knows of its request. Its addresses are relative, so that they work under a proxy's sub-path."""
    path = request.url.path.lstrip("/")
    root = "../" * path.count("/") or "./"
    return {"root": root, "path": path, "query": dict(request.query_params), "theme": theme_of(request)}


def draw(template: str, language: Language, /, **facts: Any) -> str:
    return _environment().get_template(template).render(language=language, **facts)
