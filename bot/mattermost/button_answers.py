"""A button under one of the bot's questions says one word for whoever was asked, as if they had typed it.

It never answers a card: it goes through the inbox and the conversation, like any message.
"""

import hmac
import json

from adapters.mattermost.clicks import TriggerChecker
from adapters.mattermost.wire import Callback
from bot.chat.sending.mail import memory_of
from bot.chat.wording.voice import Voice
from bot.mattermost.intake import Intake
from bot.mattermost.workspace import Workspace
from bot.service.service import Service
from ledger.core.values import UserText
from ledger.mail import threads
from ledger.mail.inbox import Incoming
from ledger.mail.outbox import Address
from ledger.overview import LabView

MARK = "answer"  # In place of a card's handle.


class ButtonAnswers:
    def __init__(
        self, workspace: Workspace, service: Service, intake: Intake, checker: TriggerChecker | None, key: bytes
    ) -> None:
        self._workspace, self._service, self._intake = workspace, service, intake
        self._checker, self._key = checker, key

    def context(self, to: Address, question: str, word: str) -> tuple[str, str]:
        """What the button carries: the mark, and its answer with a seal."""
        said = json.dumps([to.bot, to.reader, to.root, to.direct, question, word])
        return MARK, self._seal(said) + said

    def _seal(self, said: str) -> str:
        return hmac.digest(self._key, said.encode(errors="replace"), "sha256").hex()[:32]

    async def clicked(self, click: Callback) -> str:
        """Returns what the clicker is told."""
        workspace, user, said = self._workspace, self._workspace.accounts.user(click.user), click.secret[32:]
        voice = Voice(await self._service.read(LabView.of), user)
        is_signed = self._checker is None or self._checker.nonce_of(click, workspace.server.now()) is not None
        is_sealed = hmac.compare_digest(self._seal(said).encode(), click.secret[:32].encode(errors="replace"))
        if not (is_signed and is_sealed):
            return voice("refusal.bad_click")
        bot, reader, root, direct, question, word = json.loads(said)
        if reader != user:
            return voice("router.not_your_question")
        to = Address(bot=bot, reader=user, channel=click.channel, root=root, direct=direct)
        if memory_of(await self._service.read(lambda tx: threads.conversation_at(tx, to))).question != question:
            return voice("router.old_question")
        text = UserText(word if direct else f"@{workspace.names[bot]} {word}")
        # Under the question's own id, so that of two clicks only the first counts.
        await self._intake.store(
            [Incoming(click.post, user, click.channel, bot if direct else None, root, text, workspace.server.now())]
        )
        return ""
