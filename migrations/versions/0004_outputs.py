"""A real row can hold the values of a job's outputs."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("real_rows", sa.Column("outputs", sa.JSON(none_as_null=True), nullable=True))
