"""A database may commit a write and then lose the connection, so that the bot takes it for failed."""

from contextlib import contextmanager

from ledger.core.errors import StorageFault
from ledger.core.store import Ledger


async def test_a_click_whose_commit_went_unanswered_is_told_that_it_booked(lab, monkeypatch):
    _, card = await lab.request()
    write, lost = Ledger.write, []

    @contextmanager
    def losing_one_answer(ledger):
        with write(ledger) as tx:
            yield tx
        if tx.recorded and not lost:
            lost.append(tx.head)
            raise StorageFault("server closed the connection unexpectedly")

    monkeypatch.setattr(Ledger, "write", losing_one_answer)
    await lab.rao.click(card, "approve")

    assert (len(lost), len(lab.bookings())) == (1, 1)
    assert [post.text for post in await lab.told_by_desk() if post.outcome == "refused"] == []
