"""Reconciliations, what they found, and what each settlement paid."""

from alembic import op

revision = "0005"
down_revision = "0004"

_RUNS = (
    # `day` is set on the daily run alone. `since` asks for more than the usual days to be read.
    """
    CREATE TABLE reconciliations (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        day date UNIQUE,
        requested_by text NOT NULL,
        requested_at timestamptz NOT NULL DEFAULT now(),
        since timestamptz,
        status text NOT NULL DEFAULT 'requested' CHECK (status IN ('requested', 'running', 'done', 'failed')),
        attempts integer NOT NULL DEFAULT 0,
        started_at timestamptz,
        finished_at timestamptz,
        covers_from timestamptz,
        step text,
        counts jsonb NOT NULL DEFAULT '{}',
        balance jsonb,
        error text
    )
    """,
    "CREATE UNIQUE INDEX reconciliations_requested ON reconciliations (status) WHERE status = 'requested'",
    """
    CREATE TABLE findings (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        kind text COLLATE "C" NOT NULL,
        entity_id text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        settlement_id text COLLATE "C",
        state text NOT NULL CHECK (state IN ('waiting', 'open', 'accepted', 'recovered', 'resolved')),
        ours text NOT NULL,
        theirs text NOT NULL,
        message text NOT NULL,
        first_run bigint NOT NULL,
        last_run bigint NOT NULL,
        found_at timestamptz NOT NULL,
        attention_id bigint
    )
    """,
    """
    CREATE UNIQUE INDEX findings_standing ON findings (entity_id, kind) WHERE state IN ('waiting', 'open', 'accepted')
    """,
    "CREATE INDEX findings_by_run ON findings (last_run)",
    # What has yet to reach a bank, and so is looked at again however old it is.
    """
    CREATE TABLE unsettled (
        entity_id text COLLATE "C" PRIMARY KEY,
        key text COLLATE "C" NOT NULL
    )
    """,
    "CREATE INDEX events_of_payouts ON events (reference) WHERE name ^@ 'payout_'",
)

_SETTLEMENTS = (
    """
    ALTER TABLE settlements
        ADD recipient text COLLATE "C",
        ADD created_at timestamptz,
        ADD own_paise bigint,
        ADD refund_fees_paise bigint,
        ADD adjustments_paise bigint,
        ADD announced_paise bigint,
        ADD announced_utr text
    """,
    "COMMENT ON COLUMN settlements.recipient IS 'A linked account, empty for the platform, or null until reconciled'",
    "COMMENT ON COLUMN settlements.own_paise IS 'The part that is not another system''s, once the rows have added up'",
    "COMMENT ON COLUMN settlements.announced_paise IS 'The amount when it was first reported as processed'",
    "CREATE INDEX settlements_by_recipient ON settlements (recipient, created_at, id) WHERE recipient IS NOT NULL",
    "CREATE INDEX settlements_by_utr ON settlements (lower(utr))",
    # Our rows of the platform's settlements. Those of a failed one stay, and come again under a later one.
    """
    CREATE TABLE settlement_rows (
        entity_id text COLLATE "C" NOT NULL,
        settlement_id text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        net_paise bigint NOT NULL,
        fee_paise bigint NOT NULL,
        returns_on text COLLATE "C",
        PRIMARY KEY (entity_id, settlement_id)
    )
    """,
    "COMMENT ON COLUMN settlement_rows.returns_on IS 'The payment of a refund, or of an adjustment to one'",
    "CREATE INDEX settlement_rows_of_refunds ON settlement_rows (returns_on) WHERE returns_on IS NOT NULL",
    # A row means that the payee's bank has the money. `key` is the order, or the payee if it was a payout.
    """
    CREATE TABLE transfer_settlements (
        transfer_id text COLLATE "C" PRIMARY KEY,
        key text COLLATE "C" NOT NULL,
        recipient text COLLATE "C" NOT NULL,
        settlement_id text COLLATE "C" NOT NULL,
        utr text NOT NULL,
        settled_at timestamptz NOT NULL
    )
    """,
    "CREATE INDEX transfer_settlements_by_key ON transfer_settlements (key)",
    "CREATE INDEX transfer_settlements_by_settlement ON transfer_settlements (settlement_id)",
    # The report names a reversal, but not its transfer. With no `transfer_id`, it was searched for in vain.
    """
    CREATE TABLE reversals (
        id text COLLATE "C" PRIMARY KEY,
        transfer_id text COLLATE "C",
        recipient text COLLATE "C",
        amount_paise bigint NOT NULL
    )
    """,
    "CREATE INDEX reversals_by_transfer ON reversals (transfer_id)",
    "CREATE INDEX reversals_by_recipient ON reversals (recipient)",
)


def upgrade() -> None:
    for statement in (*_RUNS, *_SETTLEMENTS):
        op.get_bind().exec_driver_sql(statement)
