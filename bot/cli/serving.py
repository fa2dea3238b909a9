"""Commands that run until they are stopped."""

import gc
from typing import Annotated

import typer

from bot.cli.shared import Refused, settings_and_logs, until_signalled

app = typer.Typer()


@app.command()
def run() -> None:
    """Run the service: the two bots if the lab has a Mattermost, the timers, and the door for agents."""
    import structlog

    from bot.wiring import run_service

    gc.freeze()  # Or each full collection would walk through every module, and stall a reply.
    until_signalled(run_service(settings_and_logs()))
    structlog.get_logger().info("stopped")


@app.command()
def sandbox(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8065,
    newest: Annotated[bool, typer.Option("--newest", help="Act as the newest Mattermost, not as 6.6.1.")] = False,
) -> None:
    """Run the stand-in Mattermost server alone, empty. The first account made on it is its admin."""
    import asyncio
    from contextlib import AsyncExitStack

    from adapters.sandbox import Sandbox

    async def serve() -> None:
        async with AsyncExitStack() as stack:
            try:
                box = await stack.enter_async_context(Sandbox(port=port, newest=newest))
            except OSError as error:
                raise Refused(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
            print(f"The sandbox is at {box.url}", flush=True)
            await asyncio.Event().wait()

    until_signalled(serve())
