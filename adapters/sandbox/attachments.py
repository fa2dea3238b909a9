"""What Mattermost took over from Slack: message attachments, and the syntax of links in text from integrations."""

import re
from collections.abc import Iterator
from typing import Any

from adapters.sandbox.errors import ApiError
from adapters.sandbox.wire import Fields, Json, new_id, untyped

_TEXTS = (
    *("fallback", "color", "pretext", "author_name", "author_link", "author_icon"),
    *("title", "title_link", "text", "image_url", "thumb_url", "footer", "footer_icon"),
)


def stored_props(props: Json) -> Json:
    """Props as they are saved: attachments gain their defaults, and a wrongly typed one is silently dropped."""
    stored: Json = untyped(props)
    if (given := stored.get("attachments")) is not None:
        parsed = map(_attachment, given if isinstance(given, list) else [])
        stored["attachments"] = [attachment for attachment in parsed if attachment] or None
    return stored


def public_props(props: Json) -> Json:
    """Stored props without the buttons' `integration`, which not even their author may read back."""
    if not props.get("attachments"):
        return props
    return props | {"attachments": [_without_integrations(attachment) for attachment in props["attachments"]]}


def with_markdown_links(text: str) -> str:
    """Slack's `<url|title>` becomes `[title](url)`."""
    return re.sub(r"<([^\n<|>]+)\|([^|\n>]+)>", r"[\2](\1)", text)


def actions(props: Json) -> Iterator[Json]:
    for attachment in props.get("attachments") or []:
        yield from attachment.get("actions", [])


def _without_integrations(attachment: Json) -> Json:
    if "actions" not in attachment:
        return attachment
    shown = [{key: value for key, value in action.items() if key != "integration"} for action in attachment["actions"]]
    return attachment | {"actions": shown}


def _attachment(value: Any) -> Json | None:
    try:
        given = Fields(value, "attachment")
        attachment: Json = {"id": given.get("id", 0), **given.texts(*_TEXTS)}
        attachment["fields"] = [_field(item) for item in _items(given, "fields")] or None
        attachment["ts"] = value.get("ts")
        if buttons := [_action(item) for item in _items(given, "actions")]:
            attachment["actions"] = buttons
    except ApiError:
        return None
    return attachment


def _items(given: Fields, key: str) -> list[Any]:
    return [item for item in given.optional(key, list) or [] if item is not None]


def _field(value: Any) -> Json:
    title = Fields(value, "field").get("title", "")
    # Slack's clients send the flag as a string, so Mattermost takes both.
    short = str(value.get("short") or False).lower()
    if short not in ("true", "false"):
        raise ApiError(400, "", "short must be true or false")
    return {"title": title, "value": value.get("value"), "short": short == "true"}


def _action(value: Any) -> Json:
    given = Fields(value, "action")
    action = given.texts("id", "type", "name", "style", "data_source", "default_option")
    action["id"] = action["id"] or new_id()
    action["disabled"] = given.get("disabled", False)
    action["options"] = [Fields(item, "option").texts("text", "value") for item in _items(given, "options")]
    if (integration := given.optional("integration", dict)) is not None:
        target = Fields(integration, "integration")
        action["integration"] = {"url": target.get("url", ""), "context": target.optional("context", dict) or {}}
    return {key: item for key, item in action.items() if item}
