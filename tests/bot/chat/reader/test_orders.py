"""What an approver says at the desk. It is Friday 6 November 2026; " | " parts the messages of a conversation."""

from datetime import datetime

import pytest

from bot.chat.grammar.reading import Memory, Say
from bot.chat.reader.reader import read


def meaning(chat, conversation):
    """The last message's action, with the arguments that are not their defaults; or the key of its reply."""
    chat.given(memory=Memory())
    for text in conversation.split(" | "):
        reading = read(text, chat.scene)
        chat.given(memory=Memory.model_validate_json(reading.memory.model_dump_json()))
    if isinstance(reading.meaning, Say):
        return reading.meaning.key
    return " + ".join(_line(chat, each) for each in (reading.meaning, *reading.more))


def _line(chat, meant):
    given = [(name, value) for name, value in meant if value != type(meant).model_fields[name].default]
    return " ".join([type(meant).__name__, *(_word(chat, *each) for each in given)])


def _word(chat, name, value):
    if isinstance(value, datetime):
        return f"{name}={value.astimezone(chat.scene.lab.zone):%m-%d %H:%M}"
    if isinstance(value, int):
        return name if value is True else f"{name}={value}"
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(getattr(value, "raw", value))


HPLC = "RequestGrant INS-02"
GRANTS = {
    f"{HPLC} 2027-02-28 weekly_minutes=360": ["anyone may book the HPLC until March but not more than 6 hours a week"],
    f"{HPLC} 2027-02-28 trained_only max_minutes=180 horizon_days=14": [
        "trained people may book the HPLC up to 3 hours, up to two weeks ahead, until March",
        "Could you let trained users book the HPLC without asking me, max 3 hrs, 2 weeks ahead, until March?",
        "the HPLC may be booked by trained people up to 3 hours, a fortnight ahead, until March",
        "培训过的人可以预约液相，每次最多3小时，最多提前两周，到3月",
        "trained people may book the HPLC up to 3 hours, up to two weeks ahead | until March",
        "grant HPLC up to 3 hours, 14 days ahead | trained people | 28 Feb",
    ],
    "RequestGrant INS-02 2027-03-31 trained_only max_minutes=180 horizon_days=14": [
        "trained people may book the HPLC up to 3 hours | March, and only 2 weeks ahead"
    ],
    f"{HPLC} 2026-12-01 trained_only max_minutes=180 horizon_days=14 weekly_minutes=600": [
        "grant trained INS-02 up to 3 hours, 14 days ahead, 10 hours a week, until 2026-12-01",
        "授权 已培训 INS-02 最多3小时，提前14天，每周10小时，到 2026-12-01",
    ],
    f"{HPLC} 2027-03-31": [
        "everyone may book the HPLC through March",
        "anyone can book the HPLC until the end of March",
        "auto-approve HPLC bookings for everyone until March 31, 2027",
        "standing approval: all members, HPLC, until end of March 2027",
        "everyone may book the HPLC before 1 April",
        "所有人都可以约液相，到3月底",
        "大家可以直接预约液相，有效期至明年3月31日",
        "所有人可以预约液相 | 三月底",
        "everyone may book the HPLC indefinitely | end of March",
    ],
    f"{HPLC} 2027-02-05": ["everyone may book the HPLC for 3 months", "everyone may book the HPLC | 3 months"],
    f"{HPLC} 2026-11-19": ["everyone may book the HPLC for the next two weeks", "所有人可以约液相 | 两周"],
    f"{HPLC} 2026-12-31": ["everyone may book the HPLC until the end of the year", "所有人可以约液相，到年底"],
    f"{HPLC} 2026-12-11": ["everyone may book the HPLC until 12/11 | the second"],
    f"{HPLC} 2027-05-15 agents weekly_minutes=90": [
        "everyone, including their AI agents, may book the HPLC an hour and a half per week until 15 May",
        "所有人可以预约液相，包括AI助手，每人每周最多一个半小时，到5月15日",
    ],
    "RequestGrant INS-01,INS-02 2027-04-30 sam,ana": [
        "@sam and @ana may book the HPLC and the confocal until May",
        "@sam、@ana 可以预约液相和共聚焦，到4月30号",
    ],
    "RequestGrant INS-01,INS-02,INS-03 2027-02-28 sam trained_only": [
        "@sam may book any instrument if trained, until March"
    ],
    "ask.until_when": [
        "everyone may book the HPLC",
        "everyone may book the HPLC | 3pm",
        "everyone may book the HPLC until November",
    ],
    "ask.no_exceptions": ["everyone may book the HPLC except @sam until March"],
    "ask.confirm": [
        f"everyone may book the HPLC {limit} until March"
        for limit in (
            "on weekdays",
            "3 hours a day",
            "in the mornings",
            "9-5",
            "from January",
            "at least 2 days ahead",
            "2 hours ahead",
            "twice a week",
            "up to 3 hours, up to 4 hours",
            "10 hours a month",
            "for more than 3 hours",
            "10 hours in total",
            "from Monday",
            "up to 2-3 hours",
            "on Mondays",
            "for a few hours",
        )
    ]
    + [
        "everyone may book the HPLC | until March, weekdays only",
        "所有人可以预约液相，每天最多3小时，到3月",
        "revoke G1?",
        "revoke G1 tomorrow",
    ],
    "ask.dropped": ["everyone may book the HPLC | never mind"],
    "Queue": ["everyone may book the HPLC | queue"],
    "ListGrants": [
        "revoke the HPLC one",
        "grants",
        "show the standing approvals",
        "what grants are in force?",
        "授权列表",
        "有哪些常设授权？",
        "cancel the standing approval for the HPLC",
        "撤销液相的授权",
    ],
    "RevokeGrant G1": ["revoke G1", "please end standing approval g1", "cancel grant G1", "撤销 G1", "把G1撤销"],
    "ask.no_order": ["don't revoke G1", "别撤销G1"],
    "ask.confirm_each": ["revoke G1 sorry G2"],
}

APPROVERS = {
    "RequestBatch": [
        "approve all",
        "Approve them all, please",
        "approve everything that's waiting",
        "approve all pending requests",
        "ok approve the lot",
        "全部批准",
        "都批了吧",
        "批准所有申请",
        "把待审批的全部通过",
    ],
    "RequestBatch R12,R14": ["approve all except R3", "除了R3全部批准"],
    "RequestCommit R12": ["approve all of Sam's"],
    "RequestCommit R14": ["approve all HPLC requests", "approve everything but the confocal", "液相的都批了"],
    "ask.no_such_request": ["approve all for tomorrow"],
    "ask.no_order": ["don't approve all", "don't remove the deputy", "Ana is not my deputy"],
    "NameManager ana INS-01": [
        "manager @ana INS-01",
        "Ana manages the confocal",
        "make @ana the manager of the confocal",
        "@ana is now in charge of the confocal",
        "the confocal's manager is ana",
        "负责人 @ana INS-01",
        "让 @ana 负责共聚焦",
        "共聚焦由ana管理",
        "Ana is the manager | confocal",
    ],
    "NameDeputy ben 2027-03-15": [
        "deputy @ben until 2027-03-15",
        "Ben is my deputy until 15 March",
        "@ben stands in for me through March 15",
        "代理 @ben 到 2027-03-15",
        "让ben做我的代理，到3月15日",
        "make Ben my deputy | 15 March",
        "deputy until 15 March | @ben",
        "while I'm away, @ben is my deputy until 15 March",
    ],
    "RemoveApprover": ["remove deputy", "解除代理"],
    "RemoveApprover ben": ["Ben is no longer my deputy", "remove @ben as deputy"],
    "RemoveApprover INS-01": ["remove manager of INS-01", "remove the confocal manager", "解除负责人 INS-01"],
    "RemoveApprover INS-01 ana": [
        "Ana no longer manages the confocal",
        "@ana 不再负责共聚焦",
        "remove Ana as manager | confocal",
    ],
    "ask.confirm": [
        "remove deputy?",
        "remove deputy on Friday",
        "Ana manages the confocal until March",
        "Ben is my deputy for the HPLC until March",
        "Ben is my deputy from Monday until 15 March",
    ],
    "NameManager ana INS-01 + NameManager ana INS-02": ["Ana manages the confocal and the HPLC"],
    "ask.who": ["@ana and @ben manage the confocal"],
    "ListApprovers": ["approvers", "who manages the confocal?", "who is my deputy?", "审批人", "共聚焦的负责人是谁"],
}

SLOT = "BookFor INS-02 start=11-07 14:00 end=11-07 16:00"
OVERRIDES = {
    f"{SLOT} sam": [
        "book INS-02 2026-11-07 14:00-16:00 for @sam",
        "book the HPLC for Sam tomorrow 2-4",
        "put @sam down for the HPLC tomorrow at 2 for two hours",
        "替 @sam 预约 INS-02 2026-11-07 14:00-16:00",
        "帮sam约明天下午两点到四点的液相",
        "book the HPLC for @sam tomorrow at 2 | 2 hours",
    ],
    f"{SLOT} Dr. Wu": ['book the HPLC tomorrow 2-4 for "Dr. Wu"', "book tomorrow 2-4 for “Dr. Wu” | HPLC"],
    "ask.for_whom": ["book the HPLC for Dr. Wu tomorrow 2-4", "book the HPLC for visitor Lena Okafor Saturday 2-4"],
    f"{SLOT} 吴老师": ["替“吴老师”预约液相 明天 14:00-16:00"],
    "ask.confirm": [
        "book the HPLC every Monday 2-4 for @sam",
        "book the HPLC tomorrow 2-4 for @sam and @ana",
        "decline R12, no wait, approve it",
        "decline R12, actually no",
        "decline R12? not sure",
        "decline R12? or approve?",
        "decline R12 if it clashes",
        "拒绝R12会怎么样",
        "decline R12 later",
    ],
    f"{SLOT} sam training 首次上机": ["替 @sam 预约液相 明天 14:00-16:00 豁免培训：首次上机"],
    "router.for_proposer": [
        "book the HPLC tomorrow 2-4",
        "book the HPLC tomorrow 2-4 for me",
        "book the HPLC for Monday 2-4",
        "帮我约明天下午两点到四点的液相",
    ],
    "RequestOutage INS-02 start=11-07 14:00 end=11-07 16:00 calibration": [
        "book the HPLC tomorrow 2-4 for calibration"
    ],
    "ask.no_order": ["don't book the HPLC tomorrow 2-4 for @sam", "don't cancel R12", "驳回 R12 还是算了"],
    "ask.waive_what": [
        "book the HPLC tomorrow 2-4 for @sam waive overlap: urgent",
        "waive R12",
        "waive R12 overlap: urgent",
    ],
    "WaiveRules R12 training First session": [
        "waive R12 training: First session",
        "waive training for R12 because First session",
        "豁免 R12 培训：First session",
    ],
    "override.reason_needed": ["waive R12 hours and length"],
    "ask.which_request": ["waive training"],
    "HandOver sam R12": [
        "hand R12 to @sam",
        "give R12 to Sam",
        "R12 belongs to @sam",
        "把 R12 转给 @sam",
        "hand over R12 | @sam",
    ],
    "CancelBooking R12 The manager says it is down": [
        "cancel R12 The manager says it is down",
        "please cancel Sam's booking R12 because The manager says it is down",
        "取消 R12，The manager says it is down",
    ],
    "CancelBooking R12": ["cancel R12", "把R12取消", "cancel R12 please", "cancel R12?"],
    "ask.that_date": ["cancel R12 on 17 Nov: repair", "取消 R12 11月17日：repair"],
    "ask.no_such_request": ["cancel Sam's booking tomorrow"],
    "CancelBooking R12 + CancelBooking R13": ["cancel R12 and R13"],
    "DeclineRequest R13": ["decline R12 sorry R13", "驳回R12，不对，R13"],
    **{
        f"DeclineRequest R12 {reason}": [f"decline R12 {reason}"]
        for reason in (
            "no gas left",
            "sorry, the confocal is down",
            "clashes with R14",
            "only @ana may book it",
            "不是培训过的人",
        )
    },
    "DeclineRequest R12 if it leaks we lose a week": ["decline R12 because if it leaks we lose a week"],
    "RecordTraining sam INS-03": ["train on the facs | @sam"],
    "ask.until_when": ["授权 @sam 流式"],
    "RequestCommit R12": ["grant R12", "grant Sam's request"],
    "ListTrainings INS-03 ana": ["is @ana trained on facs?", "@ana 培训过流式吗"],
}

OUT = "RequestOutage INS-01"
OUTAGES = {
    OUT: [
        "outage INS-01",
        "take the confocal out of service",
        "the confocal is down until further notice",
        "停用共聚焦",
        "outage | confocal",
    ],
    f"{OUT} start=11-09 08:00 end=11-09 12:00 Laser repair": [
        "outage INS-01 2026-11-09 08:00-12:00: Laser repair",
        "the confocal will be down for Laser repair on Monday 8am to noon",
        "take the confocal offline Monday 8-12, Laser repair",
        "停用 INS-01 2026-11-09 08:00-12:00：Laser repair",
    ],
    f"Undo + {OUT} start=11-09 08:00 end=11-09 12:00 Laser repair": [
        "outage confocal Monday at 8am because Laser repair | Monday 8am-12pm",
    ],
    f"{OUT} start=11-09 00:00 end=11-12 00:00": [
        "the confocal is out of service Monday to Wednesday",
        "共聚焦周一到周三停用",
        "outage confocal from Monday for 3 days",
    ],
    f"{OUT} start=11-07 00:00 end=11-08 00:00 维修": ["共聚焦明天停机维修"],
    f"{OUT} end=11-11 00:00 maintenance": [
        "the confocal is down for maintenance until Tuesday",
        "confocal down until Tuesday for maintenance",
        "block the confocal until Tuesday for maintenance",
    ],
    f"{OUT} end=11-10 17:00": [
        "confocal is down until Tuesday 5pm",
        "confocal is down until 5pm on Tuesday",
        "共聚焦停用到周二下午五点",
    ],
    f"{OUT} end=11-06 13:00": ["outage confocal for 3 hours", "outage confocal from now until 1pm"],
    f"{OUT} start=11-09 09:00": [
        "outage confocal from Monday 9am",
        "outage confocal from Monday 9am until further notice",
    ],
    "RequestOutage INS-01 laser repair on Monday": ["outage confocal: laser repair on Monday"],
    "RequestOutage INS-01 end=11-09 00:00": ["confocal is down until next week"],
    "ask.which_day": ["outage confocal until 12/11"],
    "ListFaults": ["the confocal is down?", "the confocal is back?"],
    "ask.series_time": ["outage confocal every Monday"],
    "RequestOutage INS-01 + RequestOutage INS-02": ["outage confocal and HPLC"],
    "ask.no_order": ["don't take the confocal out of service", "don't end X1", "共聚焦还没恢复"],
    "ask.confirm": [
        "the confocal is down for a few days",
        "confocal is down until after lunch",
        "extend X1 by a bit | 17 Nov 6pm",
        "end X1?",
        "end X1 later",
    ],
    "ChangeOutage X1 end=11-17 18:00": [
        "extend X1 until 2026-11-17 18:00",
        "延长 X1 到 2026-11-17 18:00",
        "extend X1 | until 17 Nov 18:00",
    ],
    "ChangeOutage INS-01 end=11-11 00:00": ["extend the confocal outage to Tuesday"],
    "ChangeOutage X1 later_minutes=2880": ["extend X1 by two days", "X1 延长两天", "prolong outage X1 by 48 hours."],
    "ChangeOutage X1 later_minutes=-60": ["shorten X1 by an hour", "把 X1 缩短1小时"],
    f"{OUT} start=11-07 09:00 end=11-07 12:00 maintenance": ["Confocal maintenance tomorrow 9-12"],
    f"{OUT} start=11-07 09:00 end=11-07 12:00 维修": ["共聚焦明天9点到12点维修"],
    "ChangeOutage X1": ["extend X1 until further notice", "extend X1 | indefinitely"],
    "ask.until_when": ["extend X1"],
    "EndOutage INS-01 under_way": [
        "the confocal is back",
        "put the confocal back in service",
        "共聚焦恢复使用了",
    ],
    "ChangeOutage X1 end=11-06 17:00": ["extend X1 until 5pm"],
    "ChangeOutage INS-01 end=11-09 00:00": ["the confocal will be back on Monday"],
    "ChangeOutage X1 end=11-08 00:00": ["end X1 tomorrow"],
    "EndOutage X1": ["end X1", "call off outage X1", "end X1 early", "结束 X1", "X1 is over"],
    "ask.confirm_each": ["end X1 sorry X2"],
}


@pytest.mark.parametrize(
    "table", [GRANTS, APPROVERS, OVERRIDES, OUTAGES], ids=["grants", "approvers", "overrides", "outages"]
)
def test_the_desk_reads_an_order_or_asks(desk, table):
    expected = {text: meant for meant, texts in table.items() for text in texts}
    assert [f"{text} -> {got}" for text, meant in expected.items() if (got := meaning(desk, text)) != meant] == []


@pytest.mark.parametrize(
    ("meant", "texts"),
    [
        (
            "router.for_desk",
            [
                "everyone may book the HPLC until March",
                "revoke G1",
                "approve all",
                "Sam manages the confocal",
                "deputy @sam until 15 March",
                "remove deputy",
                "waive R12 training: please",
                "outage INS-01",
                "take the confocal out of service",
                "end X1",
                "停用共聚焦",
            ],
        ),
        ("ListGrants", ["grants"]),
        ("ListApprovers", ["approvers", "who manages the HPLC?"]),
        ("CancelMyProposal R12", ["cancel R12"]),
        ("ask.own_name_only", ["book the HPLC tomorrow 2-4 for @ana"]),
    ],
)
def test_the_proposer_lists_and_points_to_the_desk(member, meant, texts):
    member.given(has_a_desk=meant == "router.for_desk")
    assert {text: meaning(member, text) for text in texts} == dict.fromkeys(texts, meant)
