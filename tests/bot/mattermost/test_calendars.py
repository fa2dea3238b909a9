"""Calendars, end to end."""

import asyncio
import re

from icalendar import Calendar

from tests.adapters.calendars.samples import calendar, timed
from tests.support.processes import lq


async def test_a_link_comes_by_direct_message_and_works_until_it_is_revoked(lab):
    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    assert "/feeds/" not in (await lab.ask(lab.sam, "calendar link")).text
    [sent] = await lab.said_in(await lab.sam.direct(lab.labops))
    [url] = re.findall(r"http\S+", sent.text)

    feed = await lab.site.http.get(url)
    [event] = Calendar.from_ical(feed.content).walk("VEVENT")
    assert (feed.headers["content-type"], event.start) == ("text/calendar; charset=utf-8", lab.bookings()[0].slot.start)
    for wrong in (url.replace(".ics", "0.ics"), f"{lab.url}/feeds/%00%ff.ics"):
        assert (await lab.site.http.get(wrong)).status_code == 404
    await lab.ask(lab.sam, "revoke my calendar link")
    assert (await lab.site.http.get(url)).status_code == 404


async def test_the_confirmation_itself_carries_the_file(lab):
    reply, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    [notice] = await lab.notices(reply)
    [file] = await lab.sam.call(f"GET /posts/{notice.id}/files/info")
    assert (notice.outcome, file["name"]) == ("booked", f"{reply.request}.ics")


async def test_an_import_beside_the_bot_finds_holders_in_mattermost(lab):
    events = (timed("20261109T2000", "20261109T2100"), timed("20261110T2000", "20261110T2100", uid="2", title="Guest"))
    (lab.home / "lab.ics").write_text(calendar(*events), encoding="utf-8")
    (lab.home / "holders.csv").write_text(f"Ana,@{lab.ana.name}\nGuest,no-such-person\n", encoding="utf-8")
    files = (lab.home / "lab.ics", "--holders", lab.home / "holders.csv")

    done = await lq("import", "calendar", *files, "--instrument", "INS-02", **lab.environment())
    assert "Mattermost has no user @no-such-person" in done.err
    assert [each.holder.user for each in lab.bookings()] == [lab.ana.id]
    assert "R1" in (await lab.ask(lab.ana, "mine")).text


async def test_a_feed_that_has_not_changed_is_not_sent_again(lab):
    _, card = await lab.request()
    await lab.tell_desk(f"{card.card} 1")
    url, http = await lab.feed_of(lab.sam), lab.site.http
    copies = await asyncio.gather(*(http.get(url) for _ in range(20)))
    assert {(each.status_code, each.text.count("BEGIN:VEVENT")) for each in copies} == {(200, 1)}
    known = {"If-None-Match": copies[0].headers["etag"]}

    await lab.request(lab.ana, "book INS-02 2026-11-10 09:00-10:00")
    lab.clock.advance(hours=1)
    assert (await http.get(url, headers=known)).status_code == 304
    await lab.tell(lab.sam, lab.labops, "shorten R1 by 15 min")
    changed = await http.get(url, headers=known)
    assert (changed.status_code, "DTEND:20261109T194500Z" in changed.text) == (200, True)
    await lab.tell(lab.sam, lab.labops, "revoke feeds")
    assert (await http.get(url, headers={"If-None-Match": changed.headers["etag"]})).status_code == 404
