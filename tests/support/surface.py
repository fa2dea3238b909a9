"""The names that programs rely on: from the tables that declare them, and otherwise as a running lab gives them out."""

import io
import json
import logging
import re
from contextlib import contextmanager, redirect_stderr
from unittest.mock import patch

import pytest
import structlog
import typer
from starlette.responses import Response
from tenacity import wait_fixed

from adapters.sandbox import posting
from bot.chat.wording.messages import Outcome
from bot.cli import app
from bot.demo.agents import Cue, run_agents
from bot.demo.scripted import Manner
from bot.mcp.profiles import listing
from bot.service.service import Service
from config.logs import set_up_logging
from config.settings import Settings
from ledger.core.errors import StorageFault
from ledger.core.refusals import Refusal
from ledger.core.storage.database import Database
from ledger.features import EVENTS
from tests.bot.chat.model.mock import UNREAD, calls, open_model
from tests.bot.mcp.clients import EVIDENCE, Agent, Outside
from tests.support.basics import eventually
from tests.support.processes import log_of, lq_run
from tests.support.restores import back_up, lose_and_restore

_SHORT_WAITS = {
    "adapters.mattermost.retrying._BACK_OFF": wait_fixed(0.05),
    "bot.mattermost.sender.STUCK_AFTER_RETRIES": 1,
    "bot.service.backups._FIRST_LOOK_SECONDS": 0,
    "bot.service.timers._GLANCE_EVERY_SECONDS": 0.1,
    "bot.service.timers._LOOK_EVERY_SECONDS": 0.1,
    "bot.service.timers._REST_AFTER_FAILURE_SECONDS": 0.1,
}


def commands(command=None, name="lq"):
    """Each command's arguments, and the longest spelling of each of its flags."""
    command = command or typer.main.get_command(app)
    if subcommands := getattr(command, "commands", None):
        found = (commands(each, f"{name} {word}") for word, each in subcommands.items())
        return {full: flags for each in found for full, flags in each.items()}
    return {name: [max(each.opts, key=len) for each in command.params]}


async def public_names(lab):
    """The lab must be on the sandbox, and never have run."""
    return {*_declared(), *await _observed(lab)}


def _declared():
    for command, flags in commands().items():
        yield from (f"command {command} {flag}".strip() for flag in ("", *flags))
    yield from (f"setting LQ_{name.upper()}" for name in Settings.model_fields)
    yield from (f"outcome {each}" for each in Outcome)
    yield from (f"code {each}" for each in _codes(Refusal))
    for kind in EVENTS:
        yield from (f"event {kind.kind} {field}" for field in kind.model_fields)
    for profile in ("proposer", "hub"):
        for tool in listing(profile):
            yield from (f"mcp {profile} {tool.name} {each}".strip() for each in ("", *tool.schema["properties"]))
            yield from (f"needs {profile} {tool.name} {each}" for each in tool.schema.get("required", ()))


def _codes(kind):
    for each in kind.__subclasses__():
        if each.__module__.startswith(("ledger.", "bot.")) and hasattr(each, "code"):
            yield each.code
        yield from _codes(each)


async def _observed(lab):
    """A log field counts only where it has a value."""
    with _log() as log, pytest.MonkeyPatch.context() as waits:
        for name, value in _SHORT_WAITS.items():
            waits.setattr(name, value)
        tour = _Tour(lab, log)
        await tour.run()
    places = [lab.channel]
    places += [await who.direct(bot) for who in (lab.rao, lab.sam, lab.ana) for bot in (lab.labops, lab.desk)]
    props = [post.props for place in places for post in await lab.said_in(place)]
    lines = [line for line in tour.lines() + log_of(lab) if "logger" not in line]  # Libraries' lines name theirs.
    return {
        *tour.names,
        *(f"prop {name}" for each in props for name in each),
        *(f"code {each['code']}" for each in props + tour.results if "code" in each),
        *(f"log {line['event']}" for line in lines),
        *(f"log {line['event']} {name}" for line in lines for name, value in line.items() if value is not None),
    }


@contextmanager
def _log():
    """Standard error, with the log set up as `lq run` sets it up."""
    root, ours, before = logging.getLogger(), logging.getLogger("labquorum"), structlog.get_config()
    with patch.object(root, "handlers", []), patch.object(ours, "handlers", []), redirect_stderr(io.StringIO()) as log:
        set_up_logging("json", "info")
        try:
            yield log
        finally:
            logging.captureWarnings(False)
            structlog.configure(**before)


def _bug(times, *, in_timer=False):
    """The service's next writes raise: those for a door, or else those for a timer."""
    write, left = Service.write, [RuntimeError("a bug") for _ in range(times)]

    async def failing(service, step, source=None):
        if left and (source is None) == in_timer:
            raise left.pop()
        return await write(service, step, source)

    return patch.object(Service, "write", failing)


def _into(channel):
    return lambda body, token: channel.encode() in body and b'"labquorum"' in body


class _Tour:
    """Takes a lab through an ordinary day, and then through each thing that can go wrong."""

    def __init__(self, lab, log):
        self.lab, self.log, self.outside = lab, log, Outside(lab)
        self.names, self.results = set(), []

    def lines(self):
        return [json.loads(line) for line in self.log.getvalue().split("\n")[:-1] if line.startswith("{")]

    async def logged(self, event):
        try:
            await eventually(lambda: f'"event": "{event}"' in self.log.getvalue(), f"`{event}` in the log")
        except AssertionError as error:
            error.add_note(self.log.getvalue()[-3000:])
            raise

    async def run(self):
        async with open_model() as model:
            self.lab.options |= model.settings | {"messages_per_minute": 1000}
            await self.lab.start()
            await self.model(model)
        for part in (self.day, self.mistakes, self.web, self.agents, self.bugs, self.deliveries, self.outages):
            await part()
        await self.restore()
        await self.process()

    async def model(self, model):
        model.will(calls("list_instruments"), calls("show_result"), Response(status_code=400))
        for who in (self.lab.sam, self.lab.ana):
            await self.lab.tell(who, self.lab.labops, UNREAD)

    async def day(self):
        lab = self.lab
        _, card = await lab.request(text="book INS-02 every Monday 09:00-10:00 from 2026-11-09 for 2 weeks")
        for who in (lab.admin, lab.rao):  # One is refused, and the other books.
            await who.click(card, "approve")
        await lab.ask(lab.ana, "book INS-02 2026-11-09 09:00-10:00")
        await lab.ask(lab.ana, "tell me if it frees up")
        await lab.ask(lab.ana, "fault INS-03: the lid sticks")
        await lab.by_card("grant everyone INS-04 up to 2 hours, until 2026-12-01")
        await lab.by_card("outage INS-03 2026-11-10 09:00-12:00: service")

    async def mistakes(self):
        lab = self.lab
        await lab.ask(lab.sam, "book " * 1000)
        await lab.ask(lab.sam, "approve R1")
        await lab.tell_desk("period T1 9999 days")
        self.results.append((await lab.tell(await lab.site.new_person("outsider"), lab.labops, "mine")).props)
        chatter = await lab.ana.post(lab.channel, "lunch?")
        await lab.settled(chatter)
        await lab.ana.edit(chatter, f"@{lab.labops.name} mine")
        await self.logged("edit_received")

    async def web(self):
        lab, http = self.lab, self.lab.site.http
        for url in (*(f"{lab.url}/{each}" for each in ("healthz", "readyz", "metrics")), await lab.feed_of(lab.sam)):
            if (await http.get(url)).is_success:
                self.names.add(f"route /{url.split('/')[3]}")
        metrics = (await http.get(f"{lab.url}/metrics")).text
        self.names |= {f"metric {name}" for name in re.findall(r"(?m)^# TYPE (lq_\w+)(?<!_created) ", metrics)}
        await http.post(f"{lab.url}/click", content=b"no callback")
        unsigned = {"user_id": lab.rao.id, "post_id": lab.rao.id, "channel_id": lab.channel}
        if (await http.post(f"{lab.url}/click", json=unsigned | {"context": {"card": "A1", "secret": "x"}})).is_success:
            self.names.add("route /click")

    async def agents(self):
        lab, proposer, hub = self.lab, self.outside.proposer(), self.outside.hub()
        if (await proposer.post()).is_success:
            self.names.add("route /mcp")
        await Agent(lab, "stranger", "no-token").post()
        for day in (11, 12):
            slot = {"instrument": "INS-01", "start": f"2026-11-{day}T09:00", "end": f"2026-11-{day}T10:00"}
            self.results.append(await proposer.write("propose_booking", **slot, idempotency_key="same"))
        self.results.append(await proposer.write("propose_booking"))
        with patch("bot.mcp.gateway.PATIENCE_SECONDS", 0):
            self.results.append(await proposer.call("lab_state"))
        with _bug(1):
            self.results.append(await proposer.write("propose_booking", **slot))
        self.topic = await hub.proposes()
        await hub.do("send_message", kind="result", evidence=EVIDENCE, topic=self.topic["id"], text="It builds")
        self.hub = hub
        # The demo's agents, with no endpoint where they look for one.
        (cue := Cue()).language.set_result("en")
        await run_agents(f"{lab.url}/nowhere", lab.ledger, lab.read(lambda tx: tx.lab), cue, Manner())

    async def bugs(self):
        lab = self.lab
        _, card = await lab.request(text="book INS-01 2026-11-06 11:00-12:00")
        with _bug(2):
            await lab.settled(await lab.sam.post(lab.channel, f"@{lab.labops.name} mine"))
        with _bug(1):
            await lab.rao.click(card, "approve")
        with patch("bot.mattermost.proof._CLICK_SECONDS", 0):
            await lab.admin.click(card, "approve")  # The PI's might still get through.
        with patch.object(Database, "begin", side_effect=StorageFault("The disk is away.")):
            await self.logged("storage_fault")
        await self.logged("storage_recovered")
        with _bug(1, in_timer=True):
            lab.clock.advance(hours=2)
            await self.logged("timer_failed")
        await eventually(lambda: lab.events("lapsed"), "the request to lapse")

    async def deliveries(self):
        lab, fail = self.lab, self.lab.faults.fail
        await lab.settled()
        fail("POST", "/files$", status=413)
        await lab.ask(lab.sam, "today")
        fail("POST", "/posts$", times=2, when=_into(lab.desk_channel))
        _, card = await lab.request(text="book INS-01 2026-11-13 09:00-10:00")
        fail("PUT", "/patch$", status=404, times=None)
        await lab.rao.click(card, "decline")
        await self.hub.do("raise_objection", topic=self.topic["id"], why="It is slow")
        await self.logged("post_not_rewritten")
        fail("POST", "/posts$", status=403, times=None, when=_into(""))
        await lab.settled(await lab.sam.post(lab.channel, f"@{lab.labops.name} book INS-01 2026-11-13 11:00-12:00"))
        lab.faults.clear()
        fail("GET", f"/users/{lab.ana.id}$")
        await lab.tell(lab.ana, lab.labops, "mine")

    async def outages(self):
        lab, fail, wire = self.lab, self.lab.faults.fail, posting.Post.wire
        lab.faults.cut_sockets()
        await self.logged("disconnected")
        await lab.stop()
        odd = await lab.ana.post(lab.channel, "odd")
        fail("GET", "/users/me$", status=503)
        await lab.site.set_active(lab.rao, False)
        with patch.object(posting.Post, "wire", lambda it: wire(it) | ({"edit_at": "?"} if it.id == odd.id else {})):
            await lab.start()
        await lab.site.set_active(lab.rao, True)
        fail("GET", f"/channels/{lab.channel}/posts$", status=500)
        fail("GET", f"/channels/{lab.channel}/posts$", status=403)
        lab.faults.cut_sockets(forget=True)
        await self.logged("channel_caught_up")
        await lab.site.leave(lab.channel, lab.labops)
        await self.logged("channel_lost")
        await lab.site.join(lab.channel, lab.labops)
        await lab.settled()

    async def restore(self):
        lab = self.lab
        await lose_and_restore(lab, back_up(lab.ledger, lab.home / "backup.lq"))
        lab.options = {"messages_per_minute": 1}
        await lab.start()
        for _ in ("is answered", "is one too many"):
            self.results.append((await lab.tell(lab.admin, lab.labops, "mine")).props)
        await lab.stop()

    async def process(self):
        """Only `lq run` itself logs that it has stopped."""
        async with lq_run(self.lab, wait=False) as process:
            await eventually(lambda: log_of(self.lab), "`lq run` to log")
            process.terminate()
            await process.wait()
