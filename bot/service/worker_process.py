"""A worker's own side: it reads jobs from its input until that ends, as it does when `lq run` is killed."""

import os
import pickle
import signal
import sys
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib import import_module
from typing import Any

_NICENESS = 10
_ALWAYS_NEEDED = ("bot.chat.conversation", "bot.console.door")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches it too, but it is `lq run` that ends it.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr

    from bot.service.workers import SIZE_BYTES, framed
    from config.logs import frames_of, set_up_logging
    from ledger.core.store import Ledger

    def receive() -> Any:
        return pickle.loads(sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(SIZE_BYTES))))

    for each in _ALWAYS_NEEDED:
        import_module(each)
    now, answer = datetime.now(UTC), framed(None)
    with suppress(EOFError, BrokenPipeError), ExitStack() as stack:
        database_url, logging = receive()
        set_up_logging(*logging)
        ledger = stack.enter_context(Ledger(database_url, lambda: now))
        while True:
            answers.write(answer)
            answers.flush()
            work, now = receive()
            try:
                with ledger.read() as tx:
                    answer = framed((work(tx), None))
            except Exception as error:
                vars(error)["earlier_frames"] = frames_of(error)
                answer = framed((None, error))


if __name__ == "__main__":
    main()
