"""A synthetic day on which every page has something of every kind to show."""

from tests.bot.mcp.clients import EVIDENCE, about
from tests.support.repositories import Repository

FRIDAY = (
    ("sam", "INS-01", "10:30", "12:30", "Zebrafish embryos, z-stacks", True),
    ("ana", "INS-01", "13:00", "15:00", "", True),
    ("boss", "INS-02", "11:00", "13:00", "Column check", True),
    ("ana", "INS-04", "10:15", "11:45", "Knockdown, 24 samples", True),
    ("sam", "INS-02", "14:00", "16:30", "", True),
    ("sam", "INS-01", "15:30", "17:00", "Second set of embryos", False),
    ("ana", "INS-04", "14:00", "16:00", "Repeat of plate 3", False),
)


async def approve(browser, card):
    await browser.does("answer_card", card=card.handle, hash=card.subject.hash, option="approve")


async def a_busy_day(solo):
    """Returns each page's name and address."""
    boss, sam = await solo.browser("boss"), await solo.browser("sam")
    requests = []
    for who, instrument, start, end, purpose, is_booked in FRIDAY:
        slot = {"start": f"2026-11-06T{start}", "end": f"2026-11-06T{end}"}
        card = await solo.asks(who, instrument=instrument, purpose=purpose, **slot)
        requests.append(card.subject.id)
        if is_booked:
            await approve(boss, card)
    await sam.does("report_fault", instrument="INS-03", description="The blue laser flickers")
    slot = {"start": "2026-11-06T12:00", "end": "2026-11-06T17:00"}
    await boss.does("request_outage", instrument="INS-03", reason="Laser alignment", **slot)
    await approve(boss, solo.cards()[-1])
    await boss.does("request_grant", instruments="INS-02", until="2027-01-31", max_minutes="120")
    await approve(boss, solo.cards()[-1])
    await boss.does("record_training", username="sam", instrument="INS-03")
    await sam.does("give_booking", request=requests[4], username="boss")
    await (await solo.browser("ana")).does("request_training", instrument="INS-03")
    await sam.does("report_use", instrument="INS-04", start="2026-11-05T09:00", end="2026-11-05T10:30")
    await approve(boss, solo.cards()[-1])
    for browser in (sam, boss):
        await browser.does("say", to="proposer", text="is the confocal free on Monday?")
        await browser.does("say", to="proposer", text="qPCR Monday at 10")
    await _agents_at_work(solo, boss)
    hub = "/projects/firmware"
    return {
        "home": "/",
        "day": "/calendar",
        "week": "/calendar?week=INS-01",
        "draft": "/calendar?instrument=INS-02&start=2026-11-06T17:00&end=2026-11-06T18:00",
        "hub": hub,
        "topic": f"{hub}/T2",
        "resolved": f"{hub}/T1",
        "thread": f"{hub}/N1",
        **{name: f"{hub}/{name}" for name in ("memory", "decisions", "agents")},
        **{name: f"/{name}" for name in ("bookings", "approvals", "projects", "instruments", "people", "usage")},
        **{name: f"/{name}" for name in ("standing-approvals", "audit", "settings", "account")},
        **{name: f"/{name}" for name in ("experiment", "charges", "rules")},
        "booking": f"/bookings/{requests[2]}",
        "manage": "/manage?first=2026-11-04",
        "messages": "/messages?to=proposer",
        "welcome": "/?welcome",
    }


async def _agents_at_work(solo, boss):
    solo.add_project("firmware", "boss")
    repository = Repository(solo.lab.home / "firmware")
    await boss.does("name_repository", project="firmware", path=str(repository.path))
    repository.commit("stage.py", "SETTLE_MS = 40\n\ndef move(to):\n    drive(to)\n    sleep(SETTLE_MS)\n")
    commit = repository.commit("stage.py", "LIMIT_UM = 0.2\n\ndef move(to):\n    drive(to)\n    settle(LIMIT_UM)\n")
    claude, codex, gemini = (solo.hub(name, "firmware") for name in ("claude", "codex", "gemini"))
    for each in (claude, codex, gemini):
        await each.call("briefing")
    await boss.does("ask_agent", project="firmware", agent="all", text="Why do the z-stacks blur after a long move?")

    said = {"title": "Which compiler do we pin?", "proposal": "Pin gcc to 14.2.", "undo": "Revert the commit."}
    first = (await codex.do("open_topic", **said))["topic"]
    for each in (claude, gemini):
        await each.reviews(first)
    await codex.do("resolve_topic", **about(first), basis="reviewed")
    done = {"kind": "result", "topic": first["id"], "outcome": "succeeded"}
    result = await codex.do("send_message", **done, text="Pinned; the build is reproducible.")
    rebuilt = [EVIDENCE[0] | {"checked": "Built it twice", "reference": "make repro", "output": "identical"}]
    await gemini.do("verify_result", result=result["message"]["id"], evidence=rebuilt)

    criteria = ["No blur in a 200-slice stack", "A stack takes at most 10% longer"]
    said = {"title": "How long should the stage settle?", "proposal": "Wait 80 ms after each move, and reflash."}
    second = (await claude.do("open_topic", **said, criteria=criteria))["topic"]
    objection = await codex.do("raise_objection", topic=second["id"], why="That makes a stack 31% slower.")
    cited = [{"checked": "It waits for the encoder", "kind": "commit", "reference": commit[:10]}]
    text = "Wait until the encoder is within 0.2 µm after each move, and reflash."
    second = (await claude.do("propose", topic=second["id"], text=text, evidence=cited))["topic"]
    await codex.do("withdraw_objection", objection=objection["message"])
    for each, checked, command, output in (
        (codex, "Timed a 200-slice stack", "make bench", "41.9 s, +4%"),
        (gemini, "Measured sharpness on the bead slide", "pytest tests/focus", "12 passed"),
    ):
        evidence = [EVIDENCE[0] | {"checked": checked, "reference": command, "output": output}]
        await each.do("review_proposal", **about(second), verdict="approve", evidence=evidence)
    await claude.do("request_decision", topic=second["id"])
    await codex.do("send_message", kind="result", reply_to="N1", outcome="succeeded", text="It is vibration: see T2.")
    await claude.do("add_memory", text="The stage rings for 60 ms after a move of over 1 mm.", source=second["id"])
    await codex.do("add_memory", text="The firmware builds with gcc 14.2.", source=first["id"])
    await boss.does("accept_memory", project="firmware", entry="M2", version="1")
