"""A button click: the signed callback to its integration, and what the answer does to the post."""

import asyncio
import base64
import socket
from contextlib import suppress
from ipaddress import ip_address, ip_network

import httpx2
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from adapters.sandbox import posting
from adapters.sandbox.attachments import actions, with_markdown_links
from adapters.sandbox.errors import ApiError, found
from adapters.sandbox.model import Post, User
from adapters.sandbox.state import State
from adapters.sandbox.wire import Fields, Json, decode, encode, new_id, now

CALLBACK_SECONDS = 30
_SURVIVING_PROPS = ("from_webhook", "override_username", "override_icon_url")


async def click(state: State, user: User, post: Post, action_id: str, selected_option: str) -> str:
    """Deliver one click, never retrying, and return the part of the trigger id that the clicker gets to see."""
    action = next((action for action in actions(post.props) if action["id"] == action_id), {})
    integration: Json = found(action.get("integration"), "api.post.do_action.action_id.app_error", "action")
    channel, nonce = state.channels[post.channel_id], new_id()
    callback: Json = {
        "user_id": user.id,
        "user_name": user.username,
        "channel_id": channel.id,
        "channel_name": channel.name,
        "team_id": channel.team_id,
        "team_domain": state.teams[channel.team_id].name if channel.team_id else "",
        "post_id": post.id,
        "trigger_id": _trigger_id(state, nonce, user, channel.id),
        "type": action.get("type", ""),
        "data_source": "",
    }
    context = integration["context"]
    if callback["type"] == "select" and selected_option:
        context = context | {"selected_option": selected_option}
        callback["data_source"] = action.get("data_source", "")
    if context:
        callback["context"] = context
    props_when_clicked = post.props
    answer = await _call(state, integration["url"], callback)
    _apply(state, user, post, props_when_clicked, answer)
    return nonce


def _trigger_id(state: State, nonce: str, user: User, channel_id: str) -> str:
    signed = (f"{nonce}:{user.id}:{now()}:" + (f"{channel_id}:" if state.newest else "")).encode()
    signature = state.signing_key.sign(signed, ec.ECDSA(hashes.SHA256()))
    return base64.b64encode(signed + base64.b64encode(signature)).decode()


def _failed() -> ApiError:
    # The reason reaches only the real server's log, so the clicker learns no more here either.
    return ApiError(400, "api.post.do_action.action_integration.app_error", "Action integration error.")


async def _call(state: State, url: str, callback: Json) -> bytes:
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": "Mattermost-Bot/1.1"}
    try:
        async with asyncio.timeout(CALLBACK_SECONDS):
            request = httpx2.Request("POST", url, content=encode(callback), headers=headers)
            if not await _is_allowed(state, request.url.host):
                raise _failed()
            insecure = state.settings["ServiceSettings.EnableInsecureOutgoingConnections"]
            verify = request.url.scheme == "https" and not insecure
            # A transport, because a client would log the URL.
            async with httpx2.AsyncHTTPTransport(verify=verify, trust_env=False) as transport:
                response = await transport.handle_async_request(request)
                body = await response.aread()
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError):
        raise _failed() from None
    if response.status_code != 200:
        raise _failed()
    return body


async def _is_allowed(state: State, host: str) -> bool:
    """An internal address must be listed, either as the URL spells it or within a CIDR range."""
    listed = state.settings["ServiceSettings.AllowedUntrustedInternalConnections"].replace(",", " ").split()
    if host in listed:
        return True
    ranges = []
    for entry in listed:
        if "/" in entry:
            with suppress(ValueError):
                ranges.append(ip_network(entry, strict=False))
    records = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = [ip_address(record[4][0]) for record in records]
    return all(address.is_global or any(address in each for each in ranges) for address in addresses)


def _apply(state: State, user: User, post: Post, old_props: Json, body: bytes) -> None:
    try:
        answer = Fields({} if body.strip() == b"null" or not body else decode(body), "answer")
        text, verbatim = answer.get("ephemeral_text", ""), answer.get("skip_slack_parsing", False)
        update = answer.optional("update", dict)
        change = Fields(update or {}, "update")
        message, props = change.get("message", ""), change.optional("props", dict)
    except ApiError:
        raise _failed() from None
    if update is not None:
        if props is not None:
            props = {key: value for key, value in props.items() if key not in _SURVIVING_PROPS}
            props |= {key: old_props[key] for key in _SURVIVING_PROPS if key in old_props}
        # Without props, those from before the callback are written back, even over a patch made meanwhile.
        posting.edit(state, state.post(post.id), message=message, props=old_props if props is None else props)
    if text:
        text = text if verbatim else with_markdown_links(text)
        note = Post(user_id=user.id, channel_id=post.channel_id, root_id=post.root_id or post.id, message=text)
        posting.ephemeral(state, user.id, note)
