"""The hub's exact forms, from `forms.toml`. What follows their first words is recorded as typed."""

import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bot.chat.grammar.intent import Checked
from bot.chat.grammar.lexer import lex
from bot.chat.grammar.message import Message
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.tokens import has_any
from ledger.core.callers import LAB_PROJECT, Role
from ledger.core.tools import Action
from ledger.core.values import UserText
from ledger.features import TOOLS
from ledger.hub.evidence import REFERENCES
from ledger.hub.tools.results import VerifyResult
from ledger.hub.tools.talking import AnswerAgent, Comment

_Fields = dict[str, Any]

_TABLE = tomllib.loads(Path(__file__).with_name("forms.toml").read_text(encoding="utf-8"))
_OTHER, _TOOLS = _TABLE["other"], {each.name: each for each in TOOLS}
_COMMANDS = tuple(
    re.compile(each + _OTHER["exit"] + r"\W*(.*)", re.IGNORECASE | re.DOTALL) for each in _OTHER["commands"]
)
_EXIT = re.compile(_OTHER["exit"], re.IGNORECASE)
# A space in a form: any gap, or none at all where the script has none or the text ends.
_GAP = r"(?:[\s:：,，]++|(?<![a-z0-9])|(?![\x00-\x7f]))"
_IDS = {"topic", "objection", "result", "entry", "message"}
_MINUTES = {"hours": 60, "days": 24 * 60, "minutes": 1}
_LONGEST_EVIDENCE = 500


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    while (filled := re.sub(r"(?<!\?P)<([a-z]+)>", lambda part: _TABLE["parts"][part[1]], pattern)) != pattern:
        pattern = filled
    return re.compile(rf"(?:{pattern.replace(' ', _GAP)})[.。?？]?", re.IGNORECASE | re.DOTALL)


def _evidence(text: str | None) -> list[_Fields]:
    """The references in a person's sentence. With none, the ledger says what evidence is."""
    text = text or ""
    if len(text) > _LONGEST_EVIDENCE:  # Not searched: the limit on `checked` refuses it.
        return [{"checked": text, "kind": "link", "reference": ""}]
    first = [*_commands(text)] or [*_references(text)][:1]
    commits = re.findall(_OTHER["called_a_commit"] + f"({REFERENCES['commit'].pattern})", text, re.IGNORECASE)
    more = [{"kind": "commit", "reference": each} for each in commits if all(each != one["reference"] for one in first)]
    return [{"checked": text, **each} for each in (*first, *more)]


def _commands(text: str) -> Iterator[_Fields]:
    """The first that is named, and any other that is said to have failed."""
    ran = next(filter(None, (each.search(text) for each in _COMMANDS)), None)
    is_meant = re.search(_OTHER["meant_to_fail"], text, re.IGNORECASE) is not None
    failed = [each for each in _EXIT.finditer(text) if int(each[1]) and not (ran and each.start(1) == ran.start(2))]
    for command, status, output in [*([ran.groups()] if ran else []), *((text, each[1], "") for each in failed[:1])]:
        how = {"exit_status": status, "output": output, "meant_to_fail": (is_meant and int(status) != 0) or None}
        yield {"kind": "command", "reference": command, **how}


def _references(text: str) -> Iterator[_Fields]:
    for kind, pattern in REFERENCES.items():
        for found in pattern.findall(text):
            # Neither "defaced" nor a date is a commit, unless it is called one.
            if not (found.isalpha() or found.isdigit()) or re.search(
                _OTHER["called_a_commit"] + found, text, re.IGNORECASE
            ):
                yield {"kind": "commit" if kind == "file_hash" and len(found) == 40 else kind, "reference": found}


def _action(tool: str, said: _Fields) -> Action:
    kind: type[Action] = _TOOLS[tool].action
    said |= {field: said[field].upper() for field in said.keys() & _IDS}
    said |= {field: said[field].lower() for field in said.keys() & {"project", "agent"}}
    for unit in said.keys() & _MINUTES:
        said["minutes"] = int(said.pop(unit)) * _MINUTES[unit]
    if "evidence" in kind.model_fields and "why" not in kind.model_fields:
        said["evidence"] = _evidence(said.pop("text", None))
    if "status" in kind.model_fields:
        said["status"] = "unreviewed" if said.pop("unreviewed", None) else "reviewed"
    if isinstance(said.get("criteria"), str):
        said["criteria"] = list(filter(None, (each.strip(" -*") for each in re.split(r"[;；\n]", said["criteria"]))))
    if names := list(filter(None, re.split(_OTHER["between_names"], said.pop("names", "").lower()))):
        said["people"] = [each[1:] for each in names if each.startswith("@")]
        said["agents"] = [each for each in names if not each.startswith("@")]
    return kind.model_validate(said)


def _read(text: str, message: Message, role: Role, *, is_plain: bool = False) -> Action | Checked | Say | None:
    for pattern, fixed in _TABLE["forms"].items():
        if role not in _TOOLS[fixed["tool"]].callers or not (found := _compiled(pattern).fullmatch(text)):
            continue
        groups = {name: value for name, value in found.groupdict().items() if value is not None}
        if is_plain and groups.keys() & {"title", "query", "text"} and not groups.keys() & _IDS:
            continue
        if "known" in groups and groups["known"].lower() not in message.scene.agents:
            continue
        if _may_be_an_answer(found, fixed["tool"], message.scene):
            return (
                None
                if is_plain or "text" in groups
                else Say("hub.pause_or_answer", {"id": message.scene.questions[-1].id})
            )
        if fixed.get("verdict") == "approve" and re.search(_OTHER["conditions"], text, re.IGNORECASE):
            return Say("hub.no_conditions", outcome="refused", code="conditional_approval")
        if _books_here(message.scene) and _is_about_instruments(found, message):
            return None
        said = groups | ({"agent": groups["known"]} if "known" in groups else {}) | fixed
        said.pop("known", None)
        try:
            action = _action(said.pop("tool"), said)
        except ValidationError as error:
            limits = error.errors()[0].get("ctx", {})
            if "max_length" in limits:
                return Say("hub.too_long", {"limit": limits["max_length"]}, "refused", "text_too_long")
            return Say("hub.out_of_range", outcome="refused", code="bad_number")
        # "Verify N7, I could not reproduce it" may mean the opposite.
        is_doubted = isinstance(action, VerifyResult) and re.search(_OTHER["doubts"], text, re.IGNORECASE)
        is_unsure = is_doubted and not re.search(_OTHER["meant_to_fail"], text, re.IGNORECASE)
        if fixed["tool"] == "close_objection":
            is_unsure = bool(re.search(_OTHER["second_thoughts"], text, re.IGNORECASE))
        asked, answered = ({each.id for each in them} for them in (message.scene.questions, message.scene.answered))
        may_be_a_slip = isinstance(action, AnswerAgent) and asked and action.message not in asked | answered
        return Checked(action) if is_unsure or may_be_a_slip or {"known", "text"} <= groups.keys() else action
    begun = (
        tool
        for tool, pattern in _TABLE["begun"].items()
        if role in _TOOLS[tool].callers and _compiled(pattern).fullmatch(text)
    )
    return next((Say(f"hub.usage.{tool}") for tool in begun), None)


def is_an_order(text: str, agents: Collection[str]) -> bool:
    """Whether it is an exact form that names one of the hub's things, or that pauses one of those agents."""
    for pattern, fixed in _TABLE["forms"].items():
        if found := _compiled(pattern).fullmatch(text):
            named = {name: value.lower() for name, value in found.groupdict().items() if value}
            if named.keys() & _IDS or (fixed["tool"] == "pause" and any(each in agents for each in named.values())):
                return True
    return False


def _may_be_an_answer(found: re.Match[str], tool: str, scene: Scene) -> bool:
    """To "Continue or pause?", a bare "pause" is one; and so are words for an agent that has asked something."""
    if tool == "pause":
        return bool(scene.questions and re.fullmatch(_OTHER["bare_pause"], found.string, re.IGNORECASE))
    addressed = found["known"].lower() if "known" in found.groupdict() and found.start("known") <= 1 else None
    return any(each.agent == addressed for each in scene.questions)


def _is_about_instruments(found: re.Match[str], message: Message) -> bool:
    """An instrument's name may begin as a form does, as "Memory tester" would."""
    name, scene = found.groupdict().get("agent"), message.scene
    if has_any(lex(name or found.string, scene)[:1], "instrument"):
        return True
    if name is not None:
        a_person = "@" in found.string[: found.start("agent")] or name.lower() in (scene.lab.pi, *scene.people)
        return a_person or re.fullmatch(_OTHER["not_an_agent"], name.lower()) is not None
    # "Memory B cells, facs Monday 2-4" is a booking. After a colon, anything is the form's own text.
    if found.lastgroup not in ("title", "query") or re.match(r"\w+\s*[:：]", found.string):
        return False
    is_a_slot = {"instrument", "time"} <= {*message.entities} and not has_any(message.words, "order", "want")
    return bool(re.match(_OTHER["merely_begins_so"], found.string, re.IGNORECASE)) or (
        scene.role is Role.PROPOSER and is_a_slot
    )


def _books_here(scene: Scene) -> bool:
    return scene.project in (None, LAB_PROJECT) and bool(scene.lab.instruments)


def _is_the_other_bots(text: str, message: Message) -> bool:
    return isinstance(
        _read(text, message, Role.PROPOSER if message.scene.role is Role.DESK else Role.DESK), Action | Checked
    )


def _asks_for_help(message: Message) -> bool:
    return message.fit_of("help").is_triggered


def _remark(text: str, thread: tuple[str, str], *, at_desk: bool) -> Action:
    project, id = thread
    return (
        AnswerAgent(project=project, message=id, text=UserText(text))
        if at_desk
        else Comment(thread=id, text=UserText(text))
    )


def form(message: Message) -> Action | Checked | Say | None:
    scene, at_desk = message.scene, message.scene.role is Role.DESK
    first = next((each.start for each in message.words if not each.has("bot", "break")), 0)
    text = message.whole[first:].strip()
    # In a thread of the hub, "memory is not the problem" is a remark, unless it is said to the bot.
    is_plain = scene.thread is not None and (scene.overheard or at_desk)
    if meaning := _read(text, message, scene.role, is_plain=is_plain):
        return meaning
    if scene.thread and (is_plain or not (_is_the_other_bots(text, message) or _asks_for_help(message))):
        return _remark(message.whole.strip() if is_plain else text, scene.thread, at_desk=at_desk)
    if _is_the_other_bots(text, message):
        return Say("hub.for_channel" if at_desk else "hub.for_desk", outcome="refused", code="wrong_agent")
    if at_desk or _books_here(scene):
        return None
    # A project's people need not be the lab's, so its instruments are not even offered to them as choices.
    if has_any(message.words, "book"):
        return Say("refusal.lab_only", outcome="refused", code="wrong_channel") if scene.lab.instruments else None
    if not text or has_any(message.words, "greeting") or _asks_for_help(message):
        return Say("help", outcome="info")
    return Say("ask.welcome", outcome="info") if has_any(message.words, "thanks") else Say("hub.unread")
