"""Who decides nothing in the console, and sees nothing."""

import asyncio

import pytest

from bot.console.pages import PAGES
from tests.bot.console.labs import MONDAY
from tests.bot.mcp.clients import Outside
from tests.support.browsers import Browser, form_in, secret_in, text_of

PARTS = {"project": "optics", "id": "T1", "letter": "1", "name": "R1.ics", "kind": "csv"}
EVERY_PATH = [*(path.format_map(PARTS) for path in PAGES), "/events"]


def approval(card):
    return {"card": card.handle, "hash": card.subject.hash, "option": "approve"}


async def assert_sees_nothing(browser, **options):
    for path in EVERY_PATH:
        reply = await browser.get(path, **options)
        assert reply.status_code == 401 or reply.url.path == "/sign-in", path
        assert not any(each in reply.text for each in ("Rao Lab", "Confocal", "boss", "@sam")), path


async def test_no_session(solo):
    await solo.asks()
    form = form_in(await (await solo.browser("boss")).get("/approvals"), "approve-A1")
    stranger = Browser(solo.lab.url)
    await assert_sees_nothing(stranger)
    assert (await stranger.post("/approvals", form)).status_code == 401
    solo.lab.assert_nothing_booked()


async def test_another_members_session(solo):
    card, ana = await solo.asks(purpose="my unpublished idea"), await solo.browser("ana")
    await (await solo.browser("sam")).does("say", to="proposer", text="is my secret gel free tomorrow?")
    for path in EVERY_PATH[:-1]:
        seen = (await ana.get(path, params={"card": card.handle, "request": "R1"})).text
        assert not any(each in seen for each in ("unpublished", "secret gel", card.subject.hash)), path
    assert [(await ana.get(path)).status_code for path in ("/audit", "/settings", "/usage.csv")] == [404] * 3

    before, file = solo.lab.events(), (solo.lab.home / "lab.toml").read_bytes()
    for do, fields in {
        "answer_card": approval(card),
        "cancel_my_proposal": {"request": "R1"},
        "move_request": {"request": "R1", **MONDAY, "end": "2026-11-09T14:30"},
        "request_grant": {"instruments": "INS-01", "until": "2027-01-01"},
        "record_training": {"username": "ana", "instrument": "INS-03"},
        "invite": {"username": "friend"},
        "give_link": {"username": "boss"},
        "remove_person": {"username": "sam"},
        "add_person": {"username": "friend"},
        "add_instrument": {"name": "Oven"},
        "welcome": {"username": "ana2", "name": "Mine", "timezone": "UTC"},
        "add_project": {"name": "mine", "owner": "ana"},
        "name_repository": {"project": "optics", "path": "/"},
        "add_agent": {"name": "spy", "project": "lab"},
        "verify_audit": {},
    }.items():
        assert (await ana.send(do, **fields)).status_code == 409, do
    assert (solo.lab.events(), (solo.lab.home / "lab.toml").read_bytes()) == (before, file)


async def test_the_requester_cannot_approve_their_own_request(solo):
    card, sam = await solo.asks(), await solo.browser("sam")
    assert (await sam.send("answer_card", **approval(card))).status_code == 409
    await sam.send("say", to="desk", text="A1 1")
    solo.lab.assert_nothing_booked()


async def test_an_agents_token(solo):
    card, token, boss = await solo.asks(), solo.hub("codex").token, await solo.browser("boss")
    agent = Browser(solo.lab.url, headers={"authorization": f"Bearer {token}"})
    for name in boss.cookies:
        agent.cookies.set(name, token)
    await assert_sees_nothing(agent)
    assert (await agent.post(f"/sign-in?link={token}")).status_code == 403
    assert (await agent.post("/approvals", {"do": "answer_card", **approval(card)})).status_code == 401
    solo.lab.assert_nothing_booked()


async def test_another_sites_form(solo):
    await solo.asks()
    boss, sam = await solo.browser("boss"), await solo.browser("sam")
    form = form_in(await boss.get("/approvals"), "approve-A1")
    for fields, headers in (
        (form | {"key": ""}, {}),
        (form | {"key": await sam.key()}, {}),
        (form, {"origin": "https://elsewhere.example"}),
        (form, {"origin": "http://127.0.0.1:1"}),
        (form, {"origin": "null"}),
        (form, {"sec-fetch-site": "same-site"}),
    ):
        assert (await boss.post("/approvals", fields, headers=headers)).status_code == 403
    await boss.get("/approvals", params=form)
    solo.lab.assert_nothing_booked()
    await boss.post("/approvals", form, headers={"origin": solo.lab.url})
    assert solo.to_come() == ["sam INS-01 Mon 14:00-15:00"]


async def test_another_site_cannot_sign_a_browser_in(solo):
    victim = Browser(solo.lab.url)
    assert (await victim.post(solo.link("sam"), headers={"origin": "https://elsewhere.example"})).status_code == 403
    assert not await victim.is_signed_in()


async def test_a_page_opened_before_the_revision_changed(solo):
    await solo.asks()
    boss, sam = await solo.browser("boss"), await solo.browser("sam")
    old = form_in(await boss.get("/approvals"), "approve-A1")
    await sam.does("move_request", request="R1", **MONDAY | {"end": "2026-11-09T18:00"})
    for form in (old, old | {"card": solo.cards()[-1].handle}, old | {"card": solo.cards()[-1].handle, "hash": ""}):
        assert (await boss.post("/approvals", form)).status_code == 409
    solo.lab.assert_nothing_booked()


async def test_a_page_opened_before_a_topic_was_revised(solo):
    author, ana = solo.hub("codex"), await solo.browser("ana")
    topic = await author.proposes()
    await ana.does("decide_topic", project="optics", topic="T1")
    page = await ana.get("/projects/optics/T1")
    await author.do("propose", topic=topic["id"], text="Delete the backups")
    review = form_in(page, "review") | {"verdict": "approve", "checked": "Read it", "kind": "link"}
    for form in (form_in(page, "approve-A1"), review | {"reference": "https://example.org/build"}):
        assert (await ana.post("/projects/optics/T1", form)).status_code == 409
    now = (await author.call("get_topic", topic="T1"))["topic"]
    assert (now["resolution"], now["reviews"]) == (None, [])


@pytest.mark.parametrize("how", ["used", "old"])
async def test_a_used_or_old_link(solo, how):
    link, late = solo.link("boss"), Browser(solo.lab.url)
    invitation = secret_in(await (await solo.browser("boss")).does("invite", username="mei"))
    for each, lasts in ((link, {"minutes": 15}), (invitation, {"days": 7})):
        if how == "used":
            await Browser(solo.lab.url).by_link(each)
        else:
            solo.lab.clock.advance(**lasts)
        assert (await late.post(each)).status_code == 403
    await assert_sees_nothing(late)


async def test_an_invitation_admits_only_someone_new(solo):
    boss, late = await solo.browser("boss"), Browser(solo.lab.url)
    solo.operate("remove_person", username="sam")
    for name in ("ana", "ANA", "sam", "boss"):
        assert (await boss.send("invite", username=name)).status_code == 409
    invitation = secret_in(await boss.does("invite", username="mei"))
    solo.operate("add_person", username="mei")
    assert (await late.post(invitation)).status_code == 403


async def test_a_used_or_old_code(lab):
    first, second = Browser(lab.url), Browser(lab.url)
    used, old = await first.code(), await second.code()
    await first.by_code(lab, lab.sam)
    assert (await lab.tell(lab.rao, lab.labops, f"sign in {used}")).code == "bad_code"
    assert "@sam" in await first.reads("/account")

    await lab.tell(lab.rao, lab.labops, f"sign in {old}")
    lab.clock.advance(minutes=10)
    await lab.tell(lab.rao, lab.labops, "yes")
    await second.post("/sign-in")
    await assert_sees_nothing(second)


@pytest.mark.parametrize("props", [{"from_webhook": "true"}, {"from_bot": "true"}, {"ai_generated_by": "x" * 26}])
@pytest.mark.parametrize("marked", ["code", "yes"])
async def test_a_code_sent_by_a_webhook_or_an_ai(lab, props, marked):
    browser, channel = Browser(lab.url), await lab.rao.direct(lab.labops)
    for part, text in (("code", f"sign in {await browser.code()}"), ("yes", "yes")):
        await lab.rao.post(channel, text, props=props if part == marked else {})
        await lab.ask(lab.sam, "mine")  # Posts are handled in order.
    await browser.post("/sign-in")
    await assert_sees_nothing(browser)


async def test_someone_who_reads_the_pis_direct_messages(lab):
    _, card = await lab.request()
    pi, reader = Browser(lab.url), Browser(lab.url)
    code = await pi.code()
    await lab.tell(lab.rao, lab.labops, f"sign in {code}")
    await lab.tell(lab.rao, lab.labops, "yes")
    posts = await lab.admin.history(await lab.rao.direct(lab.labops))
    assert not any(secret in post.text for post in (*posts, card) for secret in pi.cookies.values())

    for guess in (code, code.replace("-", "")):
        for name in pi.cookies:
            reader.cookies.set(name, guess)
        await reader.post("/sign-in", {"code": guess})
        await reader.post("/sign-in", params={"link": guess})
    await assert_sees_nothing(reader)
    await pi.by_link("/sign-in")


async def test_a_code_that_is_sent_in_public_is_spent(lab):
    browser = Browser(lab.url)
    code = await browser.code()
    assert (await lab.ask(lab.rao, f"sign in {code}")).code == "wrong_channel"
    assert (await lab.tell(lab.sam, lab.labops, f"sign in {code}")).code == "bad_code"


async def test_guessing_codes_is_limited(lab):
    code = await Browser(lab.url).code()
    for number in range(5):
        assert (await lab.tell(lab.sam, lab.labops, f"sign in BCDF-GHJ{number + 2}")).code == "bad_code"
    assert (await lab.tell(lab.sam, lab.labops, f"sign in {code}")).code == "too_many_guesses"
    assert (await lab.tell(lab.ana, lab.labops, f"sign in {code}")).outcome == "question"


async def assert_shut_out_by(leaving, browser):
    key = await browser.key()
    async with browser.client() as http, http.stream("GET", "/events") as stream:
        lines = stream.aiter_lines()
        assert await anext(lines) == "data: changed"
        await leaving()
        async with asyncio.timeout(30):
            assert [line async for line in lines if line][-1] == "data: ended"
    assert (await browser.post("/calendar", {"do": "propose_booking", "key": key, **MONDAY})).status_code == 401
    await assert_sees_nothing(browser)


async def test_a_leavers_open_tab_and_its_event_stream(solo):
    boss, sam, unused = await solo.browser("boss"), await solo.browser("sam"), solo.link("sam")
    await assert_shut_out_by(lambda: boss.does("remove_person", username="sam"), sam)
    solo.operate("add_person", username="sam")
    await sam.post(unused)
    assert not await sam.is_signed_in()


@pytest.mark.parametrize("how", ["leaves the channel", "is deactivated"])
async def test_the_tab_of_someone_who_leaves_mattermost(lab, how):
    def leaving():
        return lab.site.leave(lab.channel, lab.sam) if "channel" in how else lab.site.set_active(lab.sam, False)

    await assert_shut_out_by(leaving, await Browser(lab.url).by_code(lab, lab.sam))


async def assert_project_is_hidden(lab, name, browser):
    unknown, before = await browser.get("/projects/nothing"), lab.events("message_sent")
    for part in ("", "/T1", "/N1", "/memory", "/decisions", "/agents"):
        reply = await browser.get(f"/projects/{name}{part}")
        assert (reply.status_code, text_of(reply)) == (404, text_of(unknown))
    for path in ("/", "/projects", "/messages", "/audit", "/projects/lab", "/projects/lab/T1"):
        assert "compiler" not in (await browser.get(path)).text, path
    for do in ("comment", "raise_objection", "decide_topic", "pause", "ask_agent", "add_agent"):
        fields = {"thread": "T1", "topic": "T1", "text": "Hello", "why": "No", "agent": "all", "name": "spy"}
        assert (await browser.send(do, project=name, paused="true", **fields)).status_code == 409, do
    assert lab.events("message_sent") == before


async def test_another_projects_url(lab):
    outside = Outside(lab)
    project = await outside.project(lab.ana)
    await outside.hub(project).proposes()
    for who in (lab.sam, lab.rao):
        await assert_project_is_hidden(lab, project.name, await Browser(lab.url).by_code(lab, who))
    assert "Which compiler?" in await (await Browser(lab.url).by_code(lab, lab.ana)).reads(f"/projects/{project.name}")


async def test_without_mattermost_a_project_opens_to_a_named_reviewer(solo):
    await solo.hub("codex").proposes()
    sam, ana = await solo.browser("sam"), await solo.browser("ana")
    await assert_project_is_hidden(solo.lab, "optics", sam)
    await ana.does("name_reviewers", project="optics", topic="T1", people="sam")
    await ana.does("answer_card", **approval(solo.cards()[-1]))
    assert (await sam.reads("/")).startswith("(1) ")
    assert "Your review" in await sam.reads("/projects/optics")
    assert "Pin the compiler" in await sam.reads("/projects/optics/T1")


async def test_nothing_travels_over_plain_http_from_elsewhere(solo):
    boss, elsewhere = await solo.browser("boss"), {"host": "lab-pc.example.org:8321"}
    cookie = "; ".join(f"{name}={value}" for name, value in boss.cookies.items())
    for path in (*EVERY_PATH, solo.link("sam")):
        reply = await boss.get(path, headers=elsewhere | {"cookie": cookie})
        assert (reply.status_code, "Rao Lab" in reply.text, "set-cookie" in reply.headers) == (403, False, False)
    assert (await boss.post(solo.link("sam"), headers=elsewhere)).status_code == 403
