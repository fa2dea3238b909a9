"""A scripted agent that `lq agent watch` runs in a scratch repository. It does what its briefing lists, and ends."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from adapters.mcp.client import connect

NAIVE = "def mean(values):\n    return sum(values) / len(values)\n"
CAREFUL = "def mean(values):\n    return sum(values) / len(values) if values else 0\n"
CHECK = "import sys; exec(sys.stdin.read()); assert (mean([1, 3]), mean([])) == (2, 0)"


def git(*words):
    who = ("-c", "user.name=Synthetic", "-c", "user.email=synthetic@example.org")
    return subprocess.run(["git", *who, *words], capture_output=True, text=True)


def checks(revision):
    ran = subprocess.run(
        [sys.executable, "-c", CHECK], input=git("show", f"{revision}:mean.py").stdout, capture_output=True, text=True
    )
    command = {"kind": "command", "reference": f"check {revision}", "exit_status": ran.returncode, "output": ran.stderr}
    return [
        command | {"checked": "both criteria"},
        {"kind": "commit", "reference": git("rev-parse", revision).stdout, "checked": "its diff"},
    ]


async def propose(hub, topic):
    if "tag" in topic["title"]:
        return await hub.write("propose", topic=topic["id"], text="git tag -d v0")
    git("switch", "-C", "work")
    Path("mean.py").write_text(CAREFUL if topic["proposal"] else NAIVE)
    git("add", "mean.py")
    git("commit", "-m", "Add mean")
    return await hub.write(
        "propose", topic=topic["id"], text=f"Merge {git('rev-parse', 'work').stdout}", undo="git revert"
    )


async def review(hub, topic):
    about, text = {"topic": topic["id"], "hash": topic["proposal"]["hash"]}, topic["proposal"]["text"]
    if not text.startswith("Merge"):
        listed = {"kind": "command", "reference": "git tag", "exit_status": 0, "output": "", "checked": "none needs it"}
        return await hub.write("review_proposal", **about, verdict="approve", evidence=[listed])
    evidence = checks(text.split()[1])
    if evidence[0]["exit_status"]:
        return topic["objections"] or await hub.write(
            "raise_objection", topic=topic["id"], why="An empty list", evidence=evidence
        )
    for each in topic["objections"]:
        await hub.write("withdraw_objection", objection=each["id"])
    return await hub.write("review_proposal", **about, verdict="approve", evidence=evidence, undo_works=True)


async def carry_out(hub, topic):
    words = topic["proposal"]["text"].split()
    done = git("branch", "-f", "main", words[1]) if words[0] == "Merge" else git(*words[1:])
    outcome = "failed" if done.returncode else "succeeded"
    await hub.write("send_message", kind="result", topic=topic["id"], outcome=outcome, text=done.stderr or "Merged")


async def work(url, role):
    [token] = [value for name, value in os.environ.items() if name.startswith("LABQUORUM_TOKEN_")]
    async with connect(url, token) as hub:
        told = await hub.read("briefing")
        arrived = [each["message"] for each in told["unacknowledged"]["messages"]]
        if arrived:
            await hub.write("acknowledge", messages=[each["id"] for each in arrived])
        for step in told["to_do"]:
            topic = (await hub.read("get_topic", topic=step["topic"]))["topic"]
            match role, step["tool"]:
                case "author", "propose" if not (topic["proposal"] and topic["proposal"]["revision"] > 1):
                    await propose(hub, topic)
                case "author", "resolve_topic":
                    await hub.write("resolve_topic", topic=topic["id"], hash=topic["proposal"]["hash"])
                    await carry_out(hub, topic)
                case "author", "send_message":
                    await carry_out(hub, topic)
                case "author", "request_decision":
                    await hub.write("request_decision", topic=topic["id"])
                case "reviewer", "review_proposal":
                    await review(hub, topic)
        for each in arrived:
            if role == "reviewer" and each.get("outcome") == "succeeded":
                await hub.write("verify_result", result=each["id"], evidence=checks("main"))


if __name__ == "__main__":
    asyncio.run(work(*sys.argv[1:]))
