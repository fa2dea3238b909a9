"""What an idle `lq run` takes, whether it grows over 10,000 messages, and how quick `lq --help` is. Linux only."""

import argparse
import asyncio
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.chatting import open_room
from benchmarks.measuring import cpu_seconds, median_ms, resident_mib

_PEOPLE, _STEPS = 10, 5


def help_ms():
    def once():
        began = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("lq"), "--help"], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return median_ms([once() for _ in range(11)])


async def rest(pid, seconds):
    before = cpu_seconds(pid)
    await asyncio.sleep(seconds)
    return f"{resident_mib(pid):.1f} MiB, {100 * (cpu_seconds(pid) - before) / seconds:.2f}% of a core"


async def talk(room, who, numbers):
    """Four messages for each number: a request, two reads and a withdrawal."""
    lab = room.lab
    for number in numbers:
        _, reply = await room.ears.timed(who, lab.channel, room.booking(number))
        assert reply.outcome == "pending", reply
        for text in ("mine", "is the confocal free tomorrow?", f"cancel {reply.request}"):
            await room.ears.timed(who, lab.channel, f"@{lab.labops.name} {text}")


async def measure(messages, seconds):
    async with open_room(_PEOPLE, peer=False, LQ_MESSAGES_PER_MINUTE=str(messages)) as room:
        pid, step = room.process.pid, messages // 4 // _STEPS
        print(f"Idle after its start: {await rest(pid, seconds)}")
        for first in range(0, _STEPS * step, step):
            shares = (range(first + place, first + step, _PEOPLE) for place in range(_PEOPLE))
            await asyncio.gather(*(talk(room, who, share) for who, share in zip(room.people, shares, strict=True)))
            await room.lab.settled(patience=600)
            print(f"After {4 * (first + step):6} messages: {resident_mib(pid):.1f} MiB", flush=True)
        print(f"Idle again: {await rest(pid, seconds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.idle", description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=30, help="of each idle spell")
    options = parser.parse_args()
    print(f"lq --help: {help_ms():.0f} ms")
    asyncio.run(measure(options.messages, options.seconds))
