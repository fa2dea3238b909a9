"""A lab that begins without Mattermost, kept with the real `lq` commands."""

import re

from tests.bot.mcp.clients import Agent
from tests.support.processes import lq


class Alone:
    """It borrows the folder, the port and the clock of an idle `lab`, whose site it can be connected to later."""

    def __init__(self, lab):
        self.lab, self.values = lab, lab.values
        lab.values = lambda: {"listen": f"127.0.0.1:{lab.port}"}
        file = lab.home / "lab.toml"
        file.write_text(re.sub(r"(?m)^(team|channel) =.*\n", "", file.read_text(encoding="utf-8")), encoding="utf-8")
        lab.edit_lab_file(pi="boss")

    async def lq(self, *arguments, stdin="", **values):
        return await lq(*arguments, stdin=stdin, **self.lab.environment() | values)

    async def does(self, *arguments, **more):
        finished = await self.lq(*arguments, **more)
        assert finished.status == 0, finished
        return finished

    async def agent(self, name, *options):
        return Agent(self.lab, name, (await self.does("agent", "add", name, *options)).out.split()[-1])

    async def roster(self):
        return {each["username"]: each["state"] for each in (await self.does("person", "list", "--json")).records}

    def gets_tokens(self):
        self.lab.values = self.values

    async def connect(self, *options, stdin=""):
        self.gets_tokens()
        link = f"{self.lab.site.url}/{self.lab.site.team['name']}/channels/bookings"
        return await self.lq("setup", "--channel", link, *options, stdin=stdin)
