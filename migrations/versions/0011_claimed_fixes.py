"""Where a series ended when someone marked its change as fixed"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("changes", sa.Column("decided_after", sa.BigInteger(), nullable=True))
    op.execute(
        "UPDATE changes SET decided_after = "
        "(SELECT max(position) FROM points WHERE points.series_id = changes.series_id) "
        "WHERE state = 'fixed' AND decided_ratio IS NOT NULL"
    )
