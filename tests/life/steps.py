"""For each tool, one thing that someone might do in a day and that uses it. Each brings about what it needs."""

import re
from datetime import datetime, time, timedelta
from types import SimpleNamespace

from ledger.cards.state import all_open_cards
from ledger.core.store import Ledger
from tests.bot.mcp.clients import EVIDENCE, about
from tests.life.living import hour
from tests.support.browsers import Browser, secret_in
from tests.support.repositories import Repository

STEPS = {}
CHECKED = "ran the tests at commit 3bfc001"


def uses(*tools):
    def declare(step):
        STEPS.update(dict.fromkeys(tools, step))
        return step

    return declare


def only_says(tool, text, role):
    @uses(tool)
    async def step(life):
        await (life.desk(text) if role == "desk" else life.says(life.someone(), text))


for _tool, _text in {
    "my_requests": "mine",
    "list_instruments": "instruments",
    "describe_instrument": "about INS-01",
    "my_hours": "my hours",
    "lab_state": "training",
    "check_availability": "free INS-01 tomorrow",
    "show_week": "week INS-01",
    "show_day": "today",
    "instrument_history": "history INS-04",
    "list_grants": "grants",
    "list_approvers": "approvers",
    "list_faults": "faults",
    "show_topics": "topics",
    "search_memory": "memory cache",
}.items():
    only_says(_tool, _text, "proposer")

for _tool, _text in {
    "queue": "queue",
    "list_trainings": "trained INS-03",
    "export_usage": "usage xlsx",
    "show_digest": "digest",
    "show_attention": "attention",
    "show_agents": "agents",
    "show_decisions": "decisions",
    "show_messages": "messages",
    "search_at_desk": "memory unreviewed",
}.items():
    only_says(_tool, _text, "desk")


def days_on(life, days):
    return life.now.date() + timedelta(days=days)


# Members.


@uses("propose_booking", "request_status")
async def books_and_checks(life):
    booking = await life.books()
    assert "Booked" in (await life.says(booking.who, f"status {booking.request}")).text


@uses("cancel_my_proposal")
async def withdraws(life):
    asked = await life.asks()
    await life.says(asked.who, f"cancel {asked.request}", "cancelled")


@uses("propose_series")
async def asks_for_a_series(life):
    who, start = life.someone(), life.free_hour()
    text = f"book INS-03 every {start:%A %H:%M}-{start:%H}:30 from {start:%Y-%m-%d} for 2 weeks"
    await life.desk(f"train @{who.name} INS-03")
    reply = await life.says(who, text, "pending")
    reply.who, reply.hour = who, start + timedelta(weeks=1)
    await life.grants(reply)
    await life.says(who, f"cancel {reply.request} on {reply.hour:%Y-%m-%d}", "booked")


@uses("move_request")
async def moves(life):
    booking = await life.books()
    booking.hour = life.free_hour()
    await life.says(booking.who, f"move {booking.request} to {hour(booking.hour)}", "pending")
    await life.grants(booking)


@uses("release_booking")
async def cancels(life):
    booking = await life.books()
    await life.says(booking.who, f"cancel {booking.request}", "cancelled")
    assert not life.is_booked(booking)


@uses("undo", "last_change")
async def cancels_and_thinks_again(life):
    booking = await life.books()
    await life.says(booking.who, f"cancel {booking.request}", "cancelled")
    await life.says(booking.who, "last change", "question")
    await life.says(booking.who, "undo", "booked")
    assert life.is_booked(booking)


@uses("remind", "finish_booking", "start_reminders", "stop_reminders")
async def is_reminded_and_finishes_early(life):
    who = life.someone()
    await life.says(who, "reminders on")
    booking = await life.books(who)
    await life.timer_fires("remind", booking.hour - timedelta(minutes=30))
    life.it_is(booking.hour + timedelta(minutes=20))
    await life.says(who, f"done {booking.request}", "booked")
    await life.says(who, "reminders off")
    assert life.is_booked(booking)


@uses("join_waitlist", "my_waitlist", "leave_waitlist", "offer_freed_time")
async def waits_for_a_taken_hour(life):
    booking = await life.books()
    other, wanted = life.someone(but=booking.who), f"waitlist {booking.instrument} {hour(booking.hour)}"
    await life.says(other, f"leave waitlist {(await life.says(other, wanted)).wait}")
    wait = (await life.says(other, wanted)).wait
    assert wait in (await life.says(other, "waitlist")).text
    async with life.timer("offer_freed_time"):
        await life.says(booking.who, f"cancel {booking.request}", "cancelled")


@uses("give_feed", "revoke_feeds", "revoke_member_feeds")
async def subscribes(life):
    lab, (keeps, revokes, loses) = life.lab, life.dice.sample(life.people, 3)
    links = [
        re.search(r"http://\S+", (await lab.tell(who, lab.labops, text)).text)[0]
        for who, text in ((keeps, "feed"), (revokes, "feed INS-01"), (loses, "feed"))
    ]
    await life.says(revokes, "revoke feeds")
    await life.desk(f"revoke feeds @{loses.name}")
    assert [(await lab.site.http.get(link)).status_code for link in links] == [200, 404, 404]


@uses("report_fault", "close_fault")
async def reports_faults(life):
    first = await life.says(life.someone(), f"fault INS-04: {life.name('it shows error ')}")
    await life.says(life.someone(), f"fault INS-04: {life.name('it shows error ')}")
    await life.desk(f"close {first.fault}")


@uses("nudge", "lapse_requests")
async def is_never_answered(life):
    asked = await life.asks()
    await life.timer_fires("nudge", asked.hour - timedelta(minutes=20))
    await life.timer_fires("lapse_requests", asked.hour + timedelta(minutes=61))
    assert not life.is_booked(asked)


# The desk.


@uses("get_request", "policy_check", "request_commit", "decline_request")
async def looks_and_declines(life):
    request = (await life.asks()).request
    await life.desk(f"show {request}")
    await life.desk(f"check {request}")
    await life.desk(f"approve {request}", "card")
    await life.desk(f"decline {request} no gas left", "declined")


@uses("give_reason")
async def declines_on_the_card_and_says_why(life):
    card = await life.desk(f"approve {(await life.asks(instrument='INS-01')).request}", "card")
    await life.desk(f"{card.card} 2", "declined")
    await life.desk("the laser is being aligned")


@uses("request_batch")
async def approves_all(life):
    asked = [await life.asks(), await life.asks()]
    await life.by_card("approve all")
    assert all(map(life.is_booked, asked))


@uses("book_for", "hand_over", "cancel_booking")
async def books_for_a_visitor(life):
    card = await life.desk(f'book INS-04 {hour(life.free_hour())} for "Dr. Wu"', "card")
    await life.approves(card.card)
    await life.by_card(f"hand {card.request} to @{life.someone().name}")
    assert life.is_booked(card)
    await life.by_card(f"cancel {card.request} the visit is off")
    assert not life.is_booked(card)


@uses("waive_rules")
async def waives(life):
    asked = await life.asks()
    await life.by_card(f"waive {asked.request} length: long run")
    assert life.is_booked(asked)


@uses("record_training", "revoke_training")
async def trains(life):
    who = life.someone()
    await life.desk(f"train @{who.name} INS-03 until {days_on(life, 300)}")
    await life.desk(f"untrain @{who.name} INS-03")
    await life.says(who, f"book INS-03 {hour(life.free_hour())}", "refused")


@uses("request_grant", "revoke_grant", "send_digest")
async def approves_in_advance(life):
    for days in (200, 300):
        await life.by_card(f"grant everyone INS-02 up to 3 hours, until {days_on(life, days)}")
    await life.desk(f"revoke {life.lab.events('granted')[-1]['data']['grant']}")
    await life.says(life.someone(), f"book INS-02 {hour(life.free_hour())}", "booked")
    await life.timer_fires("send_digest", datetime.combine(days_on(life, 1), time(8, 30)))


@uses("name_manager", "remove_approver")
async def names_a_manager(life):
    await life.by_card(f"manager @{life.someone().name} INS-04")
    await life.desk("remove manager of INS-04")
    await life.by_card(f"manager @{life.someone().name} INS-01")
    await life.books(instrument="INS-01")


@uses("name_deputy", "end_deputyship")
async def names_a_deputy(life):
    await life.by_card(f"deputy @{life.someone().name} until {days_on(life, 1)}")
    await life.books(instrument="INS-04")
    await life.timer_fires("end_deputyship", datetime.combine(days_on(life, 2), time(9)))


@uses("request_outage", "change_outage", "move_outage", "end_outage")
async def takes_it_out_of_service(life):
    booking = await life.books()
    await life.by_card(f"outage {booking.instrument} {hour(booking.hour)}: laser")
    outage = life.lab.events("outage_declared")[-1]["data"]["outage"]
    await life.by_card(f"extend {outage} by 30 min")
    await life.by_card(f"move {outage} 15 min later")
    await life.desk(f"end {outage}")
    assert not life.is_booked(booking)


# The hub.


@uses("briefing", "list_topics", "get_topic", "wait", "acknowledge", "list_messages", "get_message", "ask_agent")
async def an_agent_catches_up(life):
    _, other, topic = await life.topic()
    await life.lab.ask(life.someone(), f"ask {other.name} please look at the build")
    for tool, arguments in {"briefing": {}, "list_topics": {}, "wait": {"seconds": 1}, "list_messages": {}}.items():
        assert "code" not in await other.call(tool, **arguments)
    assert (await other.standing(topic))["state"] == "open"
    assert "code" not in await other.call("get_message", message=topic["proposal"]["message"])
    await other.do("acknowledge", messages=[topic["proposal"]["message"]])


@uses("open_topic", "propose", "review_proposal", "resolve_topic", "show_evidence")
async def agents_agree(life):
    author, other, topic = await life.topic()
    topic = (await author.do("propose", topic=topic["id"], text="Pin it to 15.1", undo="Revert it"))["topic"]
    await other.reviews(topic)
    await author.do("resolve_topic", **about(topic))
    await life.desk(f"evidence {topic['id']}")


@uses("raise_objection", "withdraw_objection", "close_objection", "mark_irreversible", "request_decision")
async def agents_disagree(life):
    author, other, topic = await life.topic()
    first, second = [
        (await other.do("raise_objection", topic=topic["id"], why=why))["message"] for why in ("Slow", "Untested")
    ]
    await other.do("withdraw_objection", objection=first)
    await life.desk(f"close {second}")
    await other.do("mark_irreversible", topic=topic["id"])
    await author.do("request_decision", topic=topic["id"])


@uses("set_criteria", "name_reviewers", "review_revision", "set_period", "decide_topic", "report_result")
async def people_supervise(life):
    lab, who, topic = life.lab, life.someone(), (await life.topic())[2]["id"]
    await life.says(lab.rao, f"criteria {topic} it builds; it starts")
    await life.by_card(f"reviewers {topic} @{who.name}")
    assert (await lab.ask(who, f"review {topic} r2 ok {CHECKED}")).outcome == "info"
    await life.desk(f"extend {topic} 12 hours")
    await life.by_card(f"decide {topic}")
    assert (await lab.ask(who, f"result {topic} pinned it")).outcome == "info"


@uses("send_message", "verify_result", "verify_at_desk")
async def results_are_checked(life):
    other, result = await life.result()
    await other.do("verify_result", result=result, evidence=EVIDENCE)
    await life.desk(f"verify {(await life.result())[1]} {CHECKED}")


@uses("dispute_result", "dispute_at_desk")
async def results_are_disputed(life):
    other, result = await life.result()
    await other.do("dispute_result", result=result, why="It is not there")
    await life.desk(f"dispute {result} I cannot find it either")
    await life.desk(f"close {result}")


@uses(
    "ask_at_desk",
    "answer_agent",
    "comment",
    "claim_request",
    "pause",
    "topics_at_desk",
    "wait_for_work",
    "take_back_request",
)
async def the_owner_talks_to_agents(life):
    lab, (author, other, topic) = life.lab, await life.topic()
    await life.desk("ask all is the build green?")
    asked = (await lab.ask(lab.rao, "ask all who is free?")).text.partition("Request ")[2].split()[0]
    assert (await lab.ask(lab.rao, f"withdraw {asked}")).outcome == "info"
    question = await author.do("send_message", kind="request", text="May I?", to=["owner", other.name])
    await life.desk(f"agent {other.name} back")
    await other.do("claim_request", request=question["message"]["id"])
    await life.desk(f"answer {question['message']['id']} yes")
    for order in (f"pause {other.name}", "topics", f"resume {other.name}"):
        await life.desk(order)
    await lab.settled()
    first = [each for each in await lab.said_in(lab.channel) if each.topic == topic["id"] and not each.root][-1]
    reply = await lab.only_reply_to(await lab.rao.post(lab.channel, "not yet", first.id))
    said = (await other.call("list_messages", topic=topic["id"]))["messages"][-1]["message"]
    assert (reply.outcome, said["text"]) == ("info", "not yet")
    assert (await other.call("wait_for_work", seconds=0))["arrived"]


@uses("note_uptime")
async def the_service_is_down_during_a_review(life):
    await life.topic()
    await life.stop()
    life.it_is(life.now + timedelta(minutes=20))
    await life.start()


@uses("report_availability", "mark_agent", "watch_project")
async def an_agent_is_away(life):
    author, other, _ = await life.topic()
    await author.do("report_availability", status="available")
    await life.desk(f"agent {other.name} away for 2 hours")
    await life.timer_fires("watch_project", life.now + timedelta(hours=3))


@uses("add_memory", "edit_memory", "review_memory", "retire_memory", "flag_memory")
async def agents_remember(life):
    author, other, entry = await life.entry()
    await author.do("edit_memory", entry=entry, text=life.name("The cache is version "), source="T1")
    await other.do("review_memory", entry=entry, version=2, evidence=EVIDENCE)
    await other.do("flag_memory", entry=entry, why="It has changed again")
    author, _, entry = await life.entry()
    await author.do("retire_memory", entry=entry)


@uses("accept_memory", "accept_at_desk", "retire_at_desk")
async def people_accept_memory(life):
    assert (await life.lab.ask(life.someone(), f"accept {(await life.entry())[2]}")).outcome == "info"
    entry = (await life.entry())[2]
    await life.desk(f"accept {entry}")
    await life.desk(f"retire {entry}")


# The operator.


@uses("add_agent", "revoke_agent")
async def lets_an_agent_ask(life):
    name, start = life.name("helper"), life.free_hour()
    agent = await life.agent(name, "--profile", "proposer", "--for", life.someone().name)
    times = {"start": start.isoformat(), "end": (start + timedelta(hours=1)).isoformat()}
    assert (await agent.do("propose_booking", instrument="INS-04", **times))["outcome"] == "pending"
    await life.lq("agent", "revoke", name)
    assert (await agent.post()).status_code == 401


@uses("add_project", "name_repository")
async def adds_a_project(life):
    name, owner = life.name("project"), life.someone()
    await life.lab.site.new_channel(name, owner)
    await life.lq(
        "project",
        "add",
        name,
        "--channel",
        name,
        "--owner",
        owner.name,
        "--repo",
        str(Repository(life.lab.home / name).path),
    )


@uses("bind_lab")
async def moves_to_another_channel(life):
    lab, name = life.lab, life.name("bookings-")
    await life.stop()
    members = await lab.admin.call(f"GET /channels/{lab.channel}/members")
    everyone = (SimpleNamespace(id=each["user_id"]) for each in members if each["user_id"] != lab.admin.id)
    lab.channel = await lab.site.new_channel(name, *everyone)
    lab.edit_lab_file(channel=name)
    await life.start()
    await life.books()


@uses("configure_lab")
async def adds_an_instrument(life):
    name = life.name("OVEN-")
    life.edit_lab_file(lambda text: f'{text}\n[[instruments]]\nid = "{name}"\nname = "Oven {name}"\n')
    await life.stop()
    await life.start()
    await life.books(instrument=name)


@uses("set_pi")
async def changes_the_pi_and_back(life):
    asked = await life.asks()
    for pi in (life.someone(but=asked.who), life.lab.rao):
        await life.lq("pi", "set", pi.name)
    await life.lab.settled()
    await life.grants(asked)


@uses("import_bookings")
async def imports_a_calendar(life):
    start, file = life.free_hour(), life.lab.home / "old.ics"
    event = f"UID:{life.name('run')}\nSUMMARY:Run\nDTSTART:{start:%Y%m%dT%H%M%S}\nDURATION:PT1H"
    file.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n")
    await life.lq("import", "calendar", file, "--instrument", "INS-04")
    await life.says(life.someone(), f"book INS-04 {hour(start)}", "refused")


@uses("update_roster")
async def someone_leaves_and_comes_back(life):
    lab, asked = life.lab, await life.asks(instrument="INS-04")
    await life.by_card(f"manager @{asked.who.name} INS-01")
    await lab.site.leave(lab.channel, asked.who)
    await life.desk(f"approve {asked.request}", "refused")
    await life.books(life.someone(but=asked.who), "INS-01")
    await lab.site.join(lab.channel, asked.who)
    await life.says(asked.who, "mine")
    await life.grants(asked)


@uses("record_restore", "resume_after_restore", "request_confirmation")
async def loses_the_disk(life):
    lab, file = life.lab, life.lab.home / life.name("backup")
    await life.by_card(f"manager @{life.someone().name} INS-01")
    await life.lq("backup", file)
    kept = (await life.lq("bookings", "--json")).records
    lost = await life.books()
    await life.stop(kill=True)
    lab.ledger.close()
    for each in lab.home.glob("labquorum.db*"):
        each.unlink()
    await life.lq("restore", file)
    lab.ledger = Ledger.open(lab.settings().database_url, lab.clock)
    life.forget_tokens()
    await life.start()
    assert (await life.lq("bookings", "--json")).records == kept
    assert int((await life.books()).request[1:]) > int(lost.request[1:])
    await life.by_card("confirm restore")


@uses("sign_in", "use_pass", "end_session", "sign_out", "sign_out_member")
async def uses_the_console(life):
    lab, who = life.lab, life.someone()
    laptop, phone = [await Browser(lab.url).by_code(lab, who) for _ in range(2)]
    start = life.free_hour()
    slot = {"start": start.isoformat(), "end": (start + timedelta(hours=1)).isoformat()}
    await laptop.does("propose_booking", instrument="INS-04", **slot)
    await life.approves(lab.read(lambda tx: all_open_cards(tx.db))[-1].handle)
    await laptop.does("end_session", session=lab.events("signed_in")[-1]["seq"])
    assert not await phone.is_signed_in()
    await lab.tell(who, lab.labops, "sign out everywhere")
    assert not await laptop.is_signed_in()
    await laptop.by_code(lab, who)
    await life.lq("logout", who.name)
    assert not await laptop.is_signed_in()


async def _begins_in_the_console(life):
    lab, with_mattermost = life.lab, life.lab.values
    lab.values = lambda: {"listen": f"127.0.0.1:{lab.port}"}
    await life.start()
    pi = await Browser(lab.url).by_link((await life.lq("login", lab.rao.name)).out.split()[-1])
    for name in ("professor", lab.rao.name):
        await pi.does("welcome", username=name, name="Rao Lab", timezone="America/New_York")
    await Browser(lab.url).by_link(secret_in(await pi.does("invite", username="sammy")))
    for do, name in (("invite", "guest"), ("withdraw_invitation", "guest"), ("give_link", lab.rao.name)):
        await pi.does(do, username=name)
    await pi.does("confirm_roster")
    await life.stop()
    lab.values = with_mattermost


async def begins(life):
    """The lab begins without Mattermost, so the PI and sam live the rest as linked accounts."""
    lab = life.lab
    await _begins_in_the_console(life)
    for words in ("add guest", "remove guest"):
        await life.lq("person", *words.split(), mattermost=False)
    await life.lq("seed", "--demo", "--anchor-date", days_on(life, -7), mattermost=False)
    link = f"{lab.site.url}/{lab.site.team['name']}/channels/bookings"
    pairs = (f"--link={lab.rao.name}={lab.rao.name}", f"--link=sammy={lab.sam.name}", "--link=guest=")
    await life.lq("setup", "--channel", link, *pairs, "--yes")
    await life.start()


# Only a new lab takes them.
FIRST = (
    *("begin_without_chat", "introduce", "invite", "withdraw_invitation", "give_link", "confirm_roster"),
    *("add_person", "remove_person", "seed_demo", "connect_chat"),
)
