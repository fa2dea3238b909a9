import asyncio
import shutil
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from bot.cli.examination import examine
from bot.mattermost.doctor.buttons import why_undelivered
from bot.mattermost.guards.old_copy import OldCopyGuard
from bot.mattermost.proof import CLICK_PATH
from bot.operating.commands import record_lab
from bot.operating.doctor.report import Report
from bot.service.clock import wall_clock
from bot.service.listening import bind, serve
from config.settings import Settings
from ledger.audit.signing import SigningKey
from ledger.core.errors import LedgerError
from ledger.core.store import Ledger
from ledger.mail import inbox, outbox
from tests.support.basics import FRIDAY_MORNING, eventually
from tests.support.processes import lq
from tests.support.restores import back_up, lose_and_restore


class Findings(dict):
    """The lines that were printed, by check."""

    @property
    def failed(self):
        return [check for check, lines in self.items() if "FAIL" in lines]


@pytest.fixture
def doctor(idle_lab, capsys):
    idle_lab.clock.now = wall_clock()  # The ages of queues are by the real clock.

    async def run(post=None, **changes):
        capsys.readouterr()
        report, findings = Report(), Findings()
        await examine(report, Settings.isolated(idle_lab.home, **idle_lab.values() | changes), post and post.id)
        for line in capsys.readouterr().out.splitlines():
            if line.startswith(("ok ", "note ", "FAIL ")):
                findings[line[6:16].strip()] = findings.get(line[6:16].strip(), "") + line
        assert bool(report.failures) == bool(findings.failed)
        return findings

    return run


@asynccontextmanager
async def another_program():
    """It says yes to every click."""
    app = Starlette(routes=[Route(CLICK_PATH, lambda request: JSONResponse({}), methods=["POST"])])
    with bind("127.0.0.1", 0) as listening:
        task = asyncio.create_task(serve(app, listening))
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            task.cancel()
            await asyncio.wait([task])


async def ask_for_a_slot(lab):
    day = lab.clock.now + timedelta(days=7 - lab.clock.now.weekday() + 1)
    return await lab.sam.post(lab.channel, f"@{lab.labops.name} book INS-02 {day:%Y-%m-%d} 14:00-15:00")


@pytest.mark.parametrize("running", [False, True])
async def test_the_round_trip_is_real_and_leaves_nothing(idle_lab, doctor, running):
    lab = idle_lab
    if running:
        await lab.start()
    events = lab.events()

    found = await doctor()
    assert found.failed == []
    assert ("alive and ready" if running else "not running") in found["lq run"]
    assert "A click came from Mattermost" in found["buttons"]

    # The server lists 127.0.0.1, and so refuses the same listener under another name.
    blocked = await doctor(public_url=f"http://localhost:{lab.port}")
    assert blocked.failed == ["buttons"]
    assert "AllowedUntrustedInternalConnections" in blocked["buttons"]

    async with another_program() as url:
        assert "FAIL" in (elsewhere := (await doctor(public_url=url))["buttons"])
        assert "it was not this bot" in elsewhere
    assert "could not deliver" in (await doctor(public_url=url))["buttons"]

    assert lab.events() == events
    assert await lab.desk.history(await lab.desk.direct(lab.desk)) == []


async def test_another_labs_bot_is_not_taken_for_this_one(lab, doctor, tmp_path):
    other = {"database_url": f"sqlite:///{tmp_path}/other.db"}
    with Ledger.open(other["database_url"], lab.clock, create=True) as ledger:
        record_lab(ledger, lab.read(lambda tx: tx.lab))
    assert "Port" in (await doctor(**other))["lq run"]
    assert "not this bot" in (await doctor(**other, listen="127.0.0.1:0"))["buttons"]


def test_localhost_is_explained_when_mattermost_is_elsewhere(tmp_path):
    def advice(public_url):
        return why_undelivered(Settings.isolated(tmp_path, mattermost_url="https://chat.test", public_url=public_url))

    assert "localhost is its own machine" in advice("http://localhost:8321")
    assert "set it to 0.0.0.0:8321" in advice("http://lab-pc.test:8321")


async def test_no_public_url_is_no_fault(doctor):
    found = await doctor(public_url=None)
    assert (found.failed, "A7 1" in found["buttons"]) == ([], True)


async def test_each_fault_fails_its_own_check_and_names_its_fix(lab, doctor):
    await lab.stop()
    lab.edit_lab_file(pi=lab.ana.name)
    (lab.home / "labquorum.key").unlink()
    await lab.admin.call(f"DELETE /channels/{lab.channel}/members/{lab.desk.id}")
    await lab.admin.call(f"DELETE /users/{lab.rao.id}")

    found = await doctor()

    fixes = {"lab file": f"lq pi set {lab.ana.name}", "key": "LQ_KEY_FILE", "membership": "/invite", "PI": "lq pi set"}
    assert found.failed == list(fixes)
    assert [check for check, fix in fixes.items() if fix not in found[check]] == []


async def test_a_bad_token_fails_the_command_and_no_token_is_printed(idle_lab):
    values = idle_lab.environment() | {"LQ_DESK_TOKEN": "b" * 26, "LQ_KEY_FILE": idle_lab.labops.token}
    idle_lab.edit_lab_file(name="Zoë Lab")
    done = await lq("doctor", **values, PYTHONIOENCODING="ascii")
    assert r"Zo\xeb Lab" in done.out
    assert done.complaint() == "2 checks failed.\n"
    assert "rejects LQ_DESK_TOKEN" in done.out
    assert not [token for token in ("b" * 26, idle_lab.labops.token) if token in done.out]


@pytest.mark.sandbox_only
async def test_a_proxy_that_refuses_sockets(idle_lab, doctor):
    idle_lab.faults.refuse_sockets(200)
    await idle_lab.start(wait=False)

    async def refused():
        return "upgrade" in str(await idle_lab.readiness())

    await eventually(refused)
    found = await doctor()
    assert found.failed == ["lq run", "websocket"]
    assert "alive, but not ready" in found["lq run"]


@pytest.mark.sandbox_only
async def test_a_stuck_outbox(idle_lab, doctor):
    lab = idle_lab
    await lab.start()
    lab.clock.advance(minutes=-10)
    lab.faults.fail("POST", "/posts$", status=503, times=None, when=lambda body, token: token == lab.labops.token)
    post = await lab.sam.post(lab.channel, f"@{lab.labops.name} help")
    await eventually(lambda: lab.read(outbox.waiting))

    assert "Stuck: 1 waiting, the oldest for 10 minutes" in (await doctor())["outbox"]
    assert "not all delivered yet" in (await doctor(post))["post"]
    await lab.stop()
    assert (await doctor()).failed == []


async def test_an_undeliverable_card_fails_until_another_has_gone_out(idle_lab, doctor):
    lab = idle_lab
    await lab.start()
    await lab.admin.call(f"DELETE /users/{lab.rao.id}")
    await lab.settled(post := await ask_for_a_slot(lab))

    assert f"Card A1 for R1 did not reach @{lab.rao.name}" in (await doctor())["delivery"]
    assert "Card A1 did not reach" in (await doctor(post))["post"]

    await lab.admin.call(f"PUT /users/{lab.rao.id}/active", {"active": True})
    await (await lab.site.login(lab.rao.name)).post(lab.desk_channel, "approve R1")
    await eventually(lambda: lab.events("card_issued")[1:])
    assert (await doctor()).failed == []


async def test_what_became_of_a_post(idle_lab, doctor):
    lab = idle_lab

    async def fate(post):
        return (await doctor(post))["post"]

    early = await lab.sam.post(lab.channel, f"@{lab.labops.name} help")
    assert "never seen: `lq run` has not connected yet" in await fate(early)
    await lab.start()
    asked, chatter = await ask_for_a_slot(lab), await lab.ana.post(lab.channel, "lunch?")
    aside = await lab.sam.post(await lab.site.new_channel("aside", lab.sam, lab.labops), f"@{lab.labops.name} help")
    private = await lab.sam.post(await lab.sam.direct(lab.ana), f"@{lab.labops.name} help")
    await lab.settled(asked, chatter)
    await lab.sam.edit(asked, "never mind")
    await eventually(lambda: lab.read(lambda tx: inbox.fate(tx, asked.id, is_edit=True)))
    reply, (card,) = await lab.only_reply_to(asked), await lab.cards()
    await lab.stop()
    late = await lab.sam.post(await lab.sam.direct(lab.labops), "help")

    for post, words in [
        (asked, "answered: pending. The answer was delivered."),
        (asked, "An edit never acts"),
        (reply, f"answers the post {asked.id}"),
        (card, "card A1, for R1, and is still open"),
        (chatter, "ignored: it names neither bot"),
        (early, "never seen: it is from before the first `lq run`"),
        (aside, "never seen: it is not in the lab's channel"),
        (private, "never seen: neither bot can read it"),
        (late, "never seen: `lq run` is not running"),
    ]:
        assert words in await fate(post)


async def copy_of_ledger(lab, path):
    """The setting that runs the lab on a copy of its database file, as it is now."""
    await lab.stop()
    lab.ledger.close()
    shutil.copy(lab.ledger.location, path)
    await lab.start()
    return f"sqlite:///{path}"


async def test_an_old_copy_of_the_ledger_fails_until_it_is_restored_properly(lab, doctor, tmp_path):
    lab.clock.now = FRIDAY_MORNING
    before_request = await copy_of_ledger(lab, tmp_path / "first.db")
    _, card = await lab.request()
    before_decision = await copy_of_ledger(lab, tmp_path / "second.db")
    await lab.tell_desk(f"{card.card} 1")
    await lab.ask(lab.sam, "cancel R99")
    await lab.stop()
    assert "receipts among them: 3" in (await doctor())["receipts"]

    for url in (before_request, before_decision):
        found = await doctor(database_url=url)
        assert found.failed == ["receipts"]
        assert all(words in found["receipts"] for words in ("an old copy", "it lacks", "`lq restore`"))

    with Ledger.open(before_decision, lab.clock) as old:
        file = back_up(old, tmp_path / "backup")
    await lose_and_restore(lab, file)
    assert (await doctor()).failed == []
    await lab.start()
    await lab.settled()
    assert (await doctor())["receipts"].startswith("ok")


async def test_an_old_copy_is_still_noticed_after_the_bot_has_run_on_it(lab, doctor, tmp_path, monkeypatch):
    lab.clock.now = FRIDAY_MORNING
    url = await copy_of_ledger(lab, tmp_path / "old.db")
    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    await lab.stop()
    lab.ledger.close()
    lab.clock.advance(minutes=5)
    lab.options["database_url"], lab.ledger = url, Ledger.open(url, lab.clock)
    with pytest.raises(LedgerError, match="an old copy"):
        await lab.start()
    monkeypatch.setattr(OldCopyGuard, "check", lambda *_, direct: asyncio.sleep(0))
    await lab.start()
    await lab.ask(lab.ana, "book INS-02 2026-11-09 14:00-15:00")
    await lab.stop()

    assert (await doctor()).failed == ["receipts"]


async def test_receipts_under_a_lost_key_are_no_failure(lab, doctor):
    lab.clock.now = FRIDAY_MORNING
    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    SigningKey.generate().save(lab.home / "new.key")

    assert (await doctor(key_file="new.key"))["receipts"].startswith("note  receipts    One lacks this key's signature")


@pytest.mark.sandbox_only
async def test_a_channel_whose_receipts_cannot_be_read_is_named(lab, doctor):
    lab.clock.now = FRIDAY_MORNING
    await lab.request()
    await lab.stop()
    lab.faults.fail("GET", f"/channels/{lab.desk_channel}/posts$", status=403, times=None)
    line = (await doctor())["receipts"]
    assert (line.startswith("note"), f"would not show the channel {lab.desk_channel}" in line) == (True, True)
