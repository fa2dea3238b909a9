"""An OpenAI-compatible server on loopback that says what a test tells it to, and keeps what it was sent."""

import asyncio
import json
from collections import deque
from contextlib import asynccontextmanager, suppress

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from bot.service.listening import bind, serve

ASKED, SERVED = "tiny", "tiny-2026-05-01"
PROSE = "It is booked, trust me"
UNREAD = "zorble the frobnitz"  # The reader knows none of it.
MONDAY = {"instrument": "INS-01", "start": "2026-11-09T14:00", "end": "2026-11-09T15:00"}


def says(*calls, text=PROSE, model=SERVED):
    """A completion with these calls, each a name and its arguments. It always has prose too."""
    listed = [
        {
            "id": f"call_{number}",
            "type": "function",
            "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
        }
        for number, (name, arguments) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": text, "tool_calls": listed or None}
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop", "message": message}
    return JSONResponse({"id": "c", "object": "chat.completion", "created": 1, "model": model, "choices": [choice]})


def calls(name, /, **arguments):
    return says((name, arguments))


class Model:
    """`script` holds a response for each request to come, or a future of one."""

    def __init__(self, port):
        self.script, self.requests, self.headers = deque(), [], []
        self.settings = {"model": ASKED, "model_url": f"http://127.0.0.1:{port}/v1"}
        self._held = []

    def will(self, *responses):
        self.script.extend(responses)

    def will_hang(self):
        """Returns the future that it waits for."""
        self._held.append(asyncio.get_running_loop().create_future())
        self.will(self._held[-1])
        return self._held[-1]

    def let_go(self):
        for each in self._held:
            if not each.done():
                each.set_result(says())

    @property
    def heard(self):
        return [request["messages"][1]["content"] for request in self.requests]

    async def complete(self, request):
        self.requests.append(await request.json())
        self.headers.append(request.headers)
        response = self.script.popleft() if self.script else says()
        return await response if isinstance(response, asyncio.Future) else response


@asynccontextmanager
async def open_model():
    with bind("127.0.0.1", 0) as listening:
        model = Model(listening.getsockname()[1])
        application = Starlette(routes=[Route("/v1/chat/completions", model.complete, methods=["POST"])])
        serving = asyncio.create_task(serve(application, listening))
        try:
            yield model
        finally:
            model.let_go()
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving
