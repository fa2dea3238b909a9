"""The names that programs rely on: read from the code where it declares them, and otherwise from a running bot."""

import ast
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import typer

import bot
from bot.chat.wording.messages import Outcome
from bot.cli import app
from bot.mcp.profiles import listing
from config.settings import Settings
from ledger.core.refusals import Refusal
from ledger.hub.state.topics import EVENTS
from ledger.mail.inbox import RATE_LIMITED
from tests.support.processes import log_of, lq_run

_STEADY = ("started", "connected", "post_received", "post_handled", "post_sent", "click_handled", "post_rewritten")


def commands(command=None, name="lq"):
    """Each command's arguments, and the longest spelling of each of its flags."""
    command = command or typer.main.get_command(app)
    if subcommands := getattr(command, "commands", None):
        found = (commands(each, f"{name} {word}") for word, each in subcommands.items())
        return {full: flags for each in found for full, flags in each.items()}
    return {name: [max(each.opts, key=len) for each in command.params]}


async def public_names(lab):
    return {*_declared(), *_in_the_source(), *await _seen_running(lab)}


def _declared():
    for command, flags in commands().items():
        yield from (f"command {command} {flag}".strip() for flag in ("", *flags))
    yield from (f"setting LQ_{name.upper()}" for name in Settings.model_fields)
    yield from (f"outcome {each}" for each in Outcome)
    yield from (f"code {each}" for each in (*_codes(Refusal), RATE_LIMITED))
    for kind in EVENTS:
        yield from (f"event {kind.kind} {field}" for field in kind.model_fields)
    for profile in ("proposer", "hub"):
        for tool in listing(profile):
            yield from (f"mcp {profile} {tool.name} {each}".strip() for each in ("", *tool.schema["properties"]))
            yield from (f"needs {profile} {tool.name} {each}" for each in tool.schema.get("required", ()))


def _in_the_source():
    """Names that no one table holds, and that a short run would not all bring about."""
    root = Path(bot.__file__).parents[1]
    files = [
        path for folder in ("bot", "adapters/mattermost", "adapters/mcp") for path in (root / folder).rglob("*.py")
    ]
    for node in (node for path in files for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))):
        if not isinstance(node, ast.Call):
            continue
        called, words = ast.unparse(node.func), [each.value for each in node.args if isinstance(each, ast.Constant)]
        named = {each.arg: each.value for each in node.keywords if each.arg}
        if re.fullmatch(r"(log|bound)\.(info|warning|error|exception)", called) and words:
            yield from (f"log {words[0]} {field}".strip() for field in ("", *named.keys() - {"exc_info"}))
        if called == "refused" or (called == "Say" and "refused" in words[:-1]):
            yield from (f"code {code}" for code in words[-1:])
        if called == "Say" and isinstance(code := named.get("code"), ast.Constant):
            yield f"code {code.value}"
        if isinstance(props := named.get("more_props"), ast.Dict):
            yield from (f"prop {key.value}" for key in props.keys if isinstance(key, ast.Constant))


def _codes(kind):
    for each in kind.__subclasses__():
        yield from ([each.code] if each.__module__.startswith("ledger.") and hasattr(each, "code") else [])
        yield from _codes(each)


async def _seen_running(lab):
    """A series is asked for and approved, a refusal given, and a feed fetched."""
    monday = (today := datetime.now(UTC).date()) + timedelta(days=14 - today.weekday())
    (lab.home / "lab.toml").write_text(re.sub(r"(?s)\[\[closures.*?\n\n", "", (lab.home / "lab.toml").read_text()))
    async with lq_run(lab):
        _, card = await lab.request(text=f"book INS-02 every Monday 09:00-10:00 from {monday} for 2 weeks")
        await lab.rao.click(card, "approve")
        await lab.ask(lab.ana, "cancel R1")
        feed = re.search(r"http://[^\s)>`]+", (await lab.tell(lab.sam, lab.labops, "feed")).text)[0]
        paths = ("/healthz", "/readyz", "/metrics", "/click", "/mcp", feed.removeprefix(lab.url))
        answers = {path: await lab.site.http.get(lab.url + path) for path in paths}
        posts = await lab.said_in(lab.channel) + await lab.cards()
    return [
        *(f"route /{path.split('/')[1]}" for path, answer in answers.items() if answer.status_code != 404),
        *(
            f"metric {name}"
            for name in re.findall(r"^# TYPE (lq_\w+)(?<!_created) ", answers["/metrics"].text, re.MULTILINE)
        ),
        *(f"prop {name}" for post in posts for name in post.props),
        *(f"log {line['event']} {name}" for line in log_of(lab) if line["event"] in _STEADY for name in line),
    ]
