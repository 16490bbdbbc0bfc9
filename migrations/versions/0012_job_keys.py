"""Ties a job to the key of the claim that took it"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("key_digest", sa.Text(), nullable=True))
    op.create_index(op.f("ix_jobs_key_digest"), "jobs", ["key_digest"])
