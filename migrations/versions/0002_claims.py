"""Soft labels of rows, ended sign-ins, and the rules of a claim."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("real_rows", sa.Column("probabilities", sa.JSON(none_as_null=True)))
    op.create_table(
        "sign_outs",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sign_outs")),
    )
