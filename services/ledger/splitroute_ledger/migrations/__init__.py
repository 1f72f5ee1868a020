"""The database schema, as Alembic revisions. Each must leave the release before it able to run."""
