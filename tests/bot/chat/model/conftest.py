from contextlib import ExitStack, closing
from importlib.util import find_spec

import pytest

from bot.chat.model.fallback import Fallback
from bot.trial.lab import TrialLab
from config.lab_file import read_lab, starter_text
from config.settings import Settings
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
    with ExitStack() as stack:

        def make(**options):
            settings = Settings.isolated(tmp_path, **model.settings | options)
            trial = TrialLab(read_lab(settings.lab_file), Clock()(), Fallback.of(settings))
            return OneMember(stack.enter_context(closing(trial)))

        yield make


class OneMember:
    """Each message meets an empty calendar, as in `lq try`."""

    def __init__(self, trial):
        self._trial = trial
        trial.admit(["you"])
        trial.train("you")
        trial.save()

    async def say(self, text, *, answering=False):
        self._trial.start_again(answering="you" if answering else None)
        return (await self._trial.say("you", text)).answer


@pytest.fixture
def logs():
    with captured_logs() as captured:
        yield captured
