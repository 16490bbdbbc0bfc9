"""Which recipients of an address have a notice"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("notices", sa.Column("reached", sa.JSON(none_as_null=True), nullable=True))
