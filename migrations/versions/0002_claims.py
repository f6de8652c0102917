"""Soft labels of rows, ended sign-ins, and the rules of a claim."""

import math
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

COUNTLESS = 1e9  # Of more cases than this, those that a job can hold are no share to speak of.
Row = sa.Row[*tuple[Any, ...]]


def upgrade() -> None:
    op.add_column("real_rows", sa.Column("probabilities", sa.JSON(none_as_null=True)))
    op.create_table(
        "sign_outs",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sign_outs")),
    )
    op.add_column(
        "jobs", sa.Column("test_budget", sa.BigInteger(), nullable=False, server_default="0")
    )
    for column in (
        sa.Column("scope", sa.JSON(none_as_null=True)),
        sa.Column("revision", sa.BigInteger(), nullable=False, server_default="0"),
        sa.Column("ended_at", sa.Double()),
        sa.Column("stopped", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("withdrawn", sa.Text()),
    ):
        op.add_column("trials", column)
    _Review(op.get_bind()).all_jobs()
    # Not as a batch, which on SQLite would drop the table, and with it all that a job owns.
    op.execute("ALTER TABLE jobs DROP COLUMN census")


class _Review:
    """Takes back the figures that the rules of a claim would not give. No answer is touched."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection, metadata = connection, sa.MetaData()
        self.table = {
            name: sa.Table(name, metadata, autoload_with=connection)
            for name in (
                "jobs",
                "queries",
                "answers",
                "draws",
                "real_rows",
                "releases",
                "trials",
                "trial_cases",
            )
        }

    def all_jobs(self) -> None:
        jobs = self.table["jobs"]
        for job in self.connection.execute(sa.select(jobs).where(jobs.c.kind == "cases")).all():
            tests = self._review_tests(job)
            changes: dict[str, Any] = {"summary": job.summary | {"tests": tests}}
            if job.census or _has_modes(job.description) or self._audit_is_dependent(job):
                changes["summary"] |= {"fidelity": None, "curve": []}
                changes["audit"] = job.audit + 1
            if job.reached_target and _why_withdrawn(job):
                changes |= {"reached_target": False, "wanted": job.wanted + 1}
                if job.state == "finished":
                    changes |= {"state": "running", "reason": None}
            changes["changes"] = job.changes + 1
            self.connection.execute(jobs.update().where(jobs.c.id == job.id).values(changes))

    def _audit_is_dependent(self, job: Row) -> bool:
        """Whether an audit answer served twice, or an audit case is also an imported row."""
        draws, queries, rows = (self.table[name] for name in ("draws", "queries", "real_rows"))
        imported = sa.exists().where(rows.c.case_id == queries.c.case_id)
        found = self.connection.execute(
            sa.select(queries.c.id, queries.c.trains | imported)
            .join_from(draws, queries)
            .where(draws.c.job_id == job.id, draws.c.audit == job.audit)
        ).all()
        return len(dict(found)) < len(found) or any(dependent for _, dependent in found)

    def _review_tests(self, job: Row) -> list[dict[str, Any]]:
        """Gives the records of the verdicts that stand. A fail always does."""
        trials, withdrawn, records = self.table["trials"], _why_withdrawn(job), []
        own = trials.c.job_id == job.id
        for trial in self.connection.execute(
            sa.select(trials).where(own).order_by(trials.c.number)
        ).all():
            if trial.verdict is None and withdrawn:
                self._stop(trial)
            changes = self._course(trial) | {"revision": job.revision}
            changes["withdrawn"] = None if trial.verdict == "fail" else withdrawn
            self.connection.execute(
                trials.update().where(own, trials.c.number == trial.number).values(changes)
            )
            if trial.verdict == "fail" or (trial.verdict == "pass" and not withdrawn):
                records.append(self._record(job, trial))
        return records

    def _stop(self, trial: Row) -> None:
        """Its cases may be ones that the job forbids."""
        entries, queries, jobs = (self.table[name] for name in ("trial_cases", "queries", "jobs"))
        unasked = entries.c.job_id == trial.job_id, entries.c.query_id.is_(None)
        self.connection.execute(entries.update().where(*unasked).values(query_id=""))
        waiting = queries.c.purpose == "test", queries.c.state.in_(("ready", "leased"))
        self.connection.execute(
            queries.update()
            .where(queries.c.job_id == trial.job_id, *waiting)
            .values(state="cancelled")
        )
        self.connection.execute(
            jobs.update().where(jobs.c.id == trial.job_id).values(wanted=jobs.c.wanted + 1)
        )

    def _course(self, trial: Row) -> dict[str, Any]:
        """When it ended, going by its last answer, and whether it was cut short."""
        entries, answers = self.table["trial_cases"], self.table["answers"]
        given = sa.and_(
            answers.c.query_id == entries.c.query_id,
            answers.c.counts,
            answers.c.supersedes.is_(None),
        )
        last, unanswered = self.connection.execute(
            sa.select(
                sa.func.max(answers.c.created_at),
                sa.func.count().filter(answers.c.id.is_(None)),
            )
            .select_from(entries.outerjoin(answers, given))
            .where(entries.c.job_id == trial.job_id, entries.c.trial == trial.number)
        ).one()
        if trial.verdict is None:
            return {}
        return {"ended_at": last or trial.created_at, "stopped": unanswered > 0}

    def _record(self, job: Row, trial: Row) -> dict[str, Any]:
        releases, rate = self.table["releases"], trial.findings["groups"]["uniform"]["agreement"]
        tested = releases.c.job_id == job.id, releases.c.name == trial.plan["release"]
        return {
            "number": trial.number,
            "release": trial.plan["release"],
            "verdict": trial.verdict,
            "least_agreement": trial.plan["criteria"]["least_agreement"],
            "agreeing": rate["count"],
            "cases": rate["of"],
            "version": self.connection.scalar(sa.select(releases.c.version).where(*tested)),
            "revision": job.revision,
        }


def _why_withdrawn(job: Row) -> str | None:
    description = job.description
    if _has_modes(description):
        return "its cases may have left out a mode that the constraints allow"
    if job.revision:
        return "the job was changed, and its cases may not be those that the job allows now"
    if math.prod(map(_levels, description["features"])) < COUNTLESS:
        return "it left out every case that was trained on or imported"
    return None


def _has_modes(description: dict[str, Any]) -> bool:
    """Whether the constraints may pin a number, or tie a category to other features."""
    text = " ".join(description["constraints"])
    switches = [f["name"] for f in description["features"] if "values" in f or _levels(f) == 2]
    return any(name in text for name in switches) or bool(re.search(r"[=!]=|\b(in|or|not)\b", text))


def _levels(feature: dict[str, Any]) -> float:
    if "values" in feature:
        return float(len(feature["values"]))
    if not feature.get("step"):
        return math.inf
    steps: float = (feature["high"] - feature["low"]) / feature["step"]
    return math.floor(round(steps, 9)) + 1.0
