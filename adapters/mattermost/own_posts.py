"""What the bots themselves have posted, wherever that was."""

from collections.abc import AsyncIterator, Callable, Collection

from adapters.mattermost.errors import MattermostError, worth_retrying
from adapters.mattermost.rest import Client
from adapters.mattermost.wire import Channel, Post


async def own_posts(
    clients: Collection[Client], since: int = 0, unreadable: Callable[[str, MattermostError], None] | None = None
) -> AsyncIterator[Post]:
    """Each of their posts once, from every channel that one of them is in.

    A channel that the server will not show raises `MattermostError`, unless `unreadable` is there to be told.
    """
    bots = {(await client.me()).id for client in clients}
    for channel, client in (await channels_with_posts(clients, since)).items():
        try:
            async for post in client.posts_since(channel.id, since):
                if is_by(bots, post):
                    yield post
        except MattermostError as error:
            if unreadable is None or worth_retrying(error):
                raise
            unreadable(channel.id, error)


async def channels_with_posts(clients: Collection[Client], since: int) -> dict[Channel, Client]:
    """The channels that have a post from that time on, each with one account that is in it."""
    found = {each.id: (each, client) for client in clients for each in await client.channels()}
    return {channel: client for channel, client in found.values() if channel.last_post_at >= since}


def is_by(bots: Collection[str], post: Post) -> bool:
    # A webhook's post carries its owner's id, but anyone with the URL can send one.
    return post.user in bots and bool(post.labquorum) and not post.raw_props.get("from_webhook")
