"""A real `lq run` is killed after it has written and before the agent has heard so."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from tests.bot.mcp.clients import Agent
from tests.support.processes import log_of, lq, lq_run


async def relay_that_kills(port, process):
    """Passes a request on to the bot. At the response's first byte it kills the bot, and passes nothing back."""

    async def relay(from_agent, to_agent):
        from_bot, to_bot = await asyncio.open_connection("127.0.0.1", port)

        async def forward():
            with suppress(ConnectionError):
                while chunk := await from_agent.read(65536):
                    to_bot.write(chunk)

        forwarding = asyncio.create_task(forward())
        await from_bot.read(1)
        process.kill()
        await process.wait()
        forwarding.cancel()
        to_bot.close()
        to_agent.close()

    return await asyncio.start_server(relay, "127.0.0.1", 0)


async def test_a_retry_after_a_sigkill_gets_the_first_answer_and_repeats_nothing(outside):
    lab = outside.lab
    lab.clock.now = datetime.now(UTC)
    day = lab.read(lambda tx: tx.lab.next_open_day(tx.now.date() + timedelta(days=1)))
    arguments = {"instrument": "INS-01", "start": f"{day}T10:00", "end": f"{day}T11:00", "idempotency_key": "once"}
    agent = outside.proposer()

    async with lq_run(lab, LQ_LOG_LEVEL="debug") as process, await relay_that_kills(lab.port, process) as relay:
        way = SimpleNamespace(url=f"http://127.0.0.1:{relay.sockets[0].getsockname()[1]}")
        with pytest.raises(ExceptionGroup):
            await Agent(way, agent.name, agent.token).do("propose_booking", **arguments)
        assert (process.returncode, len(lab.events("proposed"))) == (-9, 1)

    async with lq_run(lab):
        retried = await agent.do("propose_booking", **arguments)
        cards, told = await lab.cards(), await outside.direct(lab.sam, lab.labops)

    # Without the key's record, this would be the answer to a repeated request: "You have asked for this already".
    assert retried["text"].startswith("**Pending, not booked.** Request **R1**")
    assert (len(lab.events("proposed")), len(cards), [each.request for each in told].count("R1")) == (1, 1, 1)
    calls = [(each["agent"], each["tool"], each["request"]) for each in log_of(lab) if each["event"] == "call_handled"]
    assert calls == [(agent.name, "propose_booking", "R1")] * 2
    assert agent.token[4:] not in (lab.home / "run.log").read_text(encoding="utf-8")
    assert (await lq("audit", "verify", **lab.environment())).status == 0
