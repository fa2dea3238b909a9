"""A facility of 300 instruments, 1,000 members and 100,000 bookings, beside one a tenth of that. Linux only."""

import argparse
import asyncio
import sys
from contextlib import AsyncExitStack

from benchmarks import traced
from benchmarks.chatting import open_server
from benchmarks.facility import beside_peers, measures
from benchmarks.facility.past import Facility
from benchmarks.facility.running import open_facility
from tests.support.ledgers import DATABASES

_MEASURES = {
    each.__name__: each
    for each in (measures.idle, beside_peers.reply, beside_peers.week, measures.export, measures.feeds, measures.busy)
}


async def main(options):
    async with open_server() as site, AsyncExitStack() as stack:
        wanted, sizes = options.measures or [*_MEASURES, "everyday"], (options.members, options.members // 10)
        how = {"program": (sys.executable, "-m", traced.__name__), "WITHOUT": options.without or ""}
        how = how if options.trace or options.without else {}
        large = await stack.enter_async_context(open_facility(site, Facility(sizes[0]), options.database, **how))
        large.is_traced = options.trace
        for name in wanted:
            print(f"\n{name}: {options.members} members, {options.database}", flush=True)
            if name == "everyday":
                small = await stack.enter_async_context(open_facility(site, Facility(sizes[1]), options.database))
                await measures.everyday(large, small, options.rounds // 4)
            else:
                await _MEASURES[name](large, options.rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.facility", description=__doc__)
    parser.add_argument("--only", dest="measures", nargs="+", choices=[*_MEASURES, "everyday"])
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--members", type=int, default=1000, help="the rest is in proportion; at least 100")
    parser.add_argument("--rounds", type=int, default=100, help="at most 150")
    parser.add_argument("--trace", action="store_true", help="also say where a reply's time goes")
    parser.add_argument("--without", choices=traced.SPEED_UPS, help="turn one speed-up off")
    asyncio.run(main(parser.parse_args()))
