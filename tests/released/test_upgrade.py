"""A lab is stopped on the real release 0.1.0, in the middle of things, and started on this version."""

import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.bot.mcp.clients import Agent
from tests.support.basics import PATIENCE, eventually
from tests.support.lab import Lab
from tests.support.ledgers import DATABASES, empty_database
from tests.support.processes import LQ, lq, lq_run

COMMIT = "78180f1"
_MONDAY = date.today() + timedelta(days=14 - date.today().weekday())
DAY = _MONDAY + timedelta(days=1)  # The starter lab's one closure is on a Monday.
SLOT = {"instrument": "INS-01", "start": f"{DAY}T16:00", "end": f"{DAY}T17:00"}
TOPIC = {"title": "Which compiler?", "proposal": "Pin it to 14.2", "undo": "Revert the commit"}


@pytest.fixture(scope="module")
def old_lq(tmp_path_factory):
    """The release's own source, on this interpreter and its libraries."""
    source = tmp_path_factory.mktemp("release")
    archive = ("git", "archive", "--output", source / "all.tar", COMMIT, "adapters", "bot", "config", "ledger")
    if not shutil.which("git") or subprocess.run(archive, cwd=Path(__file__).parents[2], check=False).returncode:
        pytest.skip(f"it needs git, and this repository's history back to {COMMIT}")
    subprocess.run(("tar", "-xf", "all.tar"), cwd=source, check=True)
    return (sys.executable, "-c", f"import sys; sys.path.insert(0, {str(source)!r}); {LQ[2]}")


class ClosedLab(Lab):
    """A lab whose ledger the test never opens, since that would migrate it."""

    async def begin(self, program, database_url):
        await self.prepare()
        self.ledger.close()
        shutil.rmtree(self.home)
        self.ledger, self.program, self.options = None, program, {"database_url": database_url}
        await self.lq("init")
        self.edit_lab_file(team=self.site.team["name"], pi=self.rao.name)

    async def lq(self, *arguments, **values):
        done = await lq(*arguments, program=self.program, **self.environment() | values)
        assert done.status == 0, done
        return done

    async def add_agent(self, name, *flags):
        return Agent(self, name, (await self.lq("agent", "add", name, *flags)).out.splitlines()[-1])

    @asynccontextmanager
    async def running(self):
        async with lq_run(self, program=self.program) as process:
            yield
            process.terminate()
            assert await process.wait() == 0

    def log(self):
        return (self.home / "run.log").read_text(encoding="utf-8").splitlines()

    def has_handled(self, post):
        return any("post_handled" in line and post.id in line for line in self.log())

    async def settled(self, *posts, patience=PATIENCE):
        async def done():
            handled = all(map(self.has_handled, posts))
            metrics = text_string_to_metric_families((await self.site.http.get(f"{self.url}/metrics")).text)
            [queues] = [each.samples for each in metrics if each.name == "lq_queue_length"]
            return handled and not any(each.value for each in queues)

        await eventually(done, "the bot to settle", patience)

    async def about_topic(self):
        await self.settled()
        return [post for post in await self.said_in(self.channel) if post.topic == "T1"]


async def leave_things_open(lab):
    left = SimpleNamespace()
    async with lab.running():
        _, card = await lab.request(text=f"book INS-01 {DAY} 09:00-10:00")
        await lab.rao.click(card, "approve")
        left.checkpoints = (await lab.lq("audit", "checkpoint")).out
        left.reply, left.card = await lab.request(text=f"book INS-01 {DAY} 14:00-15:00")
        left.terms = await lab.tell_desk(f"grant everyone INS-04 up to 2 hours, until {DAY + timedelta(days=7)}")
        left.feed = await lab.feed_of(lab.sam)
        left.calendar = (await lab.site.http.get(left.feed)).text
        left.question = await lab.ask(lab.sam, f"book INS-02 {DAY}")
        left.offer = await lab.tell(lab.ana, lab.labops, f"book INS-01 {DAY} 09:00-10:00")
        assert (left.terms.outcome, left.question.outcome, left.offer.code) == ("card", "question", "conflict")

        left.proposer = await lab.add_agent("helper", "--profile", "proposer", "--for", lab.sam.name)
        left.hub = await lab.add_agent("codex", "--profile", "hub")
        left.proposed = await left.proposer.do("propose_booking", **SLOT, idempotency_key="first")
        left.opened = await left.hub.do("open_topic", **TOPIC, idempotency_key="first")
        await left.hub.do("send_message", kind="request", topic="T1", text="Does it build?")
        left.thread = await lab.about_topic()
        left.cut_short = await cut_a_request_short(lab) if lab.site.sandbox else None
    await lab.add_agent("late", "--profile", "hub")  # The PI's notice of it waits for the next start.
    assert await notices_of(lab, "late") == []
    left.checkpoints += (await lab.lq("audit", "checkpoint")).out
    left.bookings = (await lab.lq("bookings", "--json")).records
    return left


async def cut_a_request_short(lab):
    """Its reply is posted, but the bot never hears so; and its card is not posted at all."""
    lab.faults.fail("POST", "/posts$", status=503, times=None, when=lambda body, token: token == lab.desk.token)
    held = lab.faults.hold("POST", "/posts$", when=lambda body, token: token == lab.labops.token)
    post = await lab.ana.post(lab.channel, f"@{lab.labops.name} book INS-02 {DAY} 18:00-19:00")
    await eventually(held.reached.is_set, "the reply")
    return post


async def notices_of(lab, agent):
    return [post for post in await lab.said_in(lab.desk_channel) if post.agent == agent]


async def unsent_posts_are_sent_once(lab, left):
    await lab.settled()
    assert len(await notices_of(lab, "late")) == 1
    if left.cut_short:
        reply = await lab.only_reply_to(left.cut_short)
        [card] = [each for each in await lab.cards() if each.request == reply.request]
        await lab.rao.click(card, "approve")
        assert (await lab.reread(card)).outcome == "booked"


async def old_buttons_decide(lab, left):
    for card in (left.card, left.terms):
        await lab.rao.click(card, "approve")
        rewritten = await lab.reread(card)
        assert (rewritten.outcome, rewritten.buttons) == ("booked", [])
        assert [each.id for each in await lab.cards() if each.card == card.card] == [card.id]
    assert [each.outcome for each in await lab.notices(left.reply)] == ["booked"]
    assert (await lab.ask(lab.ana, f"book INS-04 {DAY} 11:00-12:00")).outcome == "booked"


async def conversations_go_on(lab, left):
    answered = await lab.only_reply_to(await lab.sam.post(lab.channel, "10:00-11:00", left.question.root))
    assert (answered.outcome, answered.instrument, answered.start[:10]) == ("pending", "INS-02", str(DAY))
    accepted = await lab.tell(lab.ana, lab.labops, "yes")
    assert (accepted.outcome, accepted.instrument, accepted.start[:10]) == ("pending", "INS-01", str(DAY))


async def the_feed_keeps_its_events_and_gains_one(lab, left):
    then, now = (
        {line for line in text.splitlines() if line.startswith("UID:")}
        for text in (left.calendar, (await lab.site.http.get(left.feed)).text)
    )
    assert set() < then < now


async def agents_go_on_and_repeat_nothing(lab, left):
    cards = len(await lab.cards())
    assert await left.proposer.do("propose_booking", **SLOT, idempotency_key="first") == left.proposed
    assert await left.hub.do("open_topic", **TOPIC, idempotency_key="first") == left.opened
    assert (len(await lab.cards()), len((await left.hub.call("list_topics"))["topics"])) == (cards, 1)
    assert (await left.proposer.do("cancel_my_proposal", request=left.proposed["request"]))["outcome"] == "cancelled"


async def the_topic_keeps_its_thread(lab, left):
    assert [each.id for each in await lab.about_topic()] == [each.id for each in left.thread]
    await left.hub.do("propose", topic="T1", text="Pin it to 15.1", undo="Revert the commit")
    first, *rest = await lab.about_topic()
    assert (first.id, "15.1" in first.text) == (left.thread[0].id, True)
    assert {each.root for each in rest} == {first.id}
    assert len(rest) >= len(left.thread)


@pytest.mark.parametrize("database", DATABASES)
async def test_a_lab_stopped_on_the_release_carries_on_and_can_go_back(old_lq, site, database, tmp_path):
    lab = ClosedLab(site, tmp_path / "home")
    with empty_database(database, tmp_path) as url:
        await lab.begin(old_lq, url)
        left = await leave_things_open(lab)
        if site.sandbox:
            lab.faults.clear()
            lab.faults.expire_pending_ids()  # Or the server itself would drop a post that is sent twice.

        lab.program, lines_before = LQ, len(lab.log())
        async with lab.running():
            await unsent_posts_are_sent_once(lab, left)
            await conversations_go_on(lab, left)
            await old_buttons_decide(lab, left)
            await the_feed_keeps_its_events_and_gains_one(lab, left)
            await agents_go_on_and_repeat_nothing(lab, left)
            await the_topic_keeps_its_thread(lab, left)
        assert [line for line in lab.log()[lines_before:] if '"level": "error"' in line] == []

        (tmp_path / "checkpoints").write_text(left.checkpoints)
        await lab.lq("audit", "verify", "--checkpoints", tmp_path / "checkpoints", "--mattermost")

    [backup] = lab.home.glob("backups/before-upgrade-*.lq")
    with empty_database(database, tmp_path) as url:
        lab.program, lab.options = old_lq, {"database_url": url}
        await lab.lq("restore", backup)
        await lab.lq("audit", "verify", "--checkpoints", tmp_path / "checkpoints")
        assert (await lab.lq("bookings", "--json")).records == left.bookings != []
