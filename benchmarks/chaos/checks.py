"""What the server's own history and the ledger say afterwards."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from tests.support.processes import log_of, lq


@dataclass(frozen=True)
class Findings:
    totals: dict[str, int]
    faults: dict[str, int]  # Each must be 0.

    @property
    def passed(self):
        return not any(self.faults.values())


async def examine(lab, posts, approvals):
    channels = {post.channel for post in posts} | {lab.desk_channel}
    said = [post for channel in channels for post in await lab.said_in(channel)]
    answers = Counter(post.reply_to for post in said)
    requests = {f"R{number}" for number in range(1, approvals + 1)}
    bookings = [each.request for each in lab.bookings()]
    cards = [post for post in said if post.card]
    receipts = [post for post in said if post.user == lab.labops.id and post.outcome == "booked" and not post.reply_to]

    def not_once(found):
        counted = Counter(found)
        return sum(counted[each] != (each in requests) for each in requests | counted.keys())

    verify = await lq("audit", "verify", **lab.environment())
    totals = {"posts by people": len(posts), "posts by the bots": len(said), "bookings": len(bookings)}
    faults = {
        "posts with no answer": sum(answers[post.id] == 0 for post in posts),
        "posts with several answers": sum(answers[post.id] > 1 for post in posts),
        "answers out of order": _out_of_order(posts, said),
        "bot posts sent twice": len(said) - len({post.key for post in said}),
        "approvals without exactly one booking": not_once(bookings),
        "approvals without exactly one commit": not_once(each["data"]["request"] for each in lab.events("committed")),
        "requests without exactly one card": not_once(post.request for post in cards),
        "cards not rewritten as booked": sum(post.outcome != "booked" or bool(post.buttons) for post in cards),
        "requesters not told exactly once": not_once(post.request for post in receipts),
        "good clicks refused as forged": sum(line.get("code") == "bad_click" for line in log_of(lab)),
        "exceptions in the log": sum("exception" in line for line in log_of(lab)),
        "exit status of `lq audit verify`": verify.status,
    }
    return Findings(totals, faults)


def _out_of_order(posts, said):
    """Per person and channel. Two posts in one millisecond have no order."""
    answered_at = {post.reply_to: post.raw["create_at"] for post in said}
    times = defaultdict(list)
    for post in posts:
        if post.id in answered_at:
            times[post.user, post.channel].append(answered_at[post.id])
    return sum(later < earlier for each in times.values() for earlier, later in pairwise(each))
