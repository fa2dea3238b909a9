"""What is measured beside another program, which takes turns with LabQuorum."""

import asyncio
import json
import signal
import time
from datetime import timedelta

from benchmarks import traced
from benchmarks.chatting import pinged
from benchmarks.measuring import median_ms, percentile, timed
from benchmarks.peers.nemo import nemo_with
from tests.support.chromium import open_tabs

_WARM_UP = 20
_REST_SECONDS = 0.15  # So that the card, and the server's own afterwork, fall into nobody's turn.


async def reply(lab, rounds):
    """From posting a `book` request to seeing its reply, beside mmpy-bot answering `ping` before as many people."""
    ours, theirs, spans = [], [], []
    channel = await lab.channel_of_all("pings")
    async with pinged(lab, lab.ears, channel) as ping:
        for number in range(_WARM_UP + rounds):
            sent = time.perf_counter()
            ours.append((await lab.book())[0])
            spans.append((sent, sent + ours[-1]))
            await asyncio.sleep(_REST_SECONDS)
            theirs.append((await lab.ears.timed(lab.talkers[number % len(lab.talkers)], channel, ping))[0])
            await asyncio.sleep(_REST_SECONDS)
    _compare({"LabQuorum, book": ours, "mmpy-bot, ping": theirs})
    if lab.is_traced:
        lab.process.send_signal(signal.SIGUSR1)
        await asyncio.sleep(2)
        for stage, ms in traced.stages(json.loads((lab.home / "stages.json").read_text()), spans[_WARM_UP:]).items():
            print(f"{ms:5.1f} ms  {stage}")


async def week(lab, rounds):
    """One instrument's week. Ours comes over HTTP; NEMO's page and its events are called inside its own process."""
    facility, ours, theirs = lab.facility, [], []
    member, monday = facility.names[0], facility.today.date() - timedelta(days=facility.today.weekday())
    with nemo_with(facility.team, facility.bookings) as nemo:
        async with lab.browser(member) as http:
            for number in range(_WARM_UP + rounds // 4):
                instrument = facility.instruments[number % len(facility.instruments)]
                seconds, page = await timed(http.get("/calendar", params={"week": instrument}))
                assert page.text.count('data-kind="booked"') >= 7
                ours.append(seconds)
                theirs.append(nemo("week", instrument, member, str(monday), str(monday + timedelta(days=7)))[1])
    _compare({"NEMO, calendar and events": theirs, "LabQuorum, week": ours})
    async with open_tabs() as tabs:
        loads = []
        for instrument in facility.instruments[:5]:
            page = await tabs.open("about:blank")
            await page.context.add_cookies(
                [{"name": n, "value": it, "url": lab.url} for n, it in lab.cookies[member].items()]
            )
            await page.goto(f"{lab.url}/calendar?week={instrument}")
            await page.locator("html.scripted").wait_for()
            loads.append(await page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd"))
            await page.close()
    print(f"In Chromium, with an empty cache, it has loaded and takes dragging after {max(loads):.0f} ms at most.")


def _compare(sides):
    medians = [median_ms(each[_WARM_UP:]) for each in sides.values()]
    for (name, times), median in zip(sides.items(), medians, strict=True):
        print(f"{name:26} p50 {median:6.1f} ms   p95 {1000 * percentile(times[_WARM_UP:], 0.95):6.1f} ms")
    print(f"Ratio at p50: {medians[0] / medians[1]:.2f}")
