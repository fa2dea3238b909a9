"""The service's third verb. import-linter names the few modules that may use it: those that can prove who answered."""

from collections.abc import Callable, Sequence

from bot.service.service import Service, Source
from ledger.answering import answer_card
from ledger.cards.terms import Answer, Several
from ledger.core.callers import Caller
from ledger.core.refusals import Refusal
from ledger.core.tools import Result
from ledger.core.transaction import Transaction

Proven = tuple[Caller, Answer]


async def answer_cards(
    service: Service, prove: Callable[[Transaction], Sequence[Proven | Refusal]], source: Source
) -> Result:
    """`prove` runs in the same transaction, so a proof that can be used once is spent with the decision."""

    def step(tx: Transaction) -> Result:
        results = tuple(each if isinstance(each, Refusal) else answer_card(tx, *each) for each in prove(tx))
        return results[0] if len(results) == 1 else Several(results)

    return await service.write(step, source)
