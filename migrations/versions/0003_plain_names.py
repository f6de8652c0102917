"""Tables and columns get the field's names, and workers' cursors leave the job's summary."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TABLES = {
    "lessons": "training_examples",
    "trials": "acceptance_tests",
    "trial_cases": "acceptance_cases",
}
COLUMNS = {
    "jobs": {"trial": "running_test", "claimed_until": "locked_until", "audit": "audit_number"},
    "queries": {"said": "answer", "blind": "blind_answer", "audit": "audit_number"},
    "draws": {"audit": "audit_number"},
    "answers": {"said": "answer"},
    "training_examples": {"said": "answer"},
    "acceptance_cases": {"trial": "test_number"},
    "episodes": {"memory": "interrogator_state"},
    "clones": {"blueprint": "weights"},
    "releases": {"blueprint": "weights"},
}
CURSORS = {
    "versions": "last_version",
    "clone_sha256": "clone_sha256",
    "through": "learnt_through",
    "suspects": "suspected_slips",
    "exhausted": "exhausted",
    "attempted_at": "target_tested_at",
}
SETTINGS = {"learnt_under": "learnt_with", "asked_under": "proposed_with"}


def upgrade() -> None:
    for old, new in TABLES.items():
        op.rename_table(old, new)
    for table, columns in COLUMNS.items():
        for old, new in columns.items():
            # Not as a batch, which on SQLite would drop the table, and with it all that it owns.
            op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    _rename_indexes("draws")
    for old, new in TABLES.items():
        _rename_indexes(new)
        if op.get_bind().dialect.name == "postgresql":
            _rename_constraints(old, new)

    with op.batch_alter_table("clones") as clones:  # No table refers to this one.
        clones.alter_column("onnx", existing_type=sa.LargeBinary(), nullable=True)
    op.execute("UPDATE clones SET onnx = NULL WHERE length(onnx) = 0")

    cursors = sa.Column("cursors", sa.JSON(none_as_null=True), nullable=False, server_default="{}")
    op.add_column("jobs", cursors)
    _part_summaries()


def _rename_indexes(table: str) -> None:
    """SQLite cannot rename one, so each is made anew."""
    for index in sa.inspect(op.get_bind()).get_indexes(table):
        columns = [str(column) for column in index["column_names"]]
        op.drop_index(str(index["name"]), table)
        op.create_index("_".join(["ix", table, *columns]), table, columns)


def _rename_constraints(old_table: str, table: str) -> None:
    inspector = sa.inspect(op.get_bind())
    for constraint in [inspector.get_pk_constraint(table), *inspector.get_foreign_keys(table)]:
        name = str(constraint["name"])
        op.execute(
            f"ALTER TABLE {table} RENAME CONSTRAINT {name} TO {name.replace(old_table, table)}"
        )


def _part_summaries() -> None:
    jobs = sa.table(
        "jobs", sa.column("id"), sa.column("summary", sa.JSON), sa.column("cursors", sa.JSON)
    )
    connection = op.get_bind()
    for job_id, summary in connection.execute(sa.select(jobs.c.id, jobs.c.summary)).all():
        cursors = {new: summary.pop(old) for old, new in CURSORS.items() if old in summary}
        for old, new in SETTINGS.items():
            if old in summary:
                cursors[new] = _round_settings(*summary.pop(old))
        summary.pop("basis", None)  # It repeated the start of `learnt_under`.
        connection.execute(
            jobs.update().where(jobs.c.id == job_id).values(summary=summary, cursors=cursors)
        )


def _round_settings(
    withdrawals: int, revision: int, width: int, rows: int, audit: int, strategy: dict[str, Any]
) -> dict[str, Any]:
    return {
        "basis": {"withdrawals": withdrawals, "revision": revision, "width": width},
        "rows": rows,
        "audit_number": int(audit),  # Revision 0001 had a flag here.
        "strategy": strategy,
    }
