"""`lq`, noting when it passes each stage of a reply. At SIGUSR1, it writes `stages.json` in LQ_HOME.

WITHOUT may name a speed-up to turn off.
"""

import json
import math
import os
import signal
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.measuring import median_ms

PASSED = []
SPEED_UPS = ("statements", "stamps", "workers")


def stages(notes, spans):
    """The median milliseconds from each stage to the next, over the spans from a post's sending to its answer."""
    took = defaultdict(list)
    for began, ended in spans:
        first = {}
        for at, stage in notes:
            if began <= at <= ended:
                first.setdefault(stage, at)
        marks = [("the post reaches the bot", began), *first.items(), ("", ended)]
        for (stage, start), (_, end) in pairwise(marks):
            took[stage].append(end - start)
    return {stage: median_ms(times) for stage, times in took.items() if len(times) > len(spans) / 2}


def _note(owner, name, before=None, after=None):
    """A coroutine counts as begun when it is called, and has no `after`."""
    inner = getattr(owner, name)

    def passing(stage):
        if stage:
            PASSED.append((time.perf_counter(), stage))

    def noted(*arguments, **named):
        passing(before)
        result = inner(*arguments, **named)
        passing(after)
        return result

    setattr(owner, name, noted)


def main():
    from anyio._backends._asyncio import SocketStream

    from adapters.mattermost import rest, socket
    from bot import cli
    from bot.chat import conversation
    from bot.chat.sending.mail import Mail
    from bot.mattermost.router import Router
    from bot.service import service
    from ledger.core import store

    match os.environ.get("WITHOUT"):
        case "statements":
            store.Precompiled = store.Database
        case "stamps":
            store.Database.stamps = property(lambda db: {})
            store.Database._changed = lambda db, table: None
        case "workers":
            service.LARGE = math.inf
    _note(socket, "parse_frame", "parse it, store it on the disk, and take it from the inbox")
    _note(Router, "route", "read the conversation")
    _note(conversation, "read", "read the message", "hand over to the writer")
    _note(service, "perform", "check the rules, and record two events", "word the reply")
    _note(Mail, "announce", "draw and queue the card")
    _note(service, "transact", after="commit, log, and take the reply from the outbox")
    _note(rest.Client, "create_post", "the HTTP client")
    _note(SocketStream, "send", "the reply reaches its reader")
    signal.signal(signal.SIGUSR1, lambda *_: Path(os.environ["LQ_HOME"], "stages.json").write_text(json.dumps(PASSED)))
    cli.main()


if __name__ == "__main__":
    main()
