"""The check of the `chaos` benchmark sees each kind of harm."""

from sqlalchemy import text

from benchmarks.chaos.check import Acknowledged, violations
from tests.fixtures import on_sqlite
from tests.service.inline import decide


def doubling(table, columns):
    return f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {table} LIMIT 1"


HARMS = {
    "jobs lost": "DELETE FROM jobs",
    "answers lost": "DELETE FROM answers WHERE id = 1",
    "answers doubled": doubling("answers", "job_id, query_id, author, answer, counts, created_at"),
    "training examples doubled": doubling(
        "training_examples", "job_id, case_id, query_id, rank, checked"
    ),
    "rows lost": "DELETE FROM real_rows",
    "rows doubled": doubling("real_rows", "batch_id, case_id, rank, held_back, role"),
    "jobs miscounted": "UPDATE jobs SET training_labels = training_labels + 1",
    "budgets overspent": "UPDATE jobs SET description = json_set(description, '$.budget', 9)",
    "jobs unfinished": "UPDATE jobs SET state = 'running'",
}


@on_sqlite
def test_each_harm_is_found(service, database):
    job, plant = service.create(budget=10), service.create(pool="none")
    answers = [(query["id"], decide(query["case"])) for query in job.play()]
    plant.call("POST", "/rows", {"rows": [{"case": {"x": 0.5, "y": 0}}]})
    acknowledged = Acknowledged({job.id}, answers, {plant.id: {0.5}})
    with database.reading() as session:
        assert violations(session, acknowledged) == dict.fromkeys(HARMS, 0)
        asked_again = Acknowledged(answers=[*answers, answers[0]])
        assert violations(session, asked_again)["answers lost"] == 1
    for harm, statement in HARMS.items():
        with database.writing() as session:
            session.execute(text(statement))
            assert violations(session, acknowledged)[harm], harm
            session.rollback()
