"""Turning one's reminders off and on."""

from bot.chat.grammar.intent import Intent, Outcome, Wish
from bot.chat.grammar.reading import Say, Scene
from bot.chat.grammar.times.when import When
from ledger.booking.reminders import StartReminders, StopReminders
from ledger.core.callers import Role
from ledger.core.tools import Action

_HOW = Say("ask.reminders_how", outcome="info")


def _switch(cue: str, action: Action, question: Say) -> Intent:
    def act(wish: Wish, scene: Scene) -> Outcome:
        # "No reminders for R12" must not silence all the others.
        return _HOW if wish.request or wish.instruments or wish.when != When() else action

    return Intent(
        name=cue,
        role=Role.PROPOSER,
        cues=(cue,),
        also=("request",),
        rank=8,
        act=act,
        confirm=lambda action, scene: question,
        actions=(type(action),),
    )


INTENTS = (
    _switch("reminders_off", StopReminders(), Say("ask.confirm_reminders_off")),
    _switch("reminders_on", StartReminders(), Say("ask.confirm_reminders_on")),
    Intent(name="reminders", role=Role.PROPOSER, cues=("reminders",), rank=5, act=lambda wish, scene: _HOW),
)
