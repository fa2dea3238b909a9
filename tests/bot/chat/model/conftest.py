from importlib.util import find_spec

import pytest

from config.lab_file import read_lab, starter_text
from config.settings import Settings
from ledger.core.callers import Role
from ledger.core.store import Ledger
from tests.bot.chat.model.logs import captured_logs
from tests.bot.chat.model.mock import open_model
from tests.support.basics import Clock, missing


@pytest.fixture
async def model():
    if find_spec("pydantic_ai") is None:
        missing("the `model` extra")
    async with open_model() as opened:
        yield opened


@pytest.fixture
async def lab(model, idle_lab):
    idle_lab.options |= model.settings | {"messages_per_minute": 1000}
    await idle_lab.start()
    return idle_lab


@pytest.fixture
def proposer(model, tmp_path):
    """Makes a proposer with a model and no chat around it."""
    (tmp_path / "lab.toml").write_text(starter_text(), encoding="utf-8")
    with Ledger.in_memory(Clock()) as ledger:

        def make(**options):
            settings = Settings.isolated(tmp_path, **model.settings | options)
            return Trial(ledger, read_lab(settings.lab_file), make_agents(settings)[Role.PROPOSER])

        yield make


@pytest.fixture
def logs():
    with captured_logs() as captured:
        yield captured
