"""A large lab's pages, lists and files are made in other processes, and come out as they would in the bot's own."""

import asyncio
import re
from contextlib import asynccontextmanager
from functools import partial

import httpx2
import psutil
import pytest

from bot.service import clients, service, workers
from bot.service.background import in_background
from bot.service.workers import Worker, WorkerLost
from config.logs import frames_of
from config.settings import Settings
from ledger.audit.chain import head_of
from ledger.booking.requests.approvals import known_revision
from tests.bot.mcp.clients import Outside
from tests.support.basics import eventually
from tests.support.browsers import Browser, text_of
from tests.support.ledgers import DATABASES, empty_database, open_story


def processes():
    children = psutil.Process().children()
    return [each for each in children if each.status() != "zombie" and "bot.service.worker_process" in each.cmdline()]


async def test_a_worker_makes_what_the_bot_itself_would(lab, monkeypatch):
    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    await lab.request(lab.ana, "book INS-02 2026-11-10 09:00-10:00")
    browser, feed = await Browser(lab.url).by_code(lab, lab.rao), await lab.feed_of(lab.sam)
    agent = Outside(lab).proposer(lab.sam)
    pages = (
        "/",
        "/calendar?day=2026-11-09",
        "/approvals",
        "/people",
        "/instruments",
        "/usage",
        "/charges",
        "/bookings/R1",
    )

    async def everything():
        said = [await lab.tell(lab.sam, lab.labops, each) for each in ("mine", "week INS-01 next week")]
        said += [await lab.tell_desk(each) for each in ("queue", "usage 2026-11-01 to 2026-11-30")]
        return [
            [(each.text, len(each.raw.get("file_ids") or ())) for each in said],
            [text_of(await browser.get(each)) for each in pages],
            (await browser.get("/usage.csv?first=2026-11-01&last=2026-11-30")).text,
            (await lab.site.http.get(feed)).text,
            await agent.call("lab_state"),
        ]

    plain, jobs, do = await everything(), [], Worker.do
    assert not processes()
    monkeypatch.setattr(service, "LARGE", 0)
    monkeypatch.setattr(Worker, "do", lambda self, *job: jobs.append(job) or do(self, *job))
    await lab.restart()

    async def is_in_use():
        await browser.get("/")
        return any(work.func.__name__ == "_drawn" for work, _ in jobs if isinstance(work, partial))

    await eventually(is_in_use)
    jobs.clear()
    assert await everything() == plain
    assert len(jobs) >= len(pages) + 7
    assert re.search(r"sam\S*,member,INS-01", plain[2])
    await lab.stop()
    assert not processes()


async def test_reports_wait_only_so_long_and_only_for_a_client_that_stays(lab, monkeypatch):
    browser, feed = await Browser(lab.url).by_code(lab, lab.rao), await lab.feed_of(lab.sam)
    waiting, made, go_on, do, exchange = [], [], asyncio.Event(), Worker.do, workers._exchange

    async def watched(self, work, now):
        waiting.append(work)
        try:
            return await do(self, work, now)
        finally:
            waiting.remove(work)

    async def held_up(process, job, patience):
        if found := re.search(rb"bot.console.pages.(usage|charges)|_calendar", job):
            made.append(found[1] or b"feed")
            await go_on.wait()
        return await exchange(process, job, patience)

    monkeypatch.setattr(Worker, "do", watched)
    monkeypatch.setattr(workers, "_exchange", held_up)
    monkeypatch.setattr(service, "LARGE", 0)
    first = asyncio.create_task(browser.reads("/usage"))
    await eventually(lambda: made)
    for path in ("/charges", feed):
        with pytest.raises(httpx2.ReadTimeout):
            await browser.get(path, timeout=0.5)
        await eventually(lambda: len(waiting) == 1, "the request to be dropped")
    with monkeypatch.context() as hurried:
        hurried.setattr(clients, "REPORT_SECONDS", 0.1)
        page, calendar = await browser.get("/charges.csv"), await browser.get(feed)
    assert (page.status_code, calendar.status_code, calendar.headers["retry-after"]) == (503, 503, "60")
    assert "choose fewer days" in text_of(page)

    crowd = asyncio.gather(*(lab.status_of(feed) for _ in range(20)))
    go_on.set()
    await first
    assert (await crowd, made) == ([200] * 20, [b"usage", b"feed"])


@asynccontextmanager
async def at_work(story, home, patience=60):
    worker = Worker(Settings.isolated(home, database_url=story.url), patience)
    async with in_background(worker.run()):
        yield partial(worker.do, now=story.clock())


@pytest.mark.parametrize("database", DATABASES)
async def test_a_worker_outlives_its_jobs_faults_and_is_replaced_when_it_dies(database, tmp_path, monkeypatch):
    with empty_database(database, tmp_path) as url, open_story(url) as story:
        async with at_work(story, tmp_path) as do:
            with pytest.raises(LookupError) as raised:
                await do(partial(known_revision, request="R9", number=1))
            assert frames_of(raised.value)[-1].endswith(" known_request")
            story.book("sam", "furnace", "Tue 09:00-10:00")
            assert await do(head_of) == story.read(head_of)

            [process] = processes()
            process.suspend()
            lost, abandoned = (asyncio.create_task(do(head_of)) for _ in range(2))
            await asyncio.sleep(0.05)
            abandoned.cancel()
            process.kill()
            with pytest.raises(WorkerLost):
                await lost
            monkeypatch.setattr(workers, "_IDLE_SECONDS", 0.1)
            assert await do(head_of) == story.read(head_of)
            await eventually(lambda: not processes(), "the idle worker to end")


async def test_a_worker_that_hangs_is_replaced_and_one_that_died_idle_costs_no_job(tmp_path):
    with open_story(f"sqlite:///{tmp_path}/ledger.db") as story:
        async with at_work(story, tmp_path, patience=3) as do:
            head = await do(head_of)
            processes()[0].kill()
            await asyncio.sleep(0.5)
            assert await do(head_of) == head

            processes()[0].suspend()
            with pytest.raises(WorkerLost):
                await do(head_of)
            assert await do(head_of) == head
