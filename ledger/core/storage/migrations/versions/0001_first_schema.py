"""The first schema. Times are text, as `2026-11-07T20:45:00Z`, or milliseconds where they are the server's."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _column(name: str, kind: Any = TEXT, *, key: bool = False, null: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=key, nullable=null, autoincrement=False)


def upgrade() -> None:
    op.create_table(
        "agent_calls",
        _column("agent", key=True),
        _column("key_hash", key=True),
        _column("call_hash"),
        _column("answer"),
        _column("at"),
        sa.Index("agent_calls_by_time", "at"),
    )
    op.create_table(
        "agents",
        _column("name", key=True),
        _column("profile"),
        _column("project"),
        _column("user_id", null=True),
        _column("username", null=True),
        _column("revoked", sa.Boolean),
    )
    op.create_table(
        "attendance",
        _column("project", key=True),
        _column("agent", key=True),
        _column("since"),
        _column("absence", null=True),
    )
    op.create_table(
        "bookings",
        _column("request", key=True),
        _column("start", key=True),
        _column("end"),
        _column("instrument"),
        _column("holder", null=True),
        _column("holder_name"),
        _column("revision", sa.Integer),
        _column("basis"),
        sa.Index("bookings_by_holder", "holder", "end"),
        sa.Index("bookings_by_instrument", "instrument", "end"),
        sa.Index("bookings_by_start", "start"),
    )
    op.create_table(
        "card_posts",
        _column("handle", key=True),
        _column("key"),
        _column("reply_to", null=True),
        _column("secrets"),
        _column("delivery"),
        _column("channel", null=True),
        _column("post", null=True),
        _column("posted_at", sa.BigInteger, null=True),
        sa.Index("card_posts_by_post", "post"),
    )
    op.create_table(
        "cards",
        _column("handle", key=True),
        _column("addressee"),
        _column("kind"),
        _column("subject"),
        _column("revision", sa.Integer),
        _column("hash"),
        _column("terms", null=True),
        _column("state"),
        _column("issued_at"),
        sa.Index("cards_by_state", "state", "kind", "subject"),
    )
    op.create_table(
        "conversations",
        _column("user_id", key=True),
        _column("place", key=True),
        _column("memory"),
        _column("address"),
        _column("follows_in", null=True),
        _column("expires_at"),
    )
    op.create_table("counters", _column("prefix", key=True), _column("last", sa.BigInteger))
    op.create_table("credentials", _column("agent", key=True), _column("hash"), _column("seq", sa.BigInteger))
    op.create_table("cursors", _column("channel", key=True), _column("position", sa.BigInteger))
    op.create_table(
        "deliveries",
        _column("project", key=True),
        _column("message", key=True),
        _column("recipient", key=True),
        _column("state"),
        sa.Index("deliveries_by_recipient", "project", "recipient", "state"),
    )
    op.create_table("displaced", _column("outage", key=True), _column("user_id", key=True))
    op.create_table("events", _column("seq", sa.BigInteger, key=True), _column("hash"), _column("body"))
    op.create_table(
        "faults",
        _column("id", key=True),
        _column("instrument"),
        _column("reporter"),
        _column("reporter_name"),
        _column("description", null=True),
    )
    op.create_table("feed_secrets", _column("hash", key=True), _column("feed"))
    op.create_table("feeds", _column("id", key=True), _column("user_id"), _column("instrument", null=True))
    op.create_table(
        "grants",
        _column("id", key=True),
        _column("scope"),
        _column("until"),
        _column("granted_by"),
        _column("granted_by_name"),
        _column("revoked", sa.Boolean),
    )
    head = op.create_table("head", _column("id", sa.Integer, key=True), _column("seq", sa.BigInteger), _column("hash"))
    op.create_table(
        "imported_occurrences", _column("mark", key=True), _column("request"), _column("start"), _column("end")
    )
    op.create_table(
        "inbox",
        sa.Column("number", SERIAL, primary_key=True),
        _column("post"),
        _column("is_edit", sa.Boolean),
        _column("user_id"),
        _column("channel"),
        _column("direct_with", null=True),
        _column("root"),
        _column("text"),
        _column("written_at", sa.BigInteger),
        _column("edited", sa.Boolean),
        _column("automated", sa.Boolean),
        _column("received_at"),
        _column("outcome", null=True),
        _column("detail", null=True),
        _column("counted", sa.Boolean),
        sa.UniqueConstraint("post", "is_edit", name="inbox_once"),
        sa.Index("inbox_by_outcome", "outcome", "user_id", "written_at"),
        sa.Index("inbox_by_user", "user_id", "written_at"),
    )
    op.create_table(
        "last_digest", _column("until", key=True), _column("grants_made", sa.Integer), _column("goes_on", sa.Boolean)
    )
    op.create_table(
        "memory",
        _column("project", key=True),
        _column("id", key=True),
        _column("place", sa.BigInteger),
        _column("body"),
        _column("status"),
        sa.Index("memory_in_order", "project", "place"),
    )
    op.create_table(
        "messages",
        _column("project", key=True),
        _column("id", key=True),
        _column("place", sa.BigInteger),
        _column("body"),
        _column("wants_answer", sa.Boolean),
        _column("thread"),
        _column("readers", null=True),
        sa.Index("messages_by_thread", "project", "thread", "place"),
        sa.Index("messages_in_order", "project", "place"),
    )
    op.create_table("notes", _column("name", key=True), _column("value"))
    op.create_table("nudged", _column("card", key=True), _column("urgently", sa.Boolean, key=True))
    op.create_table(
        "outages",
        _column("id", key=True),
        _column("instrument"),
        _column("start"),
        _column("end"),
        _column("reason", null=True),
        _column("ended", sa.Boolean),
        sa.Index("outages_by_ended", "ended"),
    )
    op.create_table(
        "outbox",
        sa.Column("number", SERIAL, primary_key=True),
        _column("lane"),
        _column("key"),
        _column("letter"),
        _column("queued_at"),
        _column("failure", null=True),
        sa.Index("outbox_by_lane", "failure", "lane", "number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "people",
        _column("user_id", key=True),
        _column("username"),
        _column("timezone", null=True),
        _column("language", null=True),
    )
    op.create_table("postings", _column("name", key=True), _column("key"), _column("shows"), _column("post", null=True))
    op.create_table("presence", _column("agent", key=True), _column("seen_at"))
    op.create_table(
        "projects",
        _column("name", key=True),
        _column("channel"),
        _column("channel_name"),
        _column("owner"),
        _column("owner_name"),
        _column("since", sa.BigInteger),
    )
    op.create_table("reminded", _column("request", key=True), _column("start", key=True), _column("user_id", key=True))
    op.create_table("reminders_off", _column("user_id", key=True))
    op.create_table(
        "request_revisions",
        _column("request", key=True),
        _column("revision", sa.Integer, key=True),
        _column("state"),
        _column("hash"),
        _column("content"),
        _column("reason", null=True),
        _column("kept", null=True),
        _column("changes", sa.Integer),
    )
    op.create_table(
        "requested_slots",
        _column("request", key=True),
        _column("start", key=True),
        _column("end"),
        _column("instrument"),
        _column("holder", null=True),
        _column("holder_name"),
        sa.Index("requested_slots_by_end", "end"),
        sa.Index("requested_slots_by_holder", "holder", "end"),
        sa.Index("requested_slots_by_instrument", "instrument", "end"),
    )
    op.create_table(
        "restores",
        _column("backup_seq", sa.BigInteger, key=True),
        _column("backup_at"),
        _column("restored_at", sa.BigInteger),
        _column("resumed_at", sa.BigInteger, null=True),
    )
    op.create_table(
        "seats", _column("instrument", key=True), _column("user_id"), _column("username"), _column("until", null=True)
    )
    op.create_table("setup", _column("name", key=True), _column("value"))
    op.create_table("spent_triggers", _column("trigger", key=True), _column("at"))
    op.create_table(
        "threads",
        _column("request", key=True),
        _column("place", key=True),
        _column("address"),
        _column("event", sa.BigInteger),
        sa.Index("threads_by_place", "place"),
    )
    op.create_table(
        "topics",
        _column("project", key=True),
        _column("id", key=True),
        _column("place", sa.BigInteger),
        _column("body"),
        _column("resolved_at", null=True),
        _column("watched", sa.Boolean),
        _column("noted", null=True),
        _column("look_at", null=True),
        sa.Index("topics_by_look", "look_at"),
        sa.Index("topics_in_order", "project", "place"),
        sa.Index("topics_watched", "watched", "project"),
    )
    op.create_table(
        "trainings", _column("user_id", key=True), _column("instrument", key=True), _column("until", null=True)
    )
    op.create_table(
        "vetoed_slots", _column("instrument", key=True), _column("end", key=True), _column("start", key=True)
    )
    op.create_table(
        "waitlist",
        _column("id", key=True),
        _column("user_id"),
        _column("instrument"),
        _column("start"),
        _column("end"),
        _column("is_window", sa.Boolean),
        _column("content"),
        _column("offered_at", null=True),
        sa.Index("waitlist_by_end", "end"),
    )
    op.bulk_insert(head, [{"id": 1, "seq": 0, "hash": "0" * 64}])
