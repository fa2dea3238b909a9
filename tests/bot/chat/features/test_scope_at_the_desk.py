"""An order or a question reaches those whom it names, and no others."""

import pytest

from ledger.booking.outages.state import unended_outages
from ledger.core.lab import Group
from tests.support.ledgers import span
from tests.support.talk import open_talk


@pytest.fixture
def desk():
    with open_talk() as talk:
        groups = (Group(name="Weber lab", members=("sam", "ben")), Group(name="Okoye lab", members=("ana",)))
        talk.configure(groups=(*groups, Group(name="Tanaka lab")))
        talk.pending("sam", "furnace", "Tue 09:00-10:00")
        talk.pending("ana", "confocal", "Tue 09:00-10:00")
        talk.pending("ben", "confocal", "2027-01-12 09:00-10:00")
        talk.pending("ana", "furnace", "Thu 09:00-10:00")
        yield talk


def tell(talk, conversation):
    return [talk.tell_desk(each) for each in conversation.split(" → ")][-1]


@pytest.mark.parametrize(
    ("conversation", "declined"),
    [
        ("decline all of the Weber lab's requests, account frozen", "R1 R3"),
        ("decline all except the Weber lab's", "R2 R4"),
        ("decline all of the Tanaka lab's requests", ""),
        ("decline everything on Tuesday, power cut", "R1 R2"),
        ("decline the confocal requests", "R2 R3"),
        ("decline one of the confocal requests", ""),
        ("decline all → yes but not Ana's", "R1 R3"),
        ("decline all → yes, but keep Ana's", "R1 R3"),
        ("queue for Tuesday afternoon → decline everything on Tuesday morning", "R1 R2"),
        ("decline all except Sam and the Okoye lab", "R3"),
        ("decline all except the Okoye lab and Sam", "R3"),
        ("decline all of Ben's and the Okoye lab's", "R2 R3 R4"),
        ("decline all → yes but not the Weber lab's", "R2 R4"),
        ("decline the furnace request to make room for the Weber lab", ""),
        ("decline the furnace request to make room for Sam", ""),
        ("decline the furnace request for the Weber lab visit", ""),
        ("decline the furnace request in favour of Sam", ""),
        ("decline everything after Tuesday", "R3 R4"),
        ("decline all of Ana's up to Wednesday", "R2"),
        ("decline two of the confocal requests", ""),
        ("decline the duplicate confocal requests", ""),
        ("queue sem → decline all", ""),
        ("decline all the furnace requests in the second week", ""),
        ("decline all requests from visitors", ""),
        ("decline all the overnight requests", ""),
        ("I declined Ben's request by mistake, bring R3 back", ""),
    ],
)
def test_a_decline_reaches_no_further_than_was_said(desk, conversation, declined):
    tell(desk, f"{conversation} → yes")
    assert sorted(each["data"]["request"] for each in desk.events("declined")) == declined.split()


@pytest.mark.parametrize(
    ("conversation", "listed"),
    [
        ("what is waiting from the Okoye lab?", "R2 R4"),
        ("what is waiting apart from the furnace?", "R2 R3"),
        ("what is waiting except Ana's?", "R1 R3"),
        ("queue furnace → and for the confocal?", "R2 R3"),
        ("queue furnace → and Thursday?", "R4"),
        ("anything waiting that isn't from the Okoye lab?", "R1 R3"),
        ("is Ben trained on the SEM? → anything waiting that isn't from Ana?", "R1 R3"),
        ("what's waiting that isn't for the furnace?", "R2 R3"),
        ("queue from 7 Jan on", "R3 R4"),
        ("anything waiting after Tuesday?", "R3 R4"),
        ("what's waiting before Thursday?", "R1 R2"),
        ("what's waiting until Thursday?", "R1 R2 R4"),
        ("pending from Thursday onwards", "R3 R4"),
        ("what's waiting for Tuesday morning?", "R1 R2"),
        ("what's waiting for Tuesday afternoon?", ""),
    ],
)
def test_the_queue_shows_what_was_asked_about(desk, conversation, listed):
    tell(desk, conversation)
    assert sorted(each.request for each in desk.result.asks) == listed.split()


def test_a_groups_bookings_are_cancelled_and_nobody_elses(desk):
    tell(desk, "approve all")
    desk.decide()
    tell(desk, "cancel all of the Okoye lab's bookings this week, their grant ran out")
    desk.decide()
    assert sorted(request for request, _ in desk.booked()) == ["R1", "R3"]


def test_the_rest_leaves_out_a_decline_that_waits_for_its_yes(desk):
    tell(desk, "decline all of Ana's → approve the rest")
    desk.decide()
    assert sorted(request for request, _ in desk.booked()) == ["R1", "R3"]


def test_each_of_two_who_passed_is_trained(desk):
    desk.tell_desk("Sam and Ben passed their SEM training today")
    assert len(desk.events("training_recorded")) == 2


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("move X1 to Thursday 7 Jan", "Thu 08:00-17:00"),
        ("the furnace service has been moved to Thursday", "Thu 08:00-17:00"),
        ("postpone X1 to 7 Jan 9-12", "Thu 09:00-12:00"),
        ("move the furnace outage one day later", "Thu 08:00-17:00"),
        ("move X1 to Thursday and Friday", "Thu 00:00 to Sat 00:00"),
        ("the engineer now comes on Thursday instead", "Thu 08:00-17:00"),
        ("X1 should be on Thursday 8 to 1", "Thu 08:00-13:00"),
        ("把 X1 挪到 1月7日", "Thu 08:00-17:00"),
    ],
)
def test_an_outage_moves_only_when_its_card_is_approved(desk, text, when):
    def outages():
        return [(each.id, each.slot) for each in desk.read(lambda tx: unended_outages(tx.db))]

    desk.tell_desk("outage furnace Wednesday 08:00-17:00: service")
    desk.decide()
    assert "R4" in desk.tell_desk(text).text
    assert outages() == [("X1", span("Wed 08:00-17:00"))]
    desk.decide()
    assert ("R4" in desk.reply.text, outages()) == (True, [("X1", span(when))])


def test_a_planned_outage_that_runs_longer_does_not_begin_now(desk):
    tell(desk, "outage furnace Wednesday 09:00-13:00: service")
    desk.decide()
    tell(desk, "the furnace service will run until 3pm")
    desk.decide()
    assert [each.slot for each in desk.read(lambda tx: unended_outages(tx.db))] == [span("Wed 09:00-15:00")]


@pytest.mark.parametrize(
    "text",
    [
        "take away the SEM training from everybody except Sam",
        "train the whole Weber lab on the SEM except Ben",
        "everyone in the Weber lab but Ben is trained on the SEM",
        "train Ben on all the instruments except the SEM",
        "usage for December except the Weber lab",
    ],
)
def test_whoever_is_left_out_is_not_taken_for_the_one_who_is_meant(desk, text):
    desk.tell_desk("train @sam on the SEM")
    assert "cannot leave something out" in desk.tell_desk(text).text
    assert (len(desk.events("training_recorded")), desk.events("training_revoked")) == (1, [])


@pytest.mark.parametrize("text", ["reject Mei's Thursday request, helium fill", "decline R5 on 14 Jan: helium fill"])
def test_one_date_does_not_decline_a_whole_series(desk, text):
    desk.say("mei", "furnace every Wednesday and Thursday 14-15 for two weeks")
    assert "decided as a whole" in desk.tell_desk(text).text
    assert desk.states("R5") == ["pending"]


def test_an_order_about_another_person_does_not_answer_the_open_question(desk):
    tell(desk, "approve all")
    desk.decide()
    assert desk.tell_desk("move Ben's confocal").outcome == "question"
    card = desk.tell_desk("move Ana's Tuesday confocal to 1pm")
    assert (card.request, card.start) == ("R2", "2027-01-05T12:00:00Z")


def test_everything_in_an_afternoon_includes_what_runs_into_it(desk):
    desk.book("mei", "furnace", "Wed 09:00-11:00")
    desk.book("mei", "confocal", "Wed 11:00-15:00")
    desk.book("ben", "furnace", "Wed 14:00-15:00")
    tell(desk, "cancel everything on Wednesday afternoon, fire drill")
    desk.decide()
    assert desk.booked() == [("R5", span("Wed 09:00-11:00"))]


def test_the_charges_of_an_account_are_not_those_of_its_group(desk):
    desk.configure(groups=(Group(name="Weber lab", members=("sam",), accounts=("W-100", "W-200")),))
    desk.book("sam", "furnace", "Mon 09:00-10:00")
    desk.it_is("Mon 12:00")
    for account, dates in (("W-100", 1), ("W-200", 0)):
        desk.tell_desk(f"charges on account {account} this month")
        assert len(desk.result.charges) == dates


def test_an_outage_that_is_moved_keeps_its_length_and_its_promise_to_the_displaced(desk):
    desk.book("mei", "furnace", "Wed 09:00-10:00")
    for text in ("outage furnace Wednesday 08:00-17:00: service", "move X1 to 10:00"):
        desk.tell_desk(text)
        desk.decide()
    assert "X1 has changed" in desk.told("mei")[0].text
    assert [each.slot for each in desk.read(lambda tx: unended_outages(tx.db))] == [span("Wed 10:00-19:00")]
    desk.it_is("Wed 11:00")
    assert "has begun" in desk.tell_desk("move X1 to Friday").text
    desk.tell_desk("end X1")
    assert "X1 is over" in desk.told("mei")[0].text


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("the furnace service is now on Thursday", "Thu 08:00-17:00"),
        ("the furnace service will start two hours later", "Wed 10:00-19:00"),
        ("the service will only take the morning, until noon", "Wed 08:00-12:00"),
        ("the furnace service finishes at 1pm instead", "Wed 08:00-13:00"),
    ],
)
def test_news_of_a_planned_outage_makes_no_second_one(desk, text, when):
    tell(desk, "outage furnace Wednesday 08:00-17:00: service")
    desk.decide()
    reply = desk.tell_desk(text)
    if reply.outcome == "question":
        reply = desk.tell_desk("yes")
    if reply.outcome == "card":
        desk.decide()
    assert [each.slot for each in desk.read(lambda tx: unended_outages(tx.db))] == [span(when)]


def test_regret_of_a_decline_takes_nothing_else_back(desk):
    tell(desk, "decline R3 → approve all → actually I shouldn't have declined Ben's confocal, put it back")
    assert desk.open_cards()[-1].subject.kind == "batch"


def test_a_name_that_is_also_a_word_is_the_member(desk):
    desk.enrol("dev")
    desk.pending("dev", "furnace", "Fri 09:00-10:00")
    desk.tell_desk("decline dev's furnace, no gas")
    assert [(each["data"]["request"], each["data"]["reason"]) for each in desk.events("declined")] == [("R5", "no gas")]


def test_one_is_no_part_of_an_instruments_name(desk):
    desk.configure_instrument("furnace", name="Furnace one")
    desk.say("ana", "make my confocal one an hour later")
    assert [len(desk.request(each).revisions) for each in ("R2", "R4")] == [2, 1]


def test_charges_say_whether_they_count_what_is_to_come(desk):
    desk.book("mei", "furnace", "Fri 09:00-10:00")
    assert "are left out" in desk.tell_desk("charges for January").text
    assert "count too" in desk.tell_desk("what are the expected charges for January?").text
    assert len(desk.result.charges) == 1


@pytest.mark.parametrize(("words", "start"), [("back an hour", "09"), ("to 2pm", "13")])
def test_the_one_after_a_date_is_no_number(desk, words, start):
    assert desk.say("ben", f"move the 12 Jan one {words}").start == f"2027-01-12T{start}:00:00Z"


def test_an_outage_keeps_what_it_is_for(desk):
    assert "helium fill" in desk.tell_desk("block the furnace from 18 Jan to 19 Jan for helium fill").text


def test_a_groups_list_says_whose_each_request_is(desk):
    text = desk.tell_desk("what has the Weber lab got booked this week?").text
    assert text.index("@sam") < text.index("R1") < text.index("@ben")


def test_a_days_queue_shows_every_date_of_a_series(desk):
    desk.say("mei", "furnace every Wednesday 14-15 for two weeks")
    assert "13 Jan" in desk.tell_desk("what's waiting on Wednesday?").text


def test_bookings_after_a_day_leave_that_days_alone(desk):
    tell(desk, "approve all")
    desk.decide()
    tell(desk, "cancel Ana's bookings after Tuesday: she is away")
    desk.decide()
    assert sorted(request for request, _ in desk.booked()) == ["R1", "R2", "R3"]


@pytest.mark.parametrize(("account", "words"), [("OK-2", "charge to"), ("OK-2", "on"), ("202", "bill it to")])
def test_a_short_account_is_no_purpose(desk, account, words):
    desk.configure(groups=(Group(name="Okoye lab", members=("ana",), accounts=("OK-1", account)),))
    desk.say("ana", f"furnace Friday 2-4pm, {words} {account}")
    assert desk.request("R5").current.of.payer.account == account


def test_regret_of_one_decline_takes_back_two_only_after_a_yes(desk):
    tell(desk, "decline all of Ana's → yes → actually I shouldn't have declined Ana's furnace, bring it back")
    assert (desk.states("R2"), desk.states("R4")) == (["declined"], ["declined"])


def test_a_whole_group_is_trained(desk):
    desk.tell_desk("train everyone in Weber lab on the SEM")
    assert len(desk.events("training_recorded")) == 2


def test_a_list_no_longer_narrows_once_the_talk_is_of_others(desk):
    tell(desk, "queue confocal → decline Sam's → approve the rest")
    desk.decide()
    assert sorted(request for request, _ in desk.booked()) == ["R2", "R3", "R4"]


def test_a_service_that_moves_before_its_card_is_answered_keeps_its_hours(desk):
    tell(desk, "The furnace is down for service on Wednesday from 8am to 1pm")
    tell(desk, "the engineer rescheduled, the furnace service is now on Thursday")
    assert [each.subject.kind for each in desk.open_cards()].count("outage") == 1
    desk.decide()
    assert [each.slot for each in desk.read(lambda tx: unended_outages(tx.db))] == [span("Thu 08:00-13:00")]


@pytest.mark.parametrize(
    ("text", "until"),
    [
        ("Sam did his SEM training on 15 Dec, valid for a year", "2027-12-14"),
        ("Sam's SEM training runs out at the end of March → yes", "2027-03-31"),
    ],
)
def test_a_training_ends_when_it_was_said_to(desk, text, until):
    tell(desk, text)
    assert [each["data"]["until"] for each in desk.events("training_recorded")] == [until]


def test_the_ones_are_no_part_of_the_reason(desk):
    tell(desk, "reject the confocal ones, laser is weak → yes")
    assert [each["data"]["reason"] for each in desk.events("declined")] == ["laser is weak"] * 2


@pytest.mark.parametrize(
    ("look", "declined"), [("is the confocal free on 12 Jan?", "R3"), ("who has the furnace on Thursday?", "R4")]
)
def test_them_after_a_look_are_those_that_it_showed(desk, look, declined):
    tell(desk, f"{look} → decline them all")
    assert not desk.events("declined")
    tell(desk, "yes")
    assert [each["data"]["request"] for each in desk.events("declined")] == [declined]


@pytest.mark.parametrize(
    ("question", "named"),
    [("queue furnace", "furnace"), ("queue for the Okoye lab", "`@ana`"), ("queue from 11 Jan on", "Mon 11 Jan")],
)
def test_a_narrowed_queue_says_what_it_is_narrowed_to(desk, question, named):
    assert named in tell(desk, question).text.split("I looked only at")[1].replace("Furnace", "furnace")


@pytest.mark.parametrize(
    ("question", "listed"),
    [
        ("who is trained on the sem in the Weber lab", "sam"),
        ("is ana trained on the sem?", "ana"),
        ("is ben trained on the sem?", ""),
        ("which trainings expire in January", "sam"),
        ("whose training runs out before January", ""),
    ],
)
def test_a_question_about_trainings_keeps_its_filter(desk, question, listed):
    answer = tell(desk, f"train sam on the sem until 20 Jan → train ana on the sem → {question}")
    rows = [each for each in answer.text.splitlines() if each.startswith("- ")]
    assert [name for name in ("sam", "ana") if any(f"@{name}" in each for each in rows)] == listed.split()


def test_the_reply_to_a_declined_move_says_that_the_booking_stands(desk):
    desk.book("mei", "furnace", "Wed 09:00-10:00")
    desk.say("mei", "move R5 to Friday 9-10")
    assert "09:00–10:00 still stands" in tell(desk, "decline R5 too late").text


@pytest.mark.parametrize(
    ("question", "shown"),
    [("next 3 hour gap on the furnace", "R4"), ("when is the confocal free from 11 Jan onwards", "R3")],
)
def test_a_look_with_an_open_end_goes_beyond_its_first_day(desk, question, shown):
    assert shown in desk.say("mei", question).text


def test_the_instrument_that_is_denied_is_the_one_that_is_given_up(desk):
    desk.say("mei", "confocal Wednesday 9-11")
    desk.say("mei", "oops, I wanted the furnace for Wednesday, not the confocal")
    assert (desk.result.revision.request, "furnace" in desk.reply.text.casefold()) == ("R5", True)


def test_a_card_for_several_requests_closes_once_none_of_them_waits(desk):
    tell(desk, "queue furnace → approve all → decline R1 no gas")
    assert "A5" in tell(desk, "queue").text
    desk.say("ana", "cancel R4")
    assert "A5" not in tell(desk, "queue").text
    assert [each["data"]["how"] for each in desk.events("card_closed") if each["data"]["card"] == "A5"] == ["moot"]
