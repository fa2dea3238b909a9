"""A home for `lq` commands that run in the test's own process, on a ledger and a clock that the test also holds."""

import os
from contextlib import contextmanager

from bot.operating import commands as operating
from tests.support.talk import open_talk


@contextmanager
def open_home(folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith("LQ_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LQ_HOME", str(folder))
    monkeypatch.setattr("config.logs.set_up_logging", lambda *settings: None)
    with open_talk(url=f"sqlite:///{folder / 'labquorum.db'}") as talk:
        monkeypatch.setattr(operating, "wall_clock", talk.clock)
        yield talk
