"""What stands between `lq run` and being ready, and the figures that `/metrics` shows."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

_REPLY_BUCKETS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 600)


class Health:
    def __init__(self) -> None:
        self.problems: dict[str, str] = {}
        self._local: set[str] = set()
        self.notes: dict[str, str] = {}  # What `/readyz` names, although the bot is ready.
        self.registry = registry = CollectorRegistry()
        self.handled = Counter("lq_posts_handled", "Posts handled, by outcome", ["outcome"], registry=registry)
        self.reply_seconds = Histogram(
            "lq_reply_seconds", "From a post's writing to its answer's", buckets=_REPLY_BUCKETS, registry=registry
        )
        self.connected = Gauge("lq_connected", "1 while the bot's socket is up", ["bot"], registry=registry)
        self.given_up = Counter("lq_posts_given_up", "Posts that could not be delivered", registry=registry)
        self.waiting = Gauge("lq_queue_length", "Posts waiting in the inbox or outbox", ["queue"], registry=registry)
        self.inbox_age = Gauge("lq_inbox_age_seconds", "Age of the oldest unhandled post", registry=registry)
        self.outbox_age = Gauge("lq_outbox_age_seconds", "Age of the oldest undelivered post", registry=registry)

    @property
    def holds_timers(self) -> bool:
        return bool(self.problems.keys() - self._local)

    def trouble(self, part: str, reason: str, *, local: bool = False) -> bool:
        """True if that is news, and so worth a log line. A `local` problem is one channel's, and stops no timer."""
        (self._local.add if local else self._local.discard)(part)
        is_news = self.problems.get(part) != reason
        self.problems[part] = reason
        return is_news

    def well(self, part: str) -> bool:
        """True if it was not before."""
        return self.problems.pop(part, None) is not None
