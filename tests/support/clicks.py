"""What a forger can get hold of: a leaked secret, and triggers harvested with a button of their own."""

import asyncio
from contextlib import asynccontextmanager, suppress

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from bot.mattermost.proof import CLICK_PATH
from bot.service.listening import bind, serve
from ledger.cards.terms import Option
from ledger.mail import card_posts


def secret_of(lab, card, option=Option.APPROVE):
    return lab.read(lambda tx: card_posts.find(tx, card.card)).secrets[option]


async def decoy_button(lab, url, context, channel=None):
    """A student's post, or in another channel an admin's, with a button that goes where its author likes."""
    button = {"id": "approve", "type": "button", "name": "Lunch?", "integration": {"url": url, "context": context}}
    author, channel = (lab.admin, channel) if channel else (lab.sam, lab.channel)
    return await author.post(channel, "lunch?", type="slack_attachment", props={"attachments": [{"actions": [button]}]})


class Forger:
    def __init__(self, lab, url, collected):
        self._lab, self._url, self._collected = lab, url, collected

    async def trigger_of(self, who, channel=None):
        await who.click(await decoy_button(self._lab, self._url, {}, channel), "approve")
        return self._collected.pop()

    async def callback(self, card, **changes):
        """Right in every way, unless changed."""
        lab = self._lab
        body = {"user_id": lab.rao.id, "post_id": card.id, "channel_id": card.channel, "type": "button"}
        body |= {
            "trigger_id": await self.trigger_of(lab.rao, card.channel),
            "context": {"card": card.card, "secret": secret_of(lab, card)},
        }
        return {name: value for name, value in (body | changes).items() if value is not None}

    async def send(self, body):
        reply = await self._lab.site.http.post(self._lab.url + CLICK_PATH, json=body)
        assert reply.status_code == 200, reply.text
        return reply.json()["ephemeral_text"]


@asynccontextmanager
async def open_forger(lab):
    collected = []

    async def collect(request):
        collected.append((await request.json())["trigger_id"])
        return JSONResponse({})

    with bind("127.0.0.1", 0) as listening:
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/"
        task = asyncio.create_task(serve(Starlette(routes=[Route("/", collect, methods=["POST"])]), listening))
        try:
            yield Forger(lab, url, collected)
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
