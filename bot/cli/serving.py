"""`lq start`, `lq run`, `lq sandbox` and `lq demo`, which run until they are stopped."""

import gc
import signal
import sys
import threading
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.shared import Refused, open_ledger, settings_and_logs, until_signalled, write_lab_file

if TYPE_CHECKING:
    from config.settings import Settings


def start(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="In place of LQ_LISTEN's, which is 8321.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Make a lab in this folder if it has none, run it, and open its console."""
    from bot.cli.records import init
    from bot.operating.people import console_url, sign_in_link
    from bot.service.listening import bind
    from bot.wiring import run_service
    from config.addresses import Address
    from config.lab_edits import blank_text
    from ledger.people.approvers.authority import authority
    from ledger.people.roster.names import name_of

    settings = settings_and_logs()
    if not settings.key_file.exists():
        if not (settings.lab_file.exists() or settings.names_mattermost or _has_a_ledger(settings)):
            write_lab_file(settings, blank_text().encode())
        init()
    settings = settings.model_copy(update={"listen": Address(settings.listen.host, port or settings.listen.port)})

    def announce() -> None:
        with open_ledger(settings) as ledger:
            url, link = console_url(settings, ledger), None
            with ledger.read() as tx:
                pi = name_of(tx, authority(tx).pi)
            if not settings.names_mattermost and (sys.stdout.isatty() or not no_browser):
                link = sign_in_link(settings, ledger)
        print(f"The console is at {url}/. Press Ctrl-C to stop.", flush=True)
        if link and sys.stdout.isatty():  # Elsewhere it could end up in a log.
            print(f"This link signs in the PI, once, within 15 minutes:\n{link}", flush=True)
        elif not settings.names_mattermost:
            print(f"For a link that signs the PI in, run `lq login {pi}` in this folder.", flush=True)
        if not no_browser:
            _open(link or url)
        _warm_up(settings)

    with bind(*settings.listen, "--port") as listening:
        until_signalled(run_service(settings, listening, on_start=announce))


def _warm_up(settings: "Settings") -> None:
    """The first message would wait a second for the reader's tables, and later ones for each collection of garbage."""
    from bot.chat.grammar.reading import Scene
    from bot.chat.reader.reader import read
    from ledger.core.callers import Role
    from ledger.core.errors import StorageFault

    with suppress(StorageFault), open_ledger(settings) as ledger, ledger.read() as tx:
        read("tomorrow 9-11", Scene(tx.lab, tx.now, Role.PROPOSER, "", tx.lab.language))
    gc.collect()
    gc.freeze()
    # By default a thread waits 5 ms after each statement, behind one that reads a long text.
    sys.setswitchinterval(0.0005)


def _has_a_ledger(settings: "Settings") -> bool:
    from ledger.core.errors import LedgerError

    with suppress(LedgerError), open_ledger(settings):
        return True
    return False


def _open(url: str) -> None:
    import webbrowser

    # With a text browser, opening does not return until the browser is closed.
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def run() -> None:
    """Run the service: the two bots if the lab has a Mattermost, the console, the timers, and the door for agents."""
    import structlog

    from bot.wiring import run_service

    settings = settings_and_logs()
    until_signalled(run_service(settings, on_start=partial(_warm_up, settings)))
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
    from bot.demo.running import run_demo
    from config.logs import set_up_logging

    def announce(url: str) -> None:
        print(f"The demo is at {url}", flush=True)
        print("Its people are synthetic, and nothing is kept. Press Ctrl-C to stop.", flush=True)
        if not no_browser:
            _open(url)

    # Closing the terminal should leave no folder behind either. Under nohup the signal stays ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    set_up_logging("auto", "error")
    until_signalled(run_demo(port, announce))
