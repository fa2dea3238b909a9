"""What `lq agent add` prints before the token: the client's settings, and a paragraph of instructions."""

import json
import textwrap

from adapters.mcp.endpoint import PATH
from bot.mcp.profiles import instructions_for
from bot.service.tokens import variable_for
from ledger.people.agents.state import OutsideAgent

_PAGE = """\
Added {name}: {what}. It works whenever `lq run` does, with no restart.

Where the agent runs, set {variable} to the token on the last line.{nearby}

Claude Code:
  claude mcp add --transport http {server} {url} --header "Authorization: Bearer ${variable}"

Codex, in ~/.codex/config.toml:
  [mcp_servers.{server}]
  url = "{url}"
  bearer_token_env_var = "{variable}"

Gemini CLI, in ~/.gemini/settings.json:
  {gemini}

Any other client: streamable HTTP at {url}, with the header `Authorization: Bearer TOKEN`.
{watch}
For the agent's instructions file (CLAUDE.md, AGENTS.md, GEMINI.md):
{instructions}

The token is shown only now. If it is lost or leaks, run `lq agent revoke {name}{project}` and add the agent again."""

_HEADLESS = {"claude": "claude --allowedTools mcp__{server} -p", "gemini": "gemini --skip-trust -p"}
_WATCH = """
To wake it when it has something to do, run this in the folder where it works:
  lq agent watch {name}{project} --url {url} -- {client} "Call briefing, and do what it lists."
"""


def welcome(local_url: str, public_url: str | None, agent: OutsideAgent, *, is_elsewhere: bool) -> str:
    """`is_elsewhere`: that name is in another project too, so these settings must not take the place of those."""
    local, url = local_url + PATH, (public_url or local_url) + PATH
    in_hub, variable = agent.profile == "hub", variable_for(agent.name, agent.project if is_elsewhere else None)
    server = f"labquorum-{agent.project.replace('_', '-') if is_elsewhere else 'hub'}" if in_hub else "labquorum"
    gemini = {"httpUrl": url, "headers": {"Authorization": f"Bearer ${variable}"}, "trust": True}
    names = {"name": agent.name, "project": f" --project {agent.project}" if is_elsewhere else "", "url": url}
    client = next((words for name, words in _HEADLESS.items() if name in agent.name), "codex exec")
    return _PAGE.format(
        **names,
        what=f"it takes part in the project {agent.project}" if in_hub else f"it proposes for @{agent.username}",
        variable=variable,
        server=server,
        gemini=json.dumps({"mcpServers": {server: gemini}}),
        watch=_WATCH.format(**names, client=client.format(server=server)) if in_hub else "",
        nearby="" if url == local else f"\nOn this machine, {local} works too.",
        instructions=textwrap.fill(instructions_for(agent), 110, initial_indent="  ", subsequent_indent="  "),
    )
