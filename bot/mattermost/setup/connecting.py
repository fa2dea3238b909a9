"""Connecting a lab that began without Mattermost. A name proves nothing, so the operator confirms every pair."""

from collections.abc import Mapping

from adapters.mattermost.rest import Client
from adapters.mattermost.wire import User
from bot.mattermost.arrival import find_channel
from bot.mattermost.setup.asking import Operator
from bot.mattermost.setup.place import Place
from bot.operating.commands import open_ledger, operate
from config.errors import ConfigError
from config.lab_file import save_to_lab_file
from ledger.core.refusals import Refusal
from ledger.core.setup import Binding
from ledger.core.values import UserId
from ledger.operating.binding import ConnectChat
from ledger.people.approvers.authority import authority
from ledger.people.roster.state import Link, Member, roster

Pairs = Mapping[str, str | None]  # An account's username, or none, by the name on the roster.


async def connect(client: Client, place: Place, given: Pairs, operator: Operator) -> str:
    """Returns the PI's username. Nothing is recorded until every pair is confirmed."""
    lab, settings = place.lab, place.settings
    team, channel = await find_channel(client, lab)
    free = {each.username: each for each in await client.members(channel) if each.may_act}
    with open_ledger(settings) as ledger, ledger.sole_runner():
        with ledger.read() as tx:
            members, pi = roster(tx.db), authority(tx).pi.user
        if strangers := given.keys() - {each.holder.name.raw for each in members.values()}:
            raise ConfigError(
                f"--link names @{min(strangers)}, who is not on the roster. `lq person list` shows who is."
            )
        links: dict[UserId, Link] = {}
        for user, member in sorted(members.items(), key=lambda each: (each[0] != pi, each[1].holder.name.raw)):
            if account := _account_of(member, free, given, operator):
                links[user] = Link(user=user, account=free.pop(account.username).id, username=account.username)
            elif user == pi:
                raise ConfigError(
                    "Nothing was connected: the PI needs an account in the lab's channel, or nobody could approve."
                )
        operator.confirm([_outcome(each, links.get(user)) for user, each in members.items()])
        assert pi is not None
        where = {"team": team, "team_name": lab.team, "channel": channel, "channel_name": lab.channel}
        binding = Binding(pi=pi, pi_name=links[pi].username, **where)
        if isinstance(operate(ledger, ConnectChat(binding=binding, links=tuple(links.values()))), Refusal):
            raise ConfigError("Nothing was connected, since the roster changed meanwhile. Run `lq setup` again.")
    print("The lab is connected. From now on, its members are those of its channel.")
    if lab.pi != binding.pi_name:
        save_to_lab_file(settings.lab_file, {"pi": binding.pi_name})
    return binding.pi_name


def _account_of(member: Member, free: Mapping[str, User], given: Pairs, operator: Operator) -> User | None:
    name = member.holder.name.raw

    def read(answer: str) -> tuple[User | None]:
        wanted = name if answer.lower() in ("y", "yes") else answer.lower().removeprefix("@")
        if answer.lower() in ("n", "no"):
            return (None,)
        if wanted not in free:
            raise ValueError(
                f"would be @{wanted}, who is not an active person in the lab's channel, or is linked already."
            )
        return (free[wanted],)

    if name in given:
        try:
            return read(f"@{given[name]}" if given[name] else "no")[0]
        except ValueError as error:
            raise ConfigError(f"Nothing was connected: --link for {name} {error}") from None
    who = f"{name} (a former member)" if member.former else name
    question = (
        f"Is the roster's {who} Mattermost's @{name}? [y, n or their username] "
        if name in free
        else f"Which Mattermost user is the roster's {who}? [their username, or n for none] "
    )
    if (answer := operator.ask_for(question, read)) is None:
        raise ConfigError(
            f"Nothing was connected: nobody has confirmed which account is {name}'s, and --yes does not. "
            f"Run `lq setup` on a terminal, or add --link {name}=ACCOUNT (--link {name}= for none)."
        )
    return answer[0]


def _outcome(member: Member, link: Link | None) -> str:
    name = member.holder.name.raw
    return (
        f"give the records and authority of {name} to @{link.username}"
        if link
        else f"keep {name} as a former member, with no account"
    )
