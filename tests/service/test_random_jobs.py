"""A slice of the benchmark that tries to obtain false claims."""

from benchmarks.false_claims.jobs import Play
from benchmarks.false_claims.tally import tally
from tests.fixtures import on_sqlite


@on_sqlite
def test_random_jobs_give_no_false_claim(service):
    found = tally([Play(service, seed).run() for seed in (0, 1, 3, 4, 7, 126)])
    for fault in (
        "exact figures that are wrong",
        "bad clones that pass",
        "true rules said to be contradicted",
        "jobs that asked a forbidden case",
        "jobs or tests refused",
    ):
        assert found[fault][0] == 0 < found[fault][1], fault
    (audits, audited), (tests, tested) = (
        found[f"{kind} intervals that cover"] for kind in ("audit", "test")
    )
    assert audits + tests >= audited + tested - 2 > 5
