"""Where each person stopped in their last long list, so that `more` goes on from there, in any thread."""

from bot.chat.grammar.reading import Offer
from bot.chat.wording.catalogue import catalogue
from ledger.core.lab import LANGUAGES
from ledger.core.transaction import Transaction
from ledger.core.values import Record
from ledger.mail import threads
from ledger.mail.outbox import Address


class NextPage(Record):
    calls: tuple[Offer, ...]  # They only read, and are run again with the rights that the person has then.
    project: str | None
    page: int


def asks_for_more(text: str) -> bool:
    said = text.strip(" \n`.!?。！？").casefold()
    return any(said in catalogue(each)["form.asks_for_more"].split(", ") for each in LANGUAGES)


def next_page(tx: Transaction, to: Address) -> NextPage | None:
    kept = threads.conversation_at(tx, _place(to))
    return NextPage.model_validate_json(kept.memory) if kept else None


def note(tx: Transaction, to: Address, following: NextPage | None) -> None:
    if following:
        threads.keep(tx, _place(to), following.model_dump_json())
    else:
        threads.forget(tx, _place(to))


def _place(to: Address) -> Address:
    return Address(bot=to.bot, reader=to.reader, root="list")
