"""What became of one post: from the ledger if it was stored, and else from where Mattermost says it is."""

from contextlib import AsyncExitStack

from adapters.mattermost.errors import Rejected
from adapters.mattermost.wire import Post
from bot.chat.wording.bots import Bot
from bot.mattermost.arrival import Clients, identify_both
from bot.mattermost.doctor.site import open_clients
from bot.operating.doctor.queues import STUCK_AFTER, reader_of
from bot.operating.doctor.report import Report, span
from config.settings import Settings
from ledger.cards.state import find_card
from ledger.core.store import Ledger
from ledger.core.transaction import Transaction
from ledger.mail import card_posts, cursors, inbox, outbox

_WHY_IGNORED = {
    "not_addressed": "it names neither bot, outside quotes and code. Start it with the bot's @name",
    "chatter": "it names neither bot, and was read as talk between people. Start it with the bot's @name",
    "not_written_by_a_person": "it came from a bot, webhook, app or other server. A person must write it",
    "not_an_active_person": "its author is a bot, deactivated or from another server. A member must write it",
    inbox.RATE_LIMITED: "its author was past LQ_MESSAGES_PER_MINUTE, and had been told. Send it again",
    "internal_error": "handling it failed. Search the log for its id, and send it again",
}


async def trace(report: Report, settings: Settings, ledger: Ledger, post: str, *, running: bool) -> None:
    with ledger.read() as tx:
        if _is_a_card(report, tx, post) or _was_stored(report, tx, post, running):
            return
        channel, beginning = tx.binding.channel if tx.binding else None, cursors.beginning(tx)
    async with AsyncExitStack() as stack:
        clients = await open_clients(settings.connection(), stack)
        bots = await identify_both(clients)
        found = await _fetch(clients, post)
        if found and found.user in {account.id for account in bots.values()}:
            answers = f" It answers the post {asked}." if (asked := found.labquorum.get("reply_to")) else ""
            report.ok("post", f"One of the bots wrote it.{answers}")
            return
        direct = {each.id for client in clients.values() for each in await client.channels() if each.is_direct}
    proposer = bots[Bot.PROPOSER].username
    if beginning is None:
        why = "`lq run` has not connected yet, and never answers older posts. Start it, and send the message again."
    elif found is None:
        why = (
            "neither bot can read it. It was deleted, or is on another site or in a conversation that they are not "
            f"in. Write to @{proposer} directly, or in the lab's channel."
        )
    elif found.channel != channel and found.channel not in direct:
        why = f"it is not in the lab's channel or a direct message to one bot. Write to @{proposer} in one of those."
    elif found.type:
        why = "it is a system message or a command's output. Write an ordinary message."
    elif found.created_at < beginning:
        why = "it is from before the first `lq run`, or the last restore. Send it again."
    elif not running:
        why = "`lq run` is not running. Start it, and it will catch up."
    else:
        why = "`lq run` has not caught up with it. Run `lq doctor`; if all is well, restart `lq run` to fetch it."
    report.fail("post", f"It was never seen: {why}")


def _is_a_card(report: Report, tx: Transaction, post: str) -> bool:
    handle = card_posts.card_in(tx, post)
    if card := find_card(tx.db, handle) if handle else None:
        state = "still open" if card.state == "open" else f"closed ({card.state})"
        report.ok("post", f"It is card {card.handle}, for {card.subject.id}, and is {state}.")
    return card is not None


def _was_stored(report: Report, tx: Transaction, post: str, running: bool) -> bool:
    fate = inbox.fate(tx, post)
    if fate is None:
        return False
    seen = f"It was received at {fate.received_at.astimezone(tx.lab.zone):%Y-%m-%d %H:%M:%S %Z}"
    handled = f"{seen} and answered: {fate.outcome}{f' ({fate.detail})' if fate.detail else ''}."
    age = tx.now - fate.received_at
    held_up = report.note if running and age <= STUCK_AFTER else report.fail
    fix = "If that lasts, run `lq doctor`." if running else "Start `lq run`."
    lost = [each for each in outbox.given_up(tx) if each.outgoing.cause == post]
    if fate.outcome is None:
        held_up("post", f"{seen}, and has waited {span(age)} to be handled. {fix}")
    elif fate.outcome == inbox.IGNORED:
        report.note("post", f"{seen} and ignored: {_WHY_IGNORED.get(fate.detail or '', fate.detail)}.")
    elif any(each.outgoing.cause == post for each in outbox.waiting(tx)):
        held_up("post", f"{handled} What it led to is not all delivered yet. {fix}")
    elif lost:
        what = f"Card {card}" if (card := lost[0].outgoing.card) else "A post that it led to"
        failure = f"{what} did not reach {reader_of(tx, lost[0])}: {lost[0].failure}"
        report.fail("post", f"{handled} {failure}. Run `lq doctor`.")
    else:
        report.ok("post", f"{handled} The answer was delivered.")
    if inbox.fate(tx, post, is_edit=True):
        report.note("post", "It was edited afterwards. An edit never acts: send a new message.")
    return True


async def _fetch(clients: Clients, post: str) -> Post | None:
    for client in clients.values():
        try:
            if found := await client.post(post):
                return found
        except Rejected as error:
            if error.status != 403:
                raise
    return None
