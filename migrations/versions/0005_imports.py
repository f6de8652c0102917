"""Real rows belong to imports, and are learnt without a copy. Jobs can arrive from archives."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
PAGE = 2000


def upgrade() -> None:
    for name in ("rows_edition", "rows_fence"):
        op.add_column("jobs", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))
    for name in ("rows_locked_until", "opened_at"):
        op.add_column("jobs", sa.Column(name, sa.Double(), nullable=False, server_default="0"))
    op.add_column("queries", sa.Column("rows_edition", sa.BigInteger(), nullable=True))
    op.create_table(
        "arrivals",
        _job_id("arrivals"),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("exported_at", sa.Double(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("tests", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "opened_at", name="pk_arrivals"),
    )
    imports = op.create_table(
        "imports",
        sa.Column("id", sa.Text(), nullable=False),
        _job_id("imports"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("is_json", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("hold_back", sa.Double(), nullable=True),
        *(
            sa.Column(count, sa.BigInteger(), nullable=False)
            for count in ("rows", "labelled", "held_back", "skipped")
        ),
        sa.Column("problems", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_imports"),
    )
    op.create_index("ix_imports_job_id", "imports", ["job_id"])
    batches = op.create_table(
        "row_batches",
        sa.Column("id", SERIAL, nullable=False),
        _job_id("row_batches"),
        sa.Column(
            "import_id",
            sa.Text(),
            sa.ForeignKey("imports.id", name="fk_row_batches_import_id", ondelete="SET NULL"),
        ),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("edition", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_row_batches"),
    )
    op.create_index("ix_row_batches_job_id_digest", "row_batches", ["job_id", "digest"])
    op.create_index("ix_row_batches_import_id_job_id", "row_batches", ["import_id", "job_id"])

    # A case's rows and their examples were written in the same order.
    op.execute(
        """
        CREATE TABLE former_rows AS
        SELECT r.id, r.job_id, r.case_id, r.label, r.probabilities, r.outputs, r.held_back, e.rank
        FROM (
            SELECT *, row_number() OVER (PARTITION BY case_id ORDER BY id) AS nth FROM real_rows
        ) r LEFT JOIN (
            SELECT case_id, rank, row_number() OVER (PARTITION BY case_id ORDER BY id) AS nth
            FROM training_examples WHERE query_id IS NULL
        ) e ON e.case_id = r.case_id AND e.nth = r.nth
        """
    )
    op.drop_table("real_rows")
    rows = op.create_table(
        "real_rows",
        sa.Column("id", SERIAL, nullable=False),
        _reference("real_rows", "batch_id", "row_batches.id"),
        _reference("real_rows", "case_id", "cases.id"),
        sa.Column("row_number", sa.BigInteger(), nullable=True),
        sa.Column("rank", sa.BigInteger(), nullable=False),
        sa.Column("answer", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("held_back", sa.Boolean(), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("former_role", sa.Text(), nullable=True),
        sa.Column("edition", sa.BigInteger(), nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("id", name="pk_real_rows"),
    )
    op.create_index("ix_real_rows_batch_id", "real_rows", ["batch_id"])
    op.create_index("ix_real_rows_case_id", "real_rows", ["case_id"])

    connection = op.get_bind()
    counts = """
        SELECT j.id, j.created_at, count(*),
            count(*) FILTER (WHERE r.label IS NOT NULL OR r.outputs IS NOT NULL),
            count(*) FILTER (WHERE r.held_back)
        FROM former_rows r JOIN jobs j ON j.id = r.job_id GROUP BY j.id, j.created_at
    """
    for job_id, created_at, count, labelled, held_back in connection.execute(sa.text(counts)).all():
        import_id = secrets.token_hex(8)
        connection.execute(
            imports.insert().values(
                id=import_id,
                job_id=job_id,
                name="Earlier rows",
                is_json=False,
                created_at=created_at,
                rows=count,
                labelled=labelled,
                held_back=held_back,
                skipped=0,
                problems=[],
            )
        )
        batch = batches.insert().values(
            job_id=job_id, import_id=import_id, digest=b"", position=0, **_learning(job_id)
        )
        _move_rows(job_id, connection.execute(batch.returning(batches.c.id)).scalar_one(), rows)
    op.drop_table("former_rows")
    # A step measures the clone on the rows that are held back.
    op.execute(
        """
        UPDATE jobs SET rows_edition = 1, wanted = wanted + 1
        WHERE id IN (SELECT job_id FROM imports WHERE held_back > 0)
        """
    )
    op.execute("DELETE FROM training_examples WHERE query_id IS NULL")


def _job_id(table: str) -> sa.Column[str]:
    key = sa.ForeignKey("jobs.id", name=f"fk_{table}_job_id", ondelete="CASCADE")
    return sa.Column("job_id", sa.Text(), key, nullable=False)


def _reference(table: str, column: str, target: str) -> sa.Column[int]:
    key = sa.ForeignKey(target, name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, SERIAL, key, nullable=False)


def _learning(job_id: str) -> dict[str, int | None]:
    """The batch's `step` and `edition`. A clone that knows only some of the rows starts afresh."""
    connection = op.get_bind()
    steps = """
        SELECT max(step), count(*) - count(step) FROM training_examples
        WHERE job_id = :job AND query_id IS NULL
    """
    step, waiting = connection.execute(sa.text(steps), {"job": job_id}).one()
    if not waiting:
        return {"step": step, "edition": 0}
    afresh = "UPDATE jobs SET rows_edition = 1, withdrawals = withdrawals + 1 WHERE id = :job"
    connection.execute(sa.text(afresh), {"job": job_id})
    return {"step": None, "edition": 1}


def _move_rows(job_id: str, batch_id: int, rows: sa.Table) -> None:
    connection = op.get_bind()
    former = sa.text("SELECT * FROM former_rows WHERE job_id = :job ORDER BY id").columns(
        probabilities=sa.JSON, outputs=sa.JSON, held_back=sa.Boolean
    )
    result = connection.execute(former, {"job": job_id}, execution_options={"yield_per": PAGE})
    for page in result.partitions(PAGE):
        moved = [
            {
                "batch_id": batch_id,
                "case_id": row.case_id,
                "rank": row.rank or 0,
                "answer": _answer(row),
                "held_back": row.held_back,
                "role": "held_back" if row.held_back else "learnt",
            }
            for row in page
        ]
        connection.execute(rows.insert(), moved)


def _answer(row: sa.Row[Any]) -> dict[str, Any] | None:
    if row.outputs:
        return {"outputs": row.outputs}
    if row.probabilities:
        return {"label": row.label, "probabilities": row.probabilities}
    return None if row.label is None else {"label": row.label}
