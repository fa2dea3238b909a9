"""A model's second look at what the reader could not read. It picks an action or a kind of question, and no words."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import structlog
from pydantic import ValidationError

from adapters.llm.calls import Call, NoAnswer, Unusable
from bot.chat.grammar.intent import Doubt, Wish
from bot.chat.grammar.reading import Reading, Say, Scene
from bot.chat.model import briefing
from bot.chat.model.admission import admits
from bot.chat.model.vetting import in_known_words
from bot.chat.reader import gate
from bot.chat.reader.steps import Step
from config.errors import ConfigError
from config.settings import Settings
from ledger.core.tools import Action, Tool

if TYPE_CHECKING:
    from adapters.llm.client import Client


LIMIT_SECONDS = 20.0

Observe = Callable[[Action], Awaitable[str]]

log = structlog.get_logger()


class Fallback:
    def __init__(self, client: "Client") -> None:
        self._client = client

    @classmethod
    def of(cls, settings: Settings) -> "Fallback | None":
        """None, with no model library loaded, unless LQ_MODEL is set. Raises ConfigError."""
        if settings.model is None:
            return None
        try:
            from adapters.llm.client import Client
        except ImportError:
            raise ConfigError(
                "LQ_MODEL needs the `model` extra. Install LabQuorum again as `labquorum[model]`, or unset LQ_MODEL."
            ) from None
        key = settings.model_api_key.get_secret_value() if settings.model_api_key else None
        try:
            return cls(Client(settings.model, settings.model_url, key, settings.model_reasoning_effort))
        except Unusable as error:
            raise ConfigError(str(error)) from None

    async def reconsider(
        self, text: str, scene: Scene, reading: Reading, tools: Sequence[Tool[Any]], observe: Observe
    ) -> Reading:
        """Whatever goes wrong with the model, the reader's own reading comes back within the limit."""
        if not admits(text, scene, reading):
            return reading
        failed = partial(log.warning, "model_failed", model_asked=self._client.name)
        try:
            async with asyncio.timeout(LIMIT_SECONDS):
                return await self._consult(text, replace(scene, language=reading.language), reading, tools, observe)
        except TimeoutError:
            failed(reason="too_slow")
        except NoAnswer as error:
            failed(reason=str(error))
        except Exception:
            failed(reason="unexpected", exc_info=True)
        return reading

    async def _consult(
        self, text: str, scene: Scene, reading: Reading, tools: Sequence[Tool[Any]], observe: Observe
    ) -> Reading:
        by_name = {each.name: each for each in tools}
        looks: list[Call] = []

        def action_of(call: Call) -> Action:
            try:
                kind: type[Action] = by_name[call.name].action
                return kind.model_validate(call.arguments, context={"zone": scene.lab.zone})
            except (ValidationError, OverflowError):
                raise NoAnswer("bad_arguments") from None

        async def look(call: Call) -> str:
            looks.append(call)
            return await observe(action_of(call))

        options = briefing.options(tools, scene.role)
        call = await self._client.choose(briefing.instructions(scene), text, options, look)
        log.info("model_chose", tool=call.name, looks=[each.name for each in looks])
        if call.name == briefing.ASK:
            return _asking(call, scene, reading)
        if call.name == briefing.SHOW:
            if not looks:
                raise NoAnswer("nothing_to_show")
            call = looks[-1]
        chosen = in_known_words(action_of(call), text, scene)
        if chosen is None:
            return reading
        # No word of the sender's names its target, so the gate reads back whatever cannot be taken back.
        meaning, memory = gate.judge(Step(Wish(intent="", doubt=Doubt.SLIGHT), chosen), scene)
        return Reading(reading.language, meaning if isinstance(meaning, Say) else meaning[0], memory)


def _asking(call: Call, scene: Scene, reading: Reading) -> Reading:
    kind = str(call.arguments.get("kind"))
    if kind not in briefing.questions(scene.role):
        raise NoAnswer("bad_arguments")
    # The reader's own question keeps what was understood, and so is the better one.
    said = briefing.questions(scene.role)[kind]
    return Reading(reading.language, said, gate.aside(scene)) if said else reading
