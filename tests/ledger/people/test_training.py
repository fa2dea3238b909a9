from datetime import date

from ledger.people.approvers.tools import NameManager
from ledger.people.training import ListTrainings, RequestTraining


def test_a_wish_reaches_the_manager_once_and_is_listed_until_it_is_met(story):
    story.enrol("ana")
    story.by_card(NameManager(username="dee", instrument="sem"))
    heard = story.listen()
    assert [story.member("ana", RequestTraining(instrument="sem")).is_new for _ in range(2)] == [True, False]
    assert [(who, view.member.user) for who, view in heard] == [("dee", "id-ana")]
    assert [(who.name.raw, on.id) for who, on in story.desk(ListTrainings()).wishes] == [("ana", "sem")]
    story.train("ana")
    assert story.desk(ListTrainings()).wishes == ()


def test_each_expiry_is_announced_once_on_the_morning_two_weeks_before(story):
    story.train("ana", until=date(2027, 1, 20))
    story.train("ben")
    heard = story.listen()

    def warned(*times):
        heard.clear()
        for time in times:
            story.it_is(time)
            story.run_timers()
        return [(who, view.until.day) for who, view in heard]

    assert warned("Tue 23:00", "Wed 07:59") == []
    assert warned("Wed 08:00", "Thu 08:00") == [("ana", 20)]
    story.train("ana", until=date(2027, 2, 10))
    assert warned("2027-01-26 09:00", "2027-01-27 09:00") == [("ana", 10)]
