"""Supervising agents in a browser."""

import re

from playwright.async_api import expect

from tests.bot.mcp.clients import about
from tests.support.repositories import Repository


async def opens(within, action):
    await within.locator("summary", has_text=action).first.click()
    return within.locator("details[open] > form")


async def two_agents(solo):
    agents = solo.hub("claude"), solo.hub("codex")
    for each in agents:
        await each.call("briefing")
    return agents


async def test_a_request_goes_from_sent_to_verified_and_is_disputed(either, tabs):
    claude, _ = await two_agents(either)
    page = await tabs.signed_in(either.link("ana"), "projects/optics")
    await page.get_by_label("Ask the agents").fill("Why does it blur?")
    await page.get_by_label("To", exact=True).select_option("claude")
    await page.locator("#form-ask button").click()
    request = page.locator(".message", has_text="Why does it blur?")
    await expect(request).to_contain_text("To claude: sent")
    name = await request.get_attribute("id")
    await claude.call("wait")
    await claude.do("acknowledge", messages=[name])
    await expect(request).to_contain_text(re.compile("To claude: (received|processed)"))

    await page.get_by_label("Ask the agents").fill("Half a thou")
    await claude.do("send_message", kind="result", reply_to=name, outcome="succeeded", text="I fixed the mirror")
    result = page.locator(".message", has_text="I fixed the mirror")
    await expect(result).to_contain_text("Success claimed, not verified")
    await expect(page.get_by_label("Ask the agents")).to_have_value("Half a thou")
    await expect(page.get_by_label("Ask the agents")).to_be_focused()

    form = await opens(result, "Verify")
    await form.get_by_label("What you checked").fill("Took a stack")
    await form.get_by_label("Kind of reference").select_option("link")
    await form.get_by_label("The commit, link").fill("https://example.org/stack")
    await form.get_by_role("button").click()
    await expect(result).to_have_attribute("data-kind", "verified")
    await expect(request).to_contain_text("To claude: verified")

    form = await opens(result, "Dispute")
    await form.get_by_label("Why").fill("It blurs again")
    await form.get_by_role("button").click()
    await expect(result).to_have_attribute("data-kind", "disputed")
    await expect(request).not_to_contain_text("verified")


async def test_a_topic_is_judged_on_its_diff_and_decided(either, tabs):
    claude, codex = await two_agents(either)
    repository = Repository(either.lab.home / "code")
    either.operate("name_repository", project="optics", path=str(repository.path))
    cited = [{"checked": "The change", "kind": "commit", "reference": repository.commit("gain.py", "GAIN = 3\n")}]
    topic = (await claude.do("open_topic", title="Which gain?", proposal="Set it to 2", criteria=["No clipping"]))[
        "topic"
    ]
    page = await tabs.signed_in(either.link("ana"), f"projects/optics/{topic['id']}")

    form = await opens(page.locator("#standing"), "Object")
    await form.get_by_label("Why").fill("Too dim")
    await form.get_by_role("button").click()
    await expect(page.locator("#objections")).to_contain_text("Too dim")
    topic = (await claude.do("propose", topic=topic["id"], text="Set it to 3", evidence=cited))["topic"]
    await expect(page.locator(".difference :is(del, ins)")).to_have_text(["2", "3"])
    await expect(page.locator("[data-line=added]")).to_have_text("+GAIN = 3")
    await page.locator("#objections").get_by_role("button", name="Withdraw").click()
    await codex.reviews(topic)
    await expect(page.locator("#reviews .panel")).to_contain_text(["No clipping", "9 passed"])

    form = await opens(page.locator("#standing"), "Review r2")
    await form.get_by_label("I approve it").check()
    await form.get_by_label("What you checked").fill("Looked at the histogram")
    await form.get_by_label("Kind of reference").select_option("link")
    await form.get_by_label("The commit, link").fill("https://example.org/histogram")
    await form.get_by_role("button").click()
    await expect(page.locator("#reviews .panel").last).to_contain_text("Looked at the histogram")

    await page.get_by_role("button", name="Decide").click()
    await page.get_by_role("button", name="Approve", exact=True).click()
    await expect(page.locator("#standing .badge")).to_have_text("Adopted")
    await claude.do("send_message", kind="result", topic=topic["id"], outcome="failed", text="It clips")
    await expect(page.locator("#queue li").first).to_contain_text("Work failed")
    await expect(page).to_have_title(re.compile(r"^\(1\) "))


async def test_a_question_is_answered_and_an_agent_paused(either, tabs):
    claude, _ = await two_agents(either)
    page = await tabs.signed_in(either.link("ana"))
    asked = await claude.do("send_message", kind="request", to=["owner"], text="Which objective?")
    await page.get_by_role("link", name="claude asks you").click()
    form = await opens(page.locator(f"#{asked['message']['id']}"), "Reply")
    await form.get_by_role("textbox").fill("The 60x")
    await form.get_by_role("button").click()
    await expect(page.locator("#queue")).to_contain_text("Nothing needs you")
    assert "The 60x" in str(await claude.call("wait"))

    await page.locator("#agent-claude").get_by_role("button", name="Pause").click()
    await expect(page.locator("#agent-claude").get_by_role("button")).to_have_text("Resume")
    assert (await claude.write("add_memory", text="Noted", source="me"))["code"] == "paused"


async def test_memory_and_what_agents_decided_alone(either, tabs):
    claude, codex = await two_agents(either)
    page = await tabs.signed_in(either.link("ana"))
    while await (seen := page.get_by_role("button", name="I have seen these")).count():
        async with page.expect_response(lambda reply: reply.request.method == "POST"):
            await seen.click()
        await page.reload()
    topic = await claude.proposes()
    await codex.reviews(topic)
    await claude.do("resolve_topic", **about(topic), basis="reviewed")
    await expect(page.locator("#alone .decision")).to_have_text([re.compile("Which compiler.*Revert the commit", re.S)])
    await seen.click()
    await expect(page.locator("#alone")).to_have_count(0)

    await claude.do("add_memory", text="The shutter sticks when cold", source=topic["id"])
    for part, words in (("decisions", "compiler"), ("memory", "shutter")):
        await page.goto(f"{either.lab.url}/projects/optics/{part}")
        await page.get_by_role("searchbox").fill(words)
        await page.keyboard.press("Enter")
        await page.wait_for_url(f"**?q={words}")
        await expect(page.locator(".decision, .entry")).to_have_text([re.compile(words)])
    await page.locator("#unreviewed").get_by_role("button", name="Accept").click()
    await expect(page.locator("#reviewed .entry")).to_contain_text("Reviewed by ana")
    await (await opens(page.locator("#reviewed"), "Retire")).get_by_role("button").click()
    await expect(page.locator(".entry")).to_have_count(0)


async def test_a_review_that_is_being_typed_never_lands_on_a_newer_revision(solo, tabs):
    claude, _ = await two_agents(solo)
    await claude.proposes()
    page = await tabs.signed_in(solo.link("ana"), "projects/optics/T1")
    form = await opens(page.locator("#standing"), "Review r1")
    await form.get_by_label("I approve it").check()
    await form.get_by_label("What you checked").fill("Built it")
    await form.get_by_label("The commit, link").fill("3bfc001")
    await claude.do("propose", topic="T1", text="Delete the backups")
    await expect(page.locator(".exact")).to_have_text("Delete the backups")
    await form.get_by_role("button").click()
    await expect(page.locator(".toast")).to_contain_text("has changed since you began")
    await expect(form.get_by_label("What you checked")).to_have_value("Built it")
    assert (await claude.call("get_topic", topic="T1"))["topic"]["reviews"] == []
