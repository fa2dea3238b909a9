"""The model is optional, and a mistake in its settings gets one line."""

import subprocess
import sys

import pytest

from bot.chat.model.fallback import Fallback
from config.errors import ConfigError
from config.settings import Settings


def test_without_a_model_its_libraries_are_not_loaded(tmp_path):
    program = (
        "import pathlib, sys, bot.cli, bot.trial.lab, bot.wiring, config.settings as s;"
        "print(bot.wiring.Fallback.of(s.Settings.isolated(pathlib.Path(sys.argv[1]))));"
        "print(sorted({'pydantic_ai', 'openai'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True) == "None\n[]\n"


def test_a_missing_extra_names_the_fix(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "adapters.llm.client", raising=False)
    monkeypatch.setitem(sys.modules, "pydantic_ai.direct", None)
    with pytest.raises(ConfigError, match=r"\A.*`labquorum\[model\]`, or unset LQ_MODEL\.\Z"):
        Fallback.of(Settings.isolated(tmp_path, model="openai:gpt-5-mini"))


@pytest.mark.parametrize(
    ("values", "fix"),
    [
        ({"model": "gpt"}, "provider:model"),
        ({"model": "nobody:gpt"}, "provider:model"),
        ({"model": "openai:gpt-5-mini"}, "Set LQ_MODEL_API_KEY"),
        ({"model": "openai:gpt-5-mini", "model_reasoning_effort": "heroic"}, "Use one of none"),
    ],
)
async def test_a_mistake_names_the_fix(model, tmp_path, monkeypatch, values, fix):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ConfigError, match=rf"\A.*{fix}.*\Z"):
        Fallback.of(Settings.isolated(tmp_path, **values))
