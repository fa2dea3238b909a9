"""From posting a `book` request to seeing its reply, beside mmpy-bot answering `ping`. They take turns."""

import argparse
import asyncio
import json
import sys
import time

from benchmarks import traced
from benchmarks.chatting import open_room
from benchmarks.measuring import cpu_seconds, median_ms, percentile

_PEOPLE, _WARM_UP = 10, 20
_REST_SECONDS = 0.15  # So that the card, and the server's own afterwork, fall into nobody's turn.


async def measure(rounds, trace):
    running = {"program": (sys.executable, "-m", traced.__name__)} if trace else {}
    async with open_room(_PEOPLE, **running) as room:
        lab, ours, theirs, spans, stages = room.lab, [], [], [], {}
        began = cpu_seconds(room.process.pid)
        for number in range(_WARM_UP + rounds):
            who = room.people[number % len(room.people)]
            sent = time.perf_counter()
            seconds, reply = await room.ears.timed(who, lab.channel, room.booking(number))
            assert reply.outcome == "pending", reply
            ours.append(seconds)
            spans.append((sent, sent + seconds))
            await asyncio.sleep(_REST_SECONDS)
            theirs.append((await room.ears.timed(who, lab.ping_channel, room.ping))[0])
            await asyncio.sleep(_REST_SECONDS)
        cpu = (cpu_seconds(room.process.pid) - began) / len(ours)
        if trace:
            room.process.terminate()
            await room.process.wait()
            stages = traced.stages(json.loads((lab.home / "stages.json").read_text()), spans[_WARM_UP:])
    for name, times in (("LabQuorum, book", ours[_WARM_UP:]), ("mmpy-bot, ping", theirs[_WARM_UP:])):
        print(f"{name:16} p50 {median_ms(times):6.1f} ms   p99 {1000 * percentile(times, 0.99):6.1f} ms")
    print(f"Ratio at p50: {median_ms(ours[_WARM_UP:]) / median_ms(theirs[_WARM_UP:]):.2f}")
    print(f"`lq run` took {1000 * cpu:.1f} ms of CPU for each request with its card.")
    for stage, ms in stages.items():
        print(f"{ms:5.1f} ms  {stage}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reply", description=__doc__)
    parser.add_argument("--rounds", type=int, default=300, help="at most 980, for the limit on pending requests")
    parser.add_argument("--trace", action="store_true", help="also say where our time goes")
    options = parser.parse_args()
    asyncio.run(measure(options.rounds, options.trace))
