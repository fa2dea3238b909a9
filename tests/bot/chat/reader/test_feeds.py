import pytest


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("send me my calendar link please", "GiveFeed"),
        ("put my bookings in my Google calendar", "GiveFeed"),
        ("sync my bookings with outlook", "GiveFeed"),
        ("can I get a link to the confocal calendar?", "GiveFeed INS-01"),
        ("how do I subscribe to the hplc calendar?", "help"),
        ("把我的预约同步到手机日历", "GiveFeed"),
        ("我想订阅共聚焦的日历", "GiveFeed INS-01"),
        ("請給我日曆訂閱鏈接", "GiveFeed"),
        ("my calendar link leaked, please revoke it", "RevokeFeeds"),
        ("unsubscribe from the confocal calendar", "RevokeFeeds INS-01"),
        ("取消液相的日历订阅", "RevokeFeeds INS-02"),
        ("don't revoke my feeds", "ask.no_order"),
        ("不要撤销订阅", "ask.no_order"),
        ("calendar link for @ana", "ask.own_name_only"),
        ("I need the confocal to feed cells", "ask.when"),
        (
            "book the hplc tomorrow 2-4 to feed my cells",
            "ProposeBooking INS-02 11-07 14:00 11-07 16:00 to feed my cells",
        ),
        ("my calendar", "MyRequests"),
    ],
)
def test_a_feed_is_asked_for_and_revoked_in_plain_words(chat, text, meaning):
    assert chat.say(text) == meaning
