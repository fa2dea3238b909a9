"""The console's page for what a post is about."""

from collections.abc import Mapping
from datetime import datetime
from urllib.parse import quote, urlsplit

from bot.chat.wording.inert import Markup
from bot.chat.wording.voice import Voice
from config.addresses import is_loopback
from ledger.core.lab import Lab
from ledger.core.notes import PUBLIC_URL
from ledger.mail.outbox import Outgoing
from ledger.overview import LabView


def page_of(lab: Lab, props: Mapping[str, str]) -> str | None:
    if (card := props.get("card")) and props["outcome"] in ("card", "info"):
        return f"approvals?card={card}"
    if (project := props.get("project")) and (name := props.get("topic") or props.get("message")):
        return f"projects/{project}/{name}"
    if start := props.get("start"):
        return f"calendar?day={lab.day_of(datetime.fromisoformat(start))}"
    return None


def link_to_page(view: LabView, post: Outgoing) -> Markup | None:
    """Only at an address where someone could sign in."""
    public, page = view.notes.get(PUBLIC_URL, ""), page_of(view.lab, post.props)
    if not (page and (public.startswith("https:") or is_loopback(urlsplit(public).hostname or ""))):
        return None
    url = Markup(quote(f"{public}/{page}", safe=":/?=%[]"))
    return Markup("\n" + Voice(view, post.to.reader)("router.open_page", url=url))
