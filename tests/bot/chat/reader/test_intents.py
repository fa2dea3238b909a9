import pytest

from bot.chat.grammar.reading import Memory


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (
            ["move R12 to 2026-11-10 09:00-10:00", "把R12改到周二上午9点到10点"],
            "MoveRequest R12 11-10 09:00 11-10 10:00",
        ),
        (["move my tuesday one to wednesday", "把我周二的预约挪到周三"], "MoveRequest R12 11-11 14:00 11-11 16:00"),
        (
            ["move my 2pm to 3pm", "push R12 back an hour", "R12推迟一小时", "move R12 back an hour"],
            "MoveRequest R12 11-10 15:00 11-10 17:00",
        ),
        (["extend R12 by 30 min", "extend R12 until 4:30", "R12延长半小时"], "MoveRequest R12 11-10 14:00 11-10 16:30"),
        (["shorten R12 by 30 min"], "MoveRequest R12 11-10 14:00 11-10 15:30"),
        (["move R12 to the hplc"], "MoveRequest R12 11-10 14:00 11-10 16:00 INS-02"),
        (["move R99 to monday 9-10"], "MoveRequest R99 11-09 09:00 11-09 10:00"),
        (["move R12"], "ask.move_where"),
        (["move R99 to 3pm"], "ask.how_long"),
        (["move R12 by an hour"], "ask.which_way"),
        (["move R12 to monday an hour later", "cancel R12?"], "ask.confirm"),
        (["cancel R12", "drop my Tuesday one", "cancel R12, my cells died", "取消 R12"], "CancelMyProposal R12"),
        (
            [
                "cancel R13",
                "release my hplc booking",
                "取消我周四的预约",
                "R13不要了，取消",
                "I don't need the hplc anymore",
            ],
            "ReleaseBooking R13",
        ),
        (["cancel R99"], "CancelMyProposal R99"),
        (["cancel my booking"], "ask.which_request"),
        (["cancel my monday one"], "ask.no_such_request"),
        (["cancel R12 on monday", "cancel R12 2-3"], "ask.that_date"),
        (["drop my samples at the hplc"], "ask.confirm"),
        (["don't cancel R12", "I don't need to cancel R12", "不用取消R12"], "ask.no_order"),
        (["cancel R12 and R13"], "CancelMyProposal R12 + ReleaseBooking R13"),
        (["cancel all"], "ask.confirm_each"),
        (
            ["cancel R12 and book hplc monday 2-4"],
            "CancelMyProposal R12 + ProposeBooking INS-02 11-09 14:00 11-09 16:00",
        ),
        (["book hplc monday 2-4 and show my bookings"], "ProposeBooking INS-02 11-09 14:00 11-09 16:00 + MyRequests"),
        (["status R12", "is R12 approved?", "状态 R12", "R12批了吗"], "RequestStatus R12"),
        (["mine", "what's pending?", "我的预约"], "MyRequests"),
        (["what have I got this week?", "我这周有什么预约"], "MyRequests 11-06 10:00 11-09 00:00"),
        (["free INS-01 tomorrow", "空闲 INS-01 明天"], "CheckAvailability INS-01 11-07 00:00 11-08 00:00"),
        (["who has the HPLC?", "现在谁在用液相"], "CheckAvailability INS-02 11-06 10:00 11-07 00:00"),
        (["is the facs free to book monday 2-4?"], "CheckAvailability INS-03 11-09 14:00 11-09 16:00"),
        (["what's free tomorrow afternoon"], "CheckAvailability 11-07 12:00 11-07 18:00"),
        (["instruments", "what can I book?", "仪器"], "ListInstruments"),
        (["training", "what time is it", "opening hours?", "培训"], "LabState"),
        (["help", "@labops", "how do I book the hplc?", "帮助"], "help"),
        (["thanks!", "谢谢"], "ask.welcome"),
        (["approve R12", "decline R12 no", "queue", "train @ana INS-03", "批准 R12"], "router.for_approvers"),
    ],
)
def test_the_proposer_understands(member, texts, meaning):
    assert {text: member.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


@pytest.mark.parametrize(
    ("texts", "meaning"),
    [
        (["queue", "what's waiting for me?", "待审批", "有什么等我审批的"], "Queue"),
        (["show R12", "tell me about sam's request", "查看 R12"], "GetRequest R12"),
        (["check R12", "any conflicts with R12?", "检查 R12"], "PolicyCheck R12"),
        (["approve R14", "approve ana's", "approve the hplc one", "批准 R14"], "RequestCommit R14"),
        (["approve"], "ask.which_request"),
        (["yes"], "ask.nothing_open"),
        (["decline R12", "decline R12 please", "拒绝 R12"], "DeclineRequest R12"),
        (["reject sam's because Not before 3, cancel it"], "DeclineRequest R12 Not before 3, cancel it"),
        (["decline R12 Not before 3, cancel it"], "ask.which_meaning"),
        (["驳回R12，周二要维修"], "DeclineRequest R12 周二要维修"),
        (
            [
                "decline R12?",
                "should I decline R12",
                "拒绝R12吗？",
                "why did you decline R12",
                "train @sam on the facs next monday",
                "untrain @sam INS-03 from monday",
            ],
            "ask.confirm",
        ),
        (["don't decline R12", "@sam is not trained on the facs"], "ask.no_order"),
        (["decline R12 and R14"], "DeclineRequest R12 + DeclineRequest R14"),
        (["decline R12, approve R14"], "DeclineRequest R12 + RequestCommit R14"),
        (["train @sam and @ana on facs"], "RecordTraining sam INS-03 + RecordTraining ana INS-03"),
        (
            ["train @sam INS-03", "@sam is trained on the facs", "@pi-desk @sam 已通过流式培训"],
            "RecordTraining sam INS-03",
        ),
        (
            ["train @sam INS-03 until 2027-06-30", "登记培训 @sam INS-03 有效期至 2027-06-30"],
            "RecordTraining sam INS-03 2027-06-30",
        ),
        (["train @rao INS-03"], "RecordTraining rao INS-03"),
        (["train maria on the facs"], "ask.who"),
        (["untrain @sam INS-03", "revoke @sam's facs training", "撤销培训 @sam INS-03"], "RevokeTraining sam INS-03"),
        (["help"], "help"),
        (["book confocal monday 2-4"], "router.for_proposer"),
        (["mine"], "MyRequests"),
    ],
)
def test_the_desk_understands(desk, texts, meaning):
    assert {text: desk.given(memory=Memory()).say(text) for text in texts} == dict.fromkeys(texts, meaning)


def test_the_other_bots_job_is_refused(chat):
    chat.say("approve R12")
    assert (chat.reading.meaning.outcome, chat.reading.meaning.code) == ("refused", "wrong_agent")


def test_yes_at_the_desk_only_brings_the_card(desk):
    assert desk.say("show R12", "yes") == "RequestCommit R12"


@pytest.mark.parametrize(
    ("answer", "meaning"), [("the pending one", "CancelMyProposal"), ("the booking", "ReleaseBooking")]
)
def test_cancelling_a_booking_with_a_pending_move_asks_which(member, answer, meaning):
    assert member.holding("R13", "INS-02", "2026-11-13T09:00", 1).say("cancel R13") == "ask.cancel_which"
    assert member.say(answer) == f"{meaning} R13"


def test_cancelling_a_change_never_releases_the_booking(member):
    assert member.say("cancel the pending change to R13") == "CancelMyProposal R13"


def test_a_weekday_is_asked_about_when_the_booking_is_weeks_away(chat):
    assert chat.holding("R5", "INS-01", "2026-11-24T14:00", 1).say("move R5 to wednesday") == "ask.which_day"
