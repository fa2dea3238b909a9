"""An agent is a role and a list of tools. It turns a message into one action or one question, and never writes."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from bot.fallback import Fallback, Observe
from bot.understanding import read
from bot.understanding.reading import Confirmed, Held, Memory, Offer, Reading, Say, Scene
from bot.wording.voice import bot_names
from config.settings import Settings
from ledger.features.desk import asks_in_scope
from ledger.mail import people
from ledger.state import calendar
from ledger.toolbox import tools_for
from ledger.tools import LAB_PROJECT, Action, Caller, Role, Tool
from ledger.transaction import Transaction

LONGEST_MESSAGE = 4000


def make_agents(settings: Settings) -> dict[Role, "Agent"]:
    """Raises ConfigError if LQ_MODEL is set and cannot be used."""
    fallback = Fallback.of(settings)
    return {role: Agent(role, tools_for(role), fallback) for role in (Role.PROPOSER, Role.DESK)}


@dataclass(frozen=True, slots=True)
class Agent:
    role: Role
    tools: tuple[Tool[Any], ...]
    fallback: Fallback | None = None

    def scene(self, tx: Transaction, caller: Caller, written: datetime, memory: Memory, *, overheard: bool) -> Scene:
        assert caller.user is not None
        if self.role is Role.DESK:
            entries = [(each, False) for each in asks_in_scope(tx, caller.user)]
        elif caller.project not in (None, LAB_PROJECT):
            entries = []
        else:
            entries = [(each, False) for each in calendar.asked_by(tx.db, caller.user, tx.now)]
            entries += [(each, True) for each in calendar.booked_by(tx.db, caller.user, tx.now)]
        held = tuple(
            Held(each.request, each.instrument, each.slot, booked, people.name_of(tx, each.holder))
            for each, booked in entries
        )
        profile = people.profile(tx, caller.user)
        language = (profile and profile.language) or tx.lab.language
        bots = tuple(bot_names(tx).values())
        return Scene(
            tx.lab, written, self.role, caller.username, language, held, memory, overheard, bots, caller.project
        )

    def understand(self, text: str, scene: Scene) -> Reading:
        """The meaning that comes back is an action, something to say, or None for chatter."""
        if len(text) > LONGEST_MESSAGE:
            too_long = Say("router.too_long", {"limit": LONGEST_MESSAGE}, "refused", "message_too_long")
            return Reading(scene.language, None if scene.overheard else too_long, scene.memory)
        reading = read(text, scene)
        if isinstance(reading.meaning, Confirmed):
            return replace(reading, meaning=self._offered(reading.meaning.offer))
        return reading

    async def reconsider(self, text: str, scene: Scene, reading: Reading, observe: Observe) -> Reading:
        """Let a model try what the reader lacked the words for. With no model, the reader's word is the last."""
        if self.fallback is None or scene.project not in (None, LAB_PROJECT):
            return reading
        # It gets none of the hub: what outside agents wrote could steer it, and some of that is private.
        tools = [tool for tool in self.tools if not tool.per_project]
        return await self.fallback.reconsider(text, scene, reading, tools, observe)

    def _offered(self, offer: Offer) -> Action | Say:
        for tool in self.tools:
            if tool.name == offer.tool:
                try:
                    action: Action = tool.action.model_validate(offer.arguments)
                except ValidationError:
                    break
                return action
        return Say("refusal.not_permitted", outcome="refused", code="not_permitted")
