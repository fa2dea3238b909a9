"""What is measured of LabQuorum alone."""

import asyncio
import json
import sys
import time
from collections import Counter, defaultdict
from datetime import timedelta

import psutil

from benchmarks.chatting import ears_of, running
from benchmarks.facility import crowd
from benchmarks.hub_history import QUERIES
from benchmarks.measuring import median_ms, percentile, timed
from tests.support.ledgers import PI
from tests.support.processes import LQ, environment

_IDLE_SECONDS = 30
_REST_SECONDS = 0.1
_PEAK = "open('/proc/self/status').read().split('VmHWM:')[1].split()[0]"
_REPORT = f"import atexit, os; atexit.register(lambda: print(*os.times()[:2], {_PEAK}))"


async def idle(lab, rounds):
    """With its workers, if it has any."""
    main = psutil.Process(lab.process.pid)

    def cpu():
        return sum(sum(each.cpu_times()[:2]) for each in (main, *main.children()))

    await asyncio.sleep(10)  # For what follows its start.
    before = cpu()
    await asyncio.sleep(_IDLE_SECONDS)
    memory = sum(each.memory_info().rss for each in (main, *main.children())) / 2**20
    print(f"{100 * (cpu() - before) / _IDLE_SECONDS:.2f}% of a core, {memory:.0f} MiB")


async def export(lab, rounds):
    """`lq export usage` to a workbook: of one day, of a tenth of the past, and of all bookings."""
    today = lab.facility.today.date()
    for days, options in ((1, []), (32, []), (1000, ["--future"])):
        began = ["--from", str(today - timedelta(days=days))]
        command = [*LQ[:2], f"{_REPORT}; {LQ[2]}", "export", "usage", lab.home / "usage.xlsx", *began, *options]
        process = await asyncio.create_subprocess_exec(*command, env=environment(**lab.environment()), stdout=-1)
        *_, rows, user, system, peak = (await process.communicate())[0].decode().split()
        print(f"{rows[:-1]:>7} rows: {float(user) + float(system):.1f} s of CPU, {int(peak) / 1024:.0f} MiB at most")


async def feeds(lab, rounds):
    urls = [await lab.new_feed(each) for each in lab.facility.instruments[:20]]
    async with lab.browser(PI) as http:
        seconds, first = await timed(asyncio.gather(*map(http.get, urls)))
        print(f"20 feeds at once: {dict(Counter(each.status_code for each in first))} in {seconds:.2f} s")
        asked = (http.get(it.url, headers={"If-None-Match": it.headers["etag"]}) for it in first)
        seconds, again = await timed(asyncio.gather(*asked))
        print(f"The same again:   {dict(Counter(each.status_code for each in again))} in {seconds:.2f} s")


async def busy(lab, rounds):
    async def book_and_approve():
        waits = defaultdict(list)
        for number in range(rounds):
            seconds, reply = await lab.book()
            waits["A booking's reply"].append(seconds)
            card = await lab.ears.cards[reply.request]
            await asyncio.sleep(_REST_SECONDS)
            if number % 2:
                seconds, answer = await lab.ears.timed(lab.rao, lab.desk_channel, f"{card.card} 1")
                assert answer.outcome == "booked", answer
            else:
                seconds, _ = await timed(lab.rao.click(card, "approve"))
            waits["A card's answer, " + ("typed" if number % 2 else "clicked")].append(seconds)
            await asyncio.sleep(_REST_SECONDS)
        return waits

    viewer = await lab.site.login(lab.facility.names[-1])
    chat = {"url": lab.site.url, "token": viewer.token, "channel": await viewer.direct(lab.labops)}
    others = {"url": lab.url, "cookies": [*lab.cookies.values()], "agent_token": lab.agent_token, "chat": chat}
    others["feeds"] = [await lab.new_feed(each) for each in lab.facility.instruments[:5]]
    quiet = await book_and_approve()
    async with running(
        [sys.executable, "-m", crowd.__name__], asyncio.subprocess.PIPE, CROWD=json.dumps(others)
    ) as them:
        await asyncio.sleep(5)
        seconds, loaded = await timed(book_and_approve())
        assert them.returncode is None, "the crowd has met an error"
        them.kill()
        await them.wait()
        done = json.loads((await them.stdout.read()).splitlines()[-1])
    print(f"Meanwhile, in {seconds + 5:.0f} s: {done}")
    for name, times in loaded.items():
        usual, p95 = median_ms(quiet[name]), 1000 * percentile(times, 0.95)
        print(
            f"{name:26} quiet p50 {usual:5.1f} ms; busy p50 {median_ms(times):5.1f}, p95 {p95:5.1f}, "
            f"longest {1000 * max(times):4.0f} ms: {p95 / usual:.1f} times"
        )


async def everyday(large, small, rounds):
    """The two facilities take turns. Each time is from the asking to the whole answer."""
    member, tomorrow = large.facility.names[0], large.facility.today.date() + timedelta(days=1)
    pages = [
        (member, it) for it in ("/", "/calendar", "/calendar?week=INS-002", "/bookings", "/instruments", "/people")
    ]
    pages += [(PI, it) for it in ("/", "/approvals", "/projects/lab", "/projects/lab/memory")]
    said = ("mine", "is INS-002 free tomorrow?", f"what is free on {tomorrow}?", "week INS-002", "today", "instruments")
    times = {lab: defaultdict(list) for lab in (large, small)}

    async def once(lab, number, ears, browsers):
        for name, path in pages:
            seconds, reply = await timed(browsers[name].get(path))
            assert reply.status_code == 200, (path, reply)
            yield f"{path} ({'PI' if name == PI else 'member'})", seconds
        yield (
            "search_memory",
            (await timed(crowd.search(browsers[PI], lab.agent_token, QUERIES[number % len(QUERIES)])))[0],
        )
        channel = await lab.talkers[0].direct(lab.labops)
        for text in said:
            seconds, reply = await ears.timed(lab.talkers[0], channel, text)
            assert reply.outcome == "info", reply
            yield text, seconds
        for text in ("queue", "bookings @user0001", "week INS-002"):
            yield f"{text} (desk)", (await lab.ears.timed(lab.rao, lab.desk_channel, text))[0]

    async with (
        ears_of(large.talkers[0]) as ears,
        large.browser(PI) as one,
        large.browser(member) as two,
        small.browser(PI) as three,
        small.browser(member) as four,
    ):
        warm = time.monotonic() + 5
        for number in range(rounds):
            for lab, browsers in ((large, {PI: one, member: two}), (small, {PI: three, member: four})):
                async for name, seconds in once(lab, number, ears, browsers):
                    times[lab][name] += [seconds] * (time.monotonic() > warm)
    for name in times[large]:
        less, more = median_ms(times[small][name]), median_ms(times[large][name])
        print(f"{name:34} {less:6.1f} ms {more:6.1f} ms   {more / less:.2f} times")
