"""Both ways in, and the ways out."""

import re
import ssl
from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from tests.bot.console.labs import Solo
from tests.bot.mcp.clients import Outside
from tests.support.browsers import Browser, form_in, secret_in
from tests.support.certificates import certificates
from tests.support.chromium import serious_findings
from tests.support.processes import lq
from tests.support.restores import back_up, lose_and_restore


async def test_lq_login_gives_a_link_that_fetching_does_not_spend(solo):
    link, browser = (await solo.does("login", "sam")).out.splitlines()[-1], Browser(solo.lab.url)
    for _ in range(2):
        assert (await browser.get(link)).text.count("<form") == 1
    assert not await browser.is_signed_in()
    cookie = (await browser.post(link)).history[0].headers["set-cookie"]
    assert ("HttpOnly" in cookie, "Secure" in cookie) == (True, False)
    assert "@sam" in await browser.reads("/account")
    assert not any(Outside(solo.lab).stores(each) for each in (link.partition("=")[2], *browser.cookies.values()))
    assert "lq person add" in (await solo.lq("login", "nobody")).complaint()


async def test_a_lab_with_mattermost_gives_no_link(lab):
    assert "Mattermost" in (await lq("login", lab.rao.name, **lab.environment())).complaint()
    pi = await Browser(lab.url).by_code(lab, lab.rao)
    for do, name in (("give_link", lab.rao.name), ("invite", "mei")):
        assert (await pi.send(do, username=name)).status_code == 409


async def test_a_code_and_a_yes_lead_to_the_card_that_was_linked(idle_lab, tabs):
    lab = idle_lab
    await lab.start()
    _, card = await lab.request()
    page = await tabs.open(re.search(r"\((http://[^)]*)\)", card.text)[1])
    assert await serious_findings(page) == []
    asked = await lab.tell(lab.rao, lab.labops, await page.locator("#code").inner_text())
    assert all(each in asked.text for each in ("Chrome / Linux", "If someone gave it to you"))
    await lab.tell(lab.rao, lab.labops, "yes")
    await page.locator("#A1").get_by_role("button", name="Approve", exact=True).click()
    await expect(page.locator("#A1")).to_have_attribute("data-state", "approved")
    closed = await lab.reread(card)
    assert (closed.outcome, closed.buttons) == ("booked", [])
    assert lab.events("committed")[0]["actor"]["proof"] == "session"

    _, card = await lab.request(text="book INS-02 2026-11-09 14:00-15:00")
    await expect(page.locator("#A2 button").first).to_be_visible()
    await lab.rao.click(card, "decline")
    await expect(page.locator("#A2")).to_have_count(0)


async def test_a_no_signs_nobody_in(lab):
    browser = Browser(lab.url)
    for text in (f"sign in {await browser.code()}", "no", "yes"):
        await lab.tell(lab.rao, lab.labops, text)
    await browser.post("/sign-in")
    assert not await browser.is_signed_in()


async def test_sign_out_everywhere_in_chat(lab):
    sam, ana = await Browser(lab.url).by_code(lab, lab.sam), await Browser(lab.url).by_code(lab, lab.ana)
    await lab.tell(lab.sam, lab.labops, "sign out everywhere")
    assert (await sam.is_signed_in(), await ana.is_signed_in()) == (False, True)


async def test_people_see_and_end_their_sessions_and_the_pi_sees_all(solo):
    boss, ana, laptop = [await solo.browser(name) for name in ("boss", "ana", "sam")]
    phone = await Browser(solo.lab.url).by_link(secret_in(await laptop.does("give_link", username="sam")))
    number = solo.lab.events("signed_in")[-1]["seq"]
    for browser, count in ((boss, 2), (laptop, 2), (ana, 0)):
        for path in ("/", "/account"):
            assert (await browser.reads(path)).count("sam · Firefox / Linux") == count
    await ana.send("end_session", session=number)
    assert await phone.is_signed_in()
    await laptop.post("/account", form_in(await laptop.get("/account"), f"end-{number}"))
    assert (await phone.is_signed_in(), await laptop.is_signed_in()) == (False, True)
    await laptop.post("/account", form_in(await laptop.get("/account"), "sign-out"))
    assert not await laptop.is_signed_in()


async def test_a_session_outlives_a_restart_but_not_a_month_of_disuse(solo):
    sam, ana = await solo.browser("sam"), await solo.browser("ana")
    await solo.lab.restart()
    for _ in range(2):
        solo.lab.clock.advance(days=16)
        assert await sam.is_signed_in()
    assert not await ana.is_signed_in()


async def test_nothing_outlives_a_restore_and_the_pi_confirms_the_roster(solo, tmp_path):
    solo.lab.clock.now = datetime.now(UTC) + timedelta(hours=1)  # A restore goes by the computer's own clock.
    boss, sam, link = await solo.browser("boss"), await solo.browser("sam"), solo.link("ana")
    invitation = secret_in(await boss.does("invite", username="mei"))
    await lose_and_restore(solo.lab, back_up(solo.lab.ledger, tmp_path / "backup"))
    await solo.lab.start()
    for each in (link, invitation):
        await sam.post(each)
    assert (await boss.is_signed_in(), await sam.is_signed_in()) == (False, False)
    assert "lq person confirm" in (await solo.lq("login", "sam")).complaint()
    boss = await solo.browser("boss")
    assert "restored from a backup" in await boss.reads("/")
    await boss.does("confirm_roster")
    await solo.browser("sam")


async def test_the_listener_serves_https_itself(idle_lab, tmp_path):
    solo, lab, (authority, certificate, key) = Solo(idle_lab), idle_lab, certificates(tmp_path)
    assert "Set both" in (await solo.lq("run", LQ_TLS_CERT_FILE=str(certificate))).err
    assert "not a certificate" in (await solo.lq("run", LQ_TLS_CERT_FILE=str(key), LQ_TLS_KEY_FILE=str(key))).err
    plain = lab.values()
    lab.values = lambda: plain | {"tls_cert_file": certificate, "tls_key_file": key}
    await lab.start(wait=False)
    browser = Browser(f"https://127.0.0.1:{lab.port}", verify=ssl.create_default_context(cafile=authority))
    await browser.get("/sign-in")
    assert (link := solo.link("boss")).startswith(browser.url)
    assert "Secure" in (await browser.post(link)).history[0].headers["set-cookie"]
    assert "What needs you" in await browser.reads("/")


async def test_signing_in_leads_to_no_other_site(solo):
    for wanted in ("//elsewhere.example", "https://elsewhere.example", "/%5Celsewhere.example"):
        async with Browser(solo.lab.url).client() as http:
            reply = await http.post(f"{solo.link('sam')}&next={wanted}", follow_redirects=False)
        assert reply.next_request.url.host == "127.0.0.1"


async def test_signing_out_also_ends_a_code_that_was_confirmed_and_not_yet_used(lab):
    patient = Browser(lab.url)
    for text in (f"sign in {await patient.code()}", "yes", "sign out everywhere"):
        await lab.tell(lab.rao, lab.labops, text)
    await patient.post("/sign-in")
    assert not await patient.is_signed_in()


async def test_a_session_that_is_ended_cannot_come_back_by_a_link_of_its_own(solo):
    stranger = await solo.browser("sam")
    link = secret_in(await stranger.does("give_link", username="sam"))
    number = solo.lab.events("signed_in")[-1]["seq"]
    await (await solo.browser("boss")).does("end_session", session=number)
    assert (await stranger.post(link)).status_code == 403
