"""One card for several things of a kind, such as three cancellations or a weekly outage."""

from collections.abc import Sequence
from dataclasses import replace

from ledger.cards.state import Card, Subject
from ledger.cards.terms import Several, Terms, put_on_card, subject_of, terms_of, terms_on
from ledger.core.refusals import Refusal, Refused
from ledger.core.tools import Result
from ledger.core.transaction import Transaction
from ledger.core.values import UserId

MOST_PARTS = 60


class TooManyParts(Refusal):
    code = "too_many_parts"
    limit: int = MOST_PARTS


class BundleCard(Result):
    parts: tuple[tuple[Card, Terms | Result], ...]  # Each as if it had a card of its own.


class BundleTerms(Terms):
    kind = "bundle"
    parts: tuple[Subject, ...]

    def may_be_decided_by(self, tx: Transaction, user: UserId | None) -> bool:
        return all(terms_of(each).may_be_decided_by(tx, user) for each in self.parts)

    def approve(self, tx: Transaction, card: Card) -> Result:
        shown = [terms_of(each) for each in self.parts]
        if (now := [each.as_of_now(tx) for each in shown]) != shown:
            return put_all_on_card(tx, card.addressee, now)
        results = tuple(_approved(tx, card, each) for each in shown)
        return results[0] if all(isinstance(each, Refusal) for each in results) else Several(results)

    def view(self, tx: Transaction, card: Card) -> Result:
        alone = (replace(card, subject=each) for each in self.parts)
        return BundleCard(tuple((each, terms_on(each).view(tx, each)) for each in alone))


def _approved(tx: Transaction, card: Card, part: Terms) -> Result:
    """An earlier part may stand in its way, and that one is done by now."""
    try:
        return part.approve(tx, card)
    except Refused as refused:
        return refused.refusal


def put_all_on_card(tx: Transaction, addressee: UserId | None, terms: Sequence[Terms]) -> Result:
    parts = tuple(dict.fromkeys(map(subject_of, terms)))
    if len(parts) > MOST_PARTS:
        return TooManyParts()
    return put_on_card(tx, addressee, terms[0] if len(parts) == 1 else BundleTerms(parts=parts))
