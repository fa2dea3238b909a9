"""Another process for the races: it joins a ledger, says `ready`, and at the word answers its cards all at once."""

import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from bot.operating.commands import carry_out
from tests.support.basics import PATIENCE
from tests.support.ledgers import PI, answering, open_story


def at_once(story, answers):
    """The name of each answer's result. They take the bot's write path, so notices land in the outbox."""
    barrier = Barrier(len(answers))

    def give(answer):
        barrier.wait(PATIENCE)
        with story.ledger.write() as tx:
            return type(carry_out(tx, answering(answer, PI))).__name__

    with ThreadPoolExecutor(len(answers)) as threads:
        return list(threads.map(give, answers))


if __name__ == "__main__":
    with open_story(sys.argv[1], create=False) as joined:
        for line in sys.stdin:
            clicks = [joined.click(card) for card in line.split()]
            print("ready", flush=True)
            sys.stdin.readline()
            print(*at_once(joined, clicks), flush=True)
