"""The hub's word forms. What follows the first words is recorded as it was typed, so no grammar reads it."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import ValidationError

from bot.chat.grammar.details import details_in
from bot.chat.grammar.intent import Intent
from bot.chat.grammar.lexer import lex
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.tokens import has_any
from ledger.core.callers import LAB_PROJECT, Role
from ledger.core.tools import Action
from ledger.hub.texts import REFERENCES
from ledger.hub.tools import availability, briefing, deciding, memory, messages, supervision, topics

_Fields = dict[str, Any]
_Make = Callable[[_Fields], Action]

_NAME = r"[a-z][a-z0-9_-]{0,31}(?![a-z0-9_-])"
_IN = rf"(?:(?P<project>{_NAME})/)?"
_OF = rf"(?: (?:in )?(?P<project>{_NAME}))?"
_TOPIC, _OBJECTION, _RESULT, _ENTRY = (
    rf"(?P<{field}>{letter}[0-9]{{1,12}})(?![a-z0-9])"
    for field, letter in (("topic", "t"), ("objection", "o"), ("result", "[no]"), ("entry", "m"))
)
_VERSION = r"(?: v(?P<version>[0-9]{1,9}))?"
_LENGTH = r"(?P<count>[0-9]{1,6})\s*(?P<unit>h|hours?|小时|d|days?|天|min|minutes?|分钟)"
_WHY, _TEXT = r"(?: (?P<why>.+))?", r"(?P<text>.+)"
_MEMORY = r"(?:memory|记忆)(?: (?P<unreviewed>unreviewed|未审))?(?: (?P<query>.+))?"
_VERIFY = r"(?:verify|核实)"
# A space in a form: any gap, or none at all where the script has none or the text ends.
_GAP = r"(?:[\s:：,，]++|(?<![a-z0-9])|(?![\x00-\x7f]))"
_MINUTES = {"h": 60, "小": 60, "d": 24 * 60, "天": 24 * 60, "m": 1, "分": 1}
_EXIT = r"(?:\bexit(?:ed|s)?(?: with)?(?: (?:status|code))?|退出码)\W{0,3}?(-?\d{1,9})(?!\d)\W*(.*)"
_COMMANDS = tuple(
    re.compile(line + _EXIT, re.IGNORECASE | re.DOTALL)
    for line in (r"`([^`]+)`.*?", r"(?:\bran\b|运行了?)\s*(\S.*?)[\s,，;；:：(（]*(?:and |it )*")
)
_LONGEST_EVIDENCE = 500
_CALLED_A_COMMIT = r"(?:commit|提交)\W{0,3}"
# In the lab's channel, "ask for the confocal" and "ask Dr. Rao" are about instruments.
_NOT_AN_AGENT = re.compile(
    r"for|to|about|if|whether|the|an?|my|me|him|her|them|dr|prof|pi|again|it"
    r"|can|could|may|is|are|do|does|will|what|when|who|how|i|we"
)
_MERELY_BEGINS_SO = re.compile(r"topic of\b", re.IGNORECASE)
_UNREAD = Say("hub.unread")


def _evidence(text: str | None) -> list[_Fields]:
    """The first reference in a person's sentence. With none, the ledger says what evidence is."""
    text = text or ""
    if len(text) > _LONGEST_EVIDENCE:  # Not searched: the limit on `checked` refuses it.
        return [{"checked": text, "kind": "link", "reference": ""}]
    if ran := next(filter(None, (each.search(text) for each in _COMMANDS)), None):
        return [{"checked": text, "kind": "command", "reference": ran[1], "exit_status": ran[2], "output": ran[3]}]
    for kind, pattern in REFERENCES.items():
        for found in pattern.findall(text):
            # Neither "defaced" nor a date is a commit, unless it is called one.
            if not (found.isalpha() or found.isdigit()) or re.search(_CALLED_A_COMMIT + found, text, re.IGNORECASE):
                is_commit = kind == "file_hash" and len(found) == 40
                return [{"checked": text, "kind": "commit" if is_commit else kind, "reference": found}]
    return []


def _plain(kind: type[Action], **fixed: object) -> _Make:
    return lambda said: kind.model_validate(said | fixed)


def _with_evidence(kind: type[Action], **fixed: object) -> _Make:
    return lambda said: kind.model_validate({"evidence": _evidence(said.pop("text", None))} | said | fixed)


def _with_length(kind: type[Action], **fixed: object) -> _Make:
    def make(said: _Fields) -> Action:
        length = {"minutes": int(said.pop("count")) * _MINUTES[said.pop("unit")[0].lower()]} if "unit" in said else {}
        return kind.model_validate(said | length | fixed)

    return make


def _search(kind: type[Action]) -> _Make:
    def make(said: _Fields) -> Action:
        status = "unreviewed" if said.pop("unreviewed", None) else "reviewed"
        return kind.model_validate(said | {"status": status, "limit": 10})

    return make


def _criteria(said: _Fields) -> Action:
    listed = [each.strip(" -*") for each in re.split(r"[;；\n]", said.pop("text")) if each.strip(" -*")]
    return topics.SetCriteria.model_validate(said | {"criteria": [] if listed in (["none"], ["无"]) else listed})


def _reviewers(said: _Fields) -> Action:
    names = [each for each in re.split(r"[\s,，、和]+", said.pop("text").lower()) if each not in ("", "and")]
    people = [each[1:] for each in names if each.startswith("@")]
    agents = [each for each in names if not each.startswith("@")]
    return supervision.NameReviewers.model_validate(said | {"agents": agents, "people": people})


_REVIEW = rf"(?:review|评审) {_TOPIC} r(?P<revision>[0-9]{{1,9}})"
_FORMS: dict[Role, dict[str, _Make]] = {
    Role.PROPOSER: {
        rf"(?:topic|议题) {_TOPIC}": _plain(briefing.GetTopic),
        r"(?:topic|议题) (?P<title>.+)": _plain(topics.OpenTopic),
        rf"(?:ask|问) @?(?P<recipient>{_NAME})(?: {_TOPIC})? {_TEXT}": _plain(messages.AskAgent),
        rf"{_REVIEW} (?:ok|approved?|通过)(?: {_TEXT})?": _with_evidence(topics.ReviewRevision, verdict="approve"),
        rf"{_REVIEW} (?:changes|修改)(?: {_TEXT})?": _with_evidence(topics.ReviewRevision, verdict="changes"),
        rf"(?:object|object to|反对|异议) {_TOPIC} (?P<why>.+)": _plain(topics.RaiseObjection),
        rf"(?:result|结果) {_TOPIC} {_TEXT}": _plain(messages.ReportResult),
        rf"(?:withdraw|撤回) {_OBJECTION}": _plain(topics.WithdrawObjection),
        rf"(?:irreversible|不可撤销) {_TOPIC}{_WHY}": _plain(topics.MarkIrreversible),
        rf"(?:criteria|验收标准) {_TOPIC} {_TEXT}": _criteria,
        rf"{_VERIFY} {_RESULT}(?: {_TEXT})?": _with_evidence(messages.VerifyResult),
        rf"(?:accept|采纳) {_ENTRY}{_VERSION}": _plain(memory.AcceptMemory),
        _MEMORY: _search(memory.SearchMemory),
    },
    Role.DESK: {
        rf"(?:attention|待办){_OF}": _plain(supervision.ShowAttention),
        rf"(?:agents|智能体){_OF}": _plain(supervision.ShowAgents),
        rf"(?:decisions|决定记录){_OF}": _plain(supervision.ShowDecisions),
        rf"(?:messages|私信){_OF}": _plain(supervision.ShowMessages),
        rf"(?:evidence|show|topic|证据) {_IN}{_TOPIC}": _plain(supervision.ShowEvidence),
        rf"(?:decide|approve|决定) {_IN}{_TOPIC}{_WHY}": _plain(deciding.DecideTopic),
        rf"(?:drop|放弃) {_IN}{_TOPIC}{_WHY}": _plain(deciding.DecideTopic, adopt=False),
        rf"(?:close|关闭) {_IN}{_OBJECTION}{_WHY}": _plain(supervision.CloseObjection),
        rf"(?:reviewers?|评审人) {_IN}{_TOPIC} {_TEXT}": _reviewers,
        rf"(?:extend|延长) {_IN}{_TOPIC}(?: (?:by )?{_LENGTH})?": _with_length(supervision.SetPeriod, extend=True),
        rf"(?:period|评审期) {_IN}{_TOPIC} {_LENGTH}": _with_length(supervision.SetPeriod),
        rf"(?:agent|智能体) {_IN}(?P<agent>{_NAME}) (?:away|离开)(?: (?:for )?{_LENGTH})?": _with_length(
            availability.MarkAgent, available=False
        ),
        rf"(?:agent|智能体) {_IN}(?P<agent>{_NAME}) (?:back|回来)": _plain(availability.MarkAgent, available=True),
        rf"{_VERIFY} {_IN}{_RESULT}(?: {_TEXT})?": _with_evidence(messages.VerifyAtDesk),
        rf"(?:accept|采纳) {_IN}{_ENTRY}{_VERSION}": _plain(memory.AcceptAtDesk),
        rf"(?:retire|作废) {_IN}{_ENTRY}": _plain(memory.RetireAtDesk),
        _MEMORY: _search(memory.SearchAtDesk),
    },
}
# The first words of a form whose rest is missing or wrong, and the tool whose line of help shows it.
_BEGUN = {
    Role.PROPOSER: {
        r"topic|议题": "open_topic",
        r"(?:review|评审) t\d.*": "review_revision",
        r"(?:object|反对|异议) t\d.*": "raise_objection",
        r"(?:criteria|验收标准) t\d.*": "set_criteria",
    },
    Role.DESK: {
        rf"(?:reviewers?|评审人) {_IN}t\d.*": "name_reviewers",
        rf"(?:extend|period|延长|评审期) {_IN}t\d.*": "set_period",
    },
}


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern.replace(' ', _GAP)})[.。?？]?", re.IGNORECASE | re.DOTALL)


@cache
def _any_form() -> re.Pattern[str]:
    """One test in place of some forty, which nearly every message fails."""
    patterns = "|".join(pattern for table in (_FORMS, _BEGUN) for forms in table.values() for pattern in forms)
    return _compiled(re.sub(r"\?P<\w+>", "?:", patterns))


def _read(text: str, scene: Scene, role: Role) -> Action | Say | None:
    for pattern, make in _FORMS[role].items():
        if not (found := _compiled(pattern).fullmatch(text)):
            continue
        said = {field: value for field, value in found.groupdict().items() if value is not None}
        said |= {field: said[field].upper() for field in said.keys() & {"topic", "objection", "result", "entry"}}
        said |= {field: said[field].lower() for field in said.keys() & {"project", "recipient"}}
        if _books_here(scene) and _is_about_instruments(found, scene):
            return None
        try:
            return make(said)
        except ValidationError as error:
            limits = error.errors()[0].get("ctx", {})
            if "max_length" in limits:
                return Say("hub.too_long", {"limit": limits["max_length"]}, "refused", "text_too_long")
            return Say("hub.out_of_range", outcome="refused", code="bad_number")
    begun = next((tool for pattern, tool in _BEGUN[role].items() if _compiled(pattern).fullmatch(text)), None)
    return Say(f"hub.usage.{begun}") if begun else None


def _is_about_instruments(found: re.Match[str], scene: Scene) -> bool:
    """An instrument's name may begin as a form does, as "Memory tester" would."""
    name = found.groupdict().get("recipient")
    if any(token.has("instrument") for token in lex(name or found.string, scene)[:1]):
        return True
    if name is None:
        # "Memory B cells, facs Monday 2-4" is a booking. After a colon, anything is the form's own text.
        bare = found.lastgroup in ("title", "query") and not re.match(r"\w+\s*[:：]", found.string)
        return bare and (bool(_MERELY_BEGINS_SO.match(found.string)) or _ends_in_a_slot(found.string, scene))
    a_person = "@" in found.string[: found.start("recipient")] or name.lower() == scene.lab.pi
    return a_person or _NOT_AN_AGENT.fullmatch(name.lower()) is not None


def _ends_in_a_slot(text: str, scene: Scene) -> bool:
    """With no verb of its own before it: "topic book the confocal at 2" is about a booking, and makes none."""
    details = details_in(text, scene)
    said_so = details.has("book", "cancel", "move", "want")
    return scene.role is Role.PROPOSER and bool(details.instruments and details.when.start) and not said_so


def _books_here(scene: Scene) -> bool:
    return scene.project in (None, LAB_PROJECT) and bool(scene.lab.instruments)


def _form(text: str, scene: Scene) -> Action | Say | None:
    at_desk = scene.role is Role.DESK
    if _any_form().fullmatch(text):
        if meaning := _read(text, scene, scene.role):
            return meaning
        if isinstance(_read(text, scene, Role.PROPOSER if at_desk else Role.DESK), Action):
            return Say("hub.for_channel" if at_desk else "hub.for_desk", outcome="refused", code="wrong_agent")
    if at_desk or _books_here(scene):
        return None
    # A project's people need not be the lab's, so its instruments are not even offered to them as choices.
    tokens = lex(text, None)
    if has_any(tokens, "book"):
        return Say("refusal.lab_only", outcome="refused", code="wrong_channel") if scene.lab.instruments else None
    if not tokens or has_any(tokens, "help", "how_to", "greeting"):
        return Say("help", outcome="info")
    return Say("ask.welcome", outcome="info") if has_any(tokens, "thanks") else _UNREAD


INTENTS = (Intent(name="hub", role=None, cues=(), act=lambda wish, scene: _UNREAD, form=_form),)
