"""Connecting a lab that began without Mattermost. A name proves nothing, so the operator confirms every pair."""

from collections.abc import Mapping

from adapters.mattermost.rest import Client
from adapters.mattermost.wire import User
from bot.mattermost.arrival import find_channel
from bot.mattermost.setup.place import Place
from bot.operating.asking import Operator
from bot.operating.commands import open_ledger, operate
from config.errors import ConfigError
from config.lab_file import save_to_lab_file
from ledger.core.callers import LAB_PROJECT
from ledger.core.refusals import Refusal
from ledger.core.setup import Binding
from ledger.core.values import UserId
from ledger.operating.binding import AccountHasRecords, ConnectChat, unlinked
from ledger.people.approvers.authority import authority
from ledger.people.projects import all_projects
from ledger.people.roster.state import Link, Member

Pairs = Mapping[str, str | None]  # An account's username, or none, by the name on the roster.


async def connect(client: Client, place: Place, given: Pairs, operator: Operator) -> str:
    """Returns the PI's username. Nothing is recorded until every pair is confirmed.

    In a lab that is connected already, only those who are named are linked.
    """
    lab, settings, binding = place.lab, place.settings, place.binding
    team, channel = await find_channel(client, lab)
    accounts = {each.username: each for each in await client.members(channel) if each.may_act}
    with open_ledger(settings) as ledger, ledger.sole_runner():
        with ledger.read() as tx:
            members, pi = unlinked(tx), authority(tx).pi.user
            unplaced = [each.name for each in all_projects(tx) if not each.channel and each.name != LAB_PROJECT]
        if strangers := given.keys() - {each.holder.name.raw for each in members.values()}:
            raise ConfigError(
                f"--link names @{min(strangers)}, who is not on the roster, or has an account already. "
                "`lq person list` shows the roster."
            )
        members = {user: each for user, each in members.items() if not binding or each.holder.name.raw in given}
        links = _links(members, pi, accounts, given, operator)
        operator.confirm([_outcome(each, links.get(user)) for user, each in members.items()])
        assert pi is not None
        where = {"team": team, "team_name": lab.team, "channel": channel, "channel_name": lab.channel}
        binding = binding or Binding(pi=pi, pi_name=links[pi].username, **where)
        result = operate(ledger, ConnectChat(binding=binding, links=tuple(links.values())))
    if isinstance(result, AccountHasRecords):
        raise ConfigError(
            f"Nothing was linked: @{result.username} has records already, such as a request, a training or a setting, "
            "and two people's cannot merge. The account can go on as it is: at the desk, cancel what the former "
            "member still holds, and record their trainings for the account."
        )
    if isinstance(result, Refusal):
        raise ConfigError("Nothing was connected, since the roster changed meanwhile. Run `lq setup` again.")
    print("The lab is connected. From now on, its members are those of its channel.")
    if unplaced:
        print(f"These projects have no channel, so only their owners' cards reach Mattermost: {', '.join(unplaced)}.")
    if lab.pi != binding.pi_name:
        save_to_lab_file(settings.lab_file, {"pi": binding.pi_name})
    return binding.pi_name


def _links(
    members: Mapping[UserId, Member], pi: UserId | None, accounts: Mapping[str, User], given: Pairs, operator: Operator
) -> dict[UserId, Link]:
    links: dict[UserId, Link] = {}
    unanswered = []
    for user, member in sorted(members.items(), key=lambda each: (each[0] != pi, each[1].holder.name.raw)):
        answer = _username_for(member, accounts, {each.username for each in links.values()}, given, operator)
        if answer is None and member.former:
            continue
        if answer is None:
            unanswered.append(f"--link {member.holder.name.raw}=ACCOUNT")
        elif answer:
            links[user] = Link(user=user, account=accounts[answer].id, username=answer)
        elif user == pi:
            raise ConfigError(
                "Nothing was connected: the PI needs an account in the lab's channel, or nobody could approve."
            )
    if unanswered:
        raise ConfigError(
            "Nothing was connected: nobody has confirmed whose account is whose, and --yes does not. Run `lq setup` "
            f"on a terminal, or add {' '.join(unanswered)}. Leave ACCOUNT out for a member who has none."
        )
    return links


def _username_for(
    member: Member, accounts: Mapping[str, User], taken: set[str], given: Pairs, operator: Operator
) -> str | None:
    """Empty if they have no account, and None if there is no answer."""
    name = member.holder.name.raw

    def read(answer: str) -> str:
        wanted = name if answer.lower() in ("y", "yes") else answer.lower().removeprefix("@")
        if answer.lower() in ("n", "no"):
            return ""
        if wanted in taken:
            raise ValueError(f"would be @{wanted}, who is also given for someone else.")
        if wanted not in accounts:
            raise ValueError(
                f"would be @{wanted}, who is not an active person in the lab's channel. Check the name, or add them."
            )
        return wanted

    if name in given:
        try:
            return read(f"@{given[name]}" if given[name] else "no")
        except ValueError as error:
            raise ConfigError(f"Nothing was connected: --link for {name} {error}") from None
    who = f"{name} (a former member)" if member.former else name
    question = (
        f"Is the roster's {who} Mattermost's @{name}? [y, n or their username] "
        if name in accounts.keys() - taken
        else f"Which Mattermost user is the roster's {who}? [their username, or n for none] "
    )
    answer = operator.ask_for(question, read)
    # A stray Enter must not lose the answers so far.
    return operator.ask_for(question, read) if answer is None and operator.at_terminal else answer


def _outcome(member: Member, link: Link | None) -> str:
    name = member.holder.name.raw
    return (
        f"give the records and authority of {name} to @{link.username}"
        if link
        else f"keep {name} as a former member (if they get an account, run `lq setup --link {name}=ACCOUNT` "
        "before they book)"
    )
