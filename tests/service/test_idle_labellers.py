"""The cases of a labeller whose page is open, but who has left, go to a colleague."""

from sqlalchemy import select

from app.store.core.tables import Query
from tests.fixtures import on_sqlite
from tests.service.test_people import member

PEOPLE = {"donor": "human", "strategy": {"name": "sobol"}, "check_share": 0}


def renew(person, **options):
    """As an open page does."""
    return person.lease(3, **{"resume": True, "lease_seconds": 900} | options)


def waiting(person):
    return person.call("POST", "/queries/lease", {"resume": True})["waiting"]


def last_cases(service, count=3):
    """A job whose last cases Ada's page holds, and has renewed."""
    job = service.create(**PEOPLE, budget=count)
    ada, ben = member(job, "Ada"), member(job, "Ben")
    held = renew(ada)
    job.train()
    assert renew(ada) == held
    return job, ada, ben, held


def test_a_colleague_finishes_the_job_and_late_answers_are_kept_within_the_budget(
    service, pass_time
):
    job, ada, ben, held = last_cases(service)
    version = job.send("GET", "").headers["ETag"]
    assert renew(ada, present=True) == held
    pass_time(100)
    assert (renew(ada), renew(ben), waiting(ben)["code"]) == (held, [], "held")
    assert job.send("GET", "").headers["ETag"] == version  # Renewals wake nobody.

    pass_time(30)
    assert renew(ada) == held
    situation = job.call("GET", "/situation")
    assert "Ada has held 3 cases for 2 minutes without answering." in situation["why"]
    assert "to a colleague whose own link is open" in situation["next"]
    for left in (2, 1):  # The case on Ada's screen goes last.
        assert renew(ben) == renew(ben) == [held[left]]
        assert renew(ada) == held[:left]
        assert job.call("GET", "/situation")["code"] == "answering"  # The owner need do nothing.
        ben.answer([held[left]])
    assert renew(ben) == held[:1]
    assert (renew(ada), waiting(ada)["code"]) == ([], "held")

    assert ada.answer([held[0], held[2]])["stored"] == 2
    assert renew(ben) == []
    assert ben.answer(held[:1])["stored"] == 1
    job.train()
    assert (job.status()["state"], job.status()["labels"]["training"]) == ("finished", 3)
    answers = [(row["author"], row["counts"] == "True") for row in job.table()]
    assert answers == [("Ben", True), ("Ben", True), ("Ada", True), ("Ada", False), ("Ben", False)]


@on_sqlite
def test_a_case_does_not_bounce_between_idle_pages_but_goes_to_whoever_returns(service, pass_time):
    _, ada, ben, held = last_cases(service, count=1)
    pass_time(130)
    assert renew(ben) == renew(ben) == held
    assert renew(ada, present=True) == []  # Ben has only just got it.
    for _ in range(3):
        pass_time(400)
        assert (renew(ada), renew(ben)) == ([], held)
    assert (renew(ada, present=True), renew(ben)) == (held, [])


@on_sqlite
def test_whoever_answers_or_is_at_the_page_keeps_their_cases(service, pass_time):
    job, ada, ben, held = last_cases(service)
    pass_time(100)
    ada.answer(held[:1])
    pass_time(100)
    assert renew(ben) == []
    renew(ada, present=True)
    pass_time(100)
    assert renew(ben) == []

    pass_time(30)
    job.call("PATCH", "", {"budget": 4})
    job.train()
    [fresh] = renew(ben)
    assert fresh not in held  # Nothing is taken from Ada while there is anything else.


@on_sqlite
def test_a_lease_that_is_not_renewed_is_kept_to_its_end(service, pass_time):
    job = service.create(**PEOPLE, budget=3)
    ada, ben = member(job, "Ada"), member(job, "Ben")
    held = renew(ada, lease_seconds=5 * 3600)
    job.train()
    pass_time(3500)
    assert renew(ben) == []
    assert "free again within 4 hours" in job.call("GET", "/situation")["next"]

    assert ada.lease(1, resume=True) == held[:1]
    pass_time(130)
    assert renew(ben) == held[:1]
    ben.answer(held[:1])
    assert renew(ben) == []
    pass_time(4 * 3600)
    assert renew(ben) == held[1:]


@on_sqlite
def test_the_cloned_persons_cases_pass_to_nobody(service, pass_time):
    job, ada, ben, _ = last_cases(service)
    job.call("PATCH", "", {"clone_of": "Ada"})
    job.train()
    held = renew(ada)
    pass_time(800)
    assert (renew(ben), renew(ada)) == ([], held)
    assert waiting(ben)["code"] == "another_is_cloned"
    assert "Nobody else can take those cases" in job.call("GET", "/situation")["next"]


@on_sqlite
def test_a_check_waits_longer_for_its_labeller_and_looks_like_any_case(service, pass_time):
    job, ada, ben, held = last_cases(service, count=1)
    for_a_case = waiting(ben)
    with service.database.writing() as session:
        session.scalars(select(Query).where(Query.job_id == job.id)).one().only_for = "Ada"
    pass_time(200)
    assert (renew(ada), renew(ben), waiting(ben)) == (held, [], for_a_case)
    pass_time(110)
    assert renew(ben) == renew(ben) == held
    assert renew(ada) == []
