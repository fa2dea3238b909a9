"""`python -m tests.support.installed SOURCE` installs a wheel or git URL as a user would, and books in its demo."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2

from tests.support.basics import eventually
from tests.support.site import Account, Site


async def book_in_demo(url):
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        for path in ("/", "/page/main.js", "/page/style.css"):
            (await http.get(url + path)).raise_for_status()
        lab, site = (await http.get(f"{url}/demo/lab")).json(), Site(url, http, None)
        (await http.get(f"http://127.0.0.1:{lab['console_port']}/sign-in")).raise_for_status()
        student, *_, pi = (Account(site, person["token"]) for person in lab["people"])
        channel, desk = lab["channel"]["id"], lab["people"][-1]["desk_channel"]

        async def first(who, where, outcome):
            async def find():
                return next((post for post in await who.history(where) if post.outcome == outcome), None)

            return await eventually(find, f"a post that says {outcome}")

        await student.post(channel, "@labops 60 minutes on INS-01 between 14:00 and 17:00 on the next open day")
        await pi.click(await first(pi, desk, "card"), "approve")
        print((await first(student, channel, "booked")).text)


def main(source):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        variables = {key: value for key, value in os.environ.items() if key not in ("VIRTUAL_ENV", "PYTHONPATH")}
        variables |= {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
        outside = {"cwd": folder, "env": variables}
        subprocess.run(["uv", "tool", "install", "--quiet", source], check=True, **outside)
        lq = folder / "bin" / "lq"
        for command in (["init"], ["seed", "--demo"], ["audit", "verify"]):
            subprocess.run([lq, *command], check=True, **outside)
        demo = subprocess.Popen([lq, "demo", "--port=0", "--no-browser"], stdout=subprocess.PIPE, text=True, **outside)
        with demo:
            try:
                asyncio.run(book_in_demo(re.search(r"http://\S+", demo.stdout.readline())[0]))
            finally:
                demo.terminate()
        return demo.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
