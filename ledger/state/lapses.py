"""Which pending requests have run out of time. Lapsing itself is an event of `requests`."""

from datetime import datetime

import sqlalchemy as sa

from ledger.state.calendar import asks, bookings
from ledger.storage.statements import Database
from ledger.values import RequestId, UserId

sa.Index("requested_slots_by_end", asks.c.end)

_NOW = sa.bindparam("now", type_=asks.c.end.type)
_LATER = asks.alias("later")
_HELD_ALREADY = sa.exists().where(
    *(bookings.c[name] == asks.c[name] for name in ("request", "start", "end", "instrument"))
)
_MORE_TO_COME = sa.exists().where(_LATER.c.request == asks.c.request, _LATER.c.end > _NOW)
_RUN_OUT = (
    sa.select(asks.c.holder, asks.c.request)
    .where(asks.c.end <= _NOW, ~sa.and_(_HELD_ALREADY, _MORE_TO_COME))
    .order_by(asks.c.end)
)


def run_out(db: Database, now: datetime) -> list[tuple[UserId | None, RequestId]]:
    """Each request, with its holder, of which a slot that approval would add has ended."""
    return list(dict.fromkeys((row.holder, row.request) for row in db.execute(_RUN_OUT, {"now": now})))
