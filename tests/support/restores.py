"""Backing up and restoring without a process of its own."""

from contextlib import contextmanager

from bot.operating.restoring import restore_ledger
from ledger.audit import backups
from ledger.core.store import Ledger
from tests.support.ledgers import empty_database, open_story


def back_up(ledger, path, **options):
    with ledger.read() as tx:
        backups.back_up(tx, path, **options)
    return path


@contextmanager
def restored(path, kind="sqlite"):
    """The story goes on in a new database."""
    with empty_database(kind, path.parent) as url:
        restore_ledger(path, url)
        with open_story(url, create=False) as story:
            yield story


async def lose_and_restore(lab, path):
    """Stop the bot, delete its ledger, and put the backup in its place."""
    await lab.stop()
    lab.ledger.close()
    for file in lab.home.glob("labquorum.db*"):
        file.unlink()
    restore_ledger(path, lab.settings().database_url)
    lab.ledger = Ledger.open(lab.settings().database_url, lab.clock)
