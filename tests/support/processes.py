"""The `lq` command as an operator runs it: in a process of its own."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass

LQ = (sys.executable, "-c", "from bot.cli import main; main()")


def with_clock(file):
    """`lq` in a lab whose time is as many seconds ahead as that file says. The computer's own clock stays."""
    moved = (
        "import bot.service.clock as it, datetime, pathlib; real = it.wall_clock; "
        f"it.wall_clock = lambda: real() + datetime.timedelta(seconds=float(pathlib.Path({str(file)!r}).read_text()))"
    )
    return (*LQ[:2], f"{moved}; {LQ[2]}")


def environment(**values):
    """Without our own settings; and with bytecode, or each start of `lq` would compile every library again."""
    dropped = ("LQ_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)} | values


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def complaint(self):
        """The one line that a mistake gets."""
        assert self.status == 1, self
        assert len(self.err.splitlines()) == 1, self.err
        return self.err


async def lq(*arguments, stdin="", program=LQ, cwd=None, **values):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *program, *map(str, arguments), env=environment(**values), stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(stdin.encode()), 120)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return Finished(process.returncode, out.decode(), err.decode())


@asynccontextmanager
async def lq_run(lab, *, wait=True, program=LQ, **values):
    """`lq run` for the lab, on the real clock. Its log is appended to `run.log` in the lab's folder."""
    with (lab.home / "run.log").open("ab") as log:
        process = await asyncio.create_subprocess_exec(
            *program, "run", env=environment(**lab.environment() | values), stderr=log
        )
        try:
            if wait:
                await lab.ready()
            yield process
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()


def log_of(lab):
    return [json.loads(line) for line in (lab.home / "run.log").read_text(encoding="utf-8").splitlines()]
