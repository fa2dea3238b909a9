"""What the tests of outages share."""

from contextlib import asynccontextmanager

from prometheus_client.parser import text_string_to_metric_families

from tests.support.basics import eventually

BOOK = "book INS-01 2026-11-09 14:00-15:00"


async def say(lab, who, text, root=""):
    """To the proposer, in the lab's channel, without waiting for the answer."""
    return await who.post(lab.channel, f"@{lab.labops.name} {text}", root)


async def reason(lab, part):
    """Waits until /readyz complains of that part."""

    async def complaint():
        return (await lab.readiness()).get("reasons", {}).get(part)

    return await eventually(complaint, f"/readyz to complain of {part}")


@asynccontextmanager
async def sockets_down(lab, *, resumable):
    lab.faults.refuse_sockets(503)
    lab.faults.cut_sockets(forget=not resumable)
    await reason(lab, "proposer socket")
    await reason(lab, "desk socket")
    yield
    lab.faults.refuse_sockets(None)
    await lab.ready()


@asynccontextmanager
async def bot_stopped(lab):
    await lab.stop()
    yield
    await lab.start()


def into(channel):
    """Narrows a fault to the bots' posts into that channel."""
    return lambda body, token: channel.encode() in body and b'"labquorum"' in body


def calls(lab, method, ending, bot):
    return [
        each
        for each in lab.faults.requests
        if (each.method, each.token) == (method, bot.token) and each.path.endswith(ending)
    ]


async def metrics(lab):
    """Keyed by name, or by name and the value of its one label."""
    text = (await lab.site.http.get(f"{lab.url}/metrics")).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(each.name, *each.labels.values()) if each.labels else each.name: each.value for each in samples}
