"""The chaos run's short form."""

import pytest

from benchmarks.chaos.checks import examine
from benchmarks.chaos.proxy import RATES
from benchmarks.chaos.run import Plan, run
from tests.bot.mattermost.reliability.outages import BOOK, say


@pytest.mark.timeout(400)
async def test_nothing_is_lost_or_done_twice_under_kills_and_faults(tmp_path):
    plan = Plan(messages=48, approvals=6, kills=2, rates=RATES | {"429": 0.015})
    report = await run(plan, tmp_path)
    assert report.findings.passed, report
    assert report.findings.totals == {"posts by people": 51, "posts by the bots": 63, "bookings": 6}
    assert report.injected.keys() >= {*RATES, "SIGKILL", "cut socket", "failed resume"}


async def test_its_checks_notice_silence_a_second_answer_and_a_missing_booking(lab):
    reply = await lab.only_reply_to(post := await say(lab, lab.sam, BOOK))
    await lab.stop()
    await lab.labops.post(lab.channel, reply.text, reply.root, props={"labquorum": reply.props})
    posts = [post, await say(lab, lab.ana, "mine")]
    (lab.home / "run.log").touch()

    findings = await examine(lab, posts, approvals=1)

    assert {name for name, number in findings.faults.items() if number} == {
        "posts with no answer",
        "posts with several answers",
        "bot posts sent twice",
        "approvals without exactly one booking",
        "approvals without exactly one commit",
        "cards not rewritten as booked",
        "requesters not told exactly once",
    }
