"""The `jq` lines of docs/operating.md, run on the log of a real `lq run`."""

import asyncio
import json
import os
import re
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from bot.service.clock import wall_clock
from tests.support.basics import eventually, missing
from tests.support.processes import log_of, lq_run

PAGE = Path(__file__).parents[3] / "docs" / "operating.md"


async def output_of(command, folder, **variables):
    pipe = asyncio.subprocess.PIPE
    shell = await asyncio.create_subprocess_shell(
        command, cwd=folder, env=os.environ | variables, stdout=pipe, stderr=pipe
    )
    out, err = await shell.communicate()
    assert (shell.returncode, err) == (0, b""), command
    return out.decode().splitlines()


@pytest.mark.sandbox_only
async def test_each_recipe_answers_its_question(idle_lab):
    shutil.which("jq") or missing("jq on PATH")
    lab, today = idle_lab, wall_clock()
    async with lq_run(lab):
        tuesday = today + timedelta(days=8 - today.weekday())
        reply, card = await lab.request(text=f"book INS-02 {tuesday:%Y-%m-%d} 14:00-15:00")
        await lab.tell_desk(f"{card.card} 1")
        for _ in range(4):
            await lab.ask(lab.ana, "mine")
        lab.faults.cut_sockets(user_ids=[lab.desk.id])
        await eventually(lambda: [line["event"] for line in log_of(lab)].count("connected") == 3)

    recipes = re.findall(r"^# (.*)\n(jq .*)$", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    found = {
        title: await output_of(command.replace("R12", reply.request), lab.home, POST_ID=reply.reply_to)
        for title, command in recipes
    }

    post = [(each["event"], each["outcome"]) for each in map(json.loads, found.pop("What became of one post"))]
    assert post[:2] == [("post_received", None), ("post_handled", "pending")]
    assert "post_sent" in dict(post)
    request = {(each["outcome"], each["card"]) for each in map(json.loads, found.pop("All about one request"))}
    assert {("card", card.card), ("booked", card.card)} <= request
    assert [line.split() for line in found.pop("Warnings and errors, counted")] == [["1", "disconnected"]]
    *_, down, up = (line.split("\t") for line in found.pop("When the sockets went down and came back"))
    assert (down[1:3], "was closed" in down[3], up[1:3]) == (["desk", "disconnected"], True, ["desk", "connected"])
    slowest = [json.loads(line) for line in found.pop("The five slowest messages")]
    durations = [line["duration_ms"] for line in log_of(lab) if line["event"] == "post_handled"]
    assert [each["duration_ms"] for each in slowest] == sorted(durations, reverse=True)[:5]
    assert all(each["post_id"] and each["tool"] for each in slowest)
    assert found == {}
