"""What `lq agent add` prints before the token: the client's settings, and a paragraph of instructions."""

import textwrap

from adapters.mcp.endpoint import PATH
from bot.mcp.profiles import instructions_for
from config.addresses import Address
from config.settings import Settings
from ledger.people.agents.state import OutsideAgent

_ON_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}

_PAGE = """\
Added {name}: {what}. It works whenever `lq run` does, with no restart.

Where the agent runs, set {variable} to the token on the last line.{nearby}

Claude Code:
  claude mcp add --transport http {server} {url} --header "Authorization: Bearer ${variable}"

Codex, in ~/.codex/config.toml:
  [mcp_servers.{server}]
  url = "{url}"
  bearer_token_env_var = "{variable}"

Any other client: streamable HTTP at {url}, with the header `Authorization: Bearer TOKEN`.

For the agent's instructions file (CLAUDE.md, AGENTS.md):
{instructions}

The token is shown only now. If it is lost or leaks, run `lq agent revoke {name}` and add the agent again."""


def welcome(settings: Settings, agent: OutsideAgent) -> str:
    host, port = settings.listen
    local = f"http://{Address(_ON_LOOPBACK.get(host, host), port)}{PATH}"
    url = settings.public_url + PATH if settings.public_url else local
    in_hub = agent.profile == "hub"
    return _PAGE.format(
        name=agent.name,
        what=f"it takes part in the project {agent.project}" if in_hub else f"it proposes for @{agent.username}",
        # Two agents often run under one account, and must not pick up each other's token.
        variable="LABQUORUM_TOKEN_" + agent.name.upper().replace("-", "_"),
        server="labquorum-hub" if in_hub else "labquorum",
        url=url,
        nearby="" if url == local else f"\nOn this machine, {local} works too.",
        instructions=textwrap.fill(instructions_for(agent), 110, initial_indent="  ", subsequent_indent="  "),
    )
