"""`lq run`, `lq sandbox` and `lq demo`, which run until they are stopped."""

import gc
import signal
import threading
from contextlib import AsyncExitStack
from typing import Annotated

import typer

from bot.cli.shared import Refused, settings_and_logs, until_signalled


def run() -> None:
    """Run the service: the two bots if the lab has a Mattermost, the timers, and the door for agents."""
    import structlog

    from bot.wiring import run_service

    gc.freeze()  # Or each full collection would walk through every module, and stall a reply.
    until_signalled(run_service(settings_and_logs()))
    structlog.get_logger().info("stopped")


def sandbox(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1.")] = 8065,
    newest: Annotated[bool, typer.Option("--newest", help="Act as the newest Mattermost, not as 6.6.1.")] = False,
) -> None:
    """Run the stand-in Mattermost server alone, empty. The first account made on it is its admin."""
    import asyncio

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


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes any free one.")] = 8320,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Try it in a browser: a synthetic lab and the real bot. It needs no account, and keeps nothing."""
    import webbrowser

    from bot.demo.running import run_demo
    from config.logs import set_up_logging

    def announce(url: str) -> None:
        print(f"The demo is at {url}", flush=True)
        print("Its people are synthetic, and nothing is kept. Press Ctrl-C to stop.", flush=True)
        if not no_browser:
            # With a text browser, opening does not return until the browser is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    # Closing the terminal should leave no folder behind either. Under nohup the signal stays ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    set_up_logging("auto", "error")
    until_signalled(run_demo(port, announce))
