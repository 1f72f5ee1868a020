"""Indexes in the order of the reports and of the list of disputes, so that a page starts where the last one ended."""

from alembic import op

revision = "0008"
down_revision = "0007"

_INDEXES = (
    "CREATE INDEX postings_by_time ON postings (day, at)",
    """
    CREATE INDEX disputes_by_deadline
    ON disputes ((status IN ('won', 'lost', 'closed')), coalesce(respond_by, '3000-01-01Z'), id)
    """,
    "DROP INDEX postings_by_day",
)


def upgrade() -> None:
    for statement in _INDEXES:
        op.get_bind().exec_driver_sql(statement)
