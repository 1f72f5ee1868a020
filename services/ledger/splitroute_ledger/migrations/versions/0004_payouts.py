"""Payout runs and disputes."""

from alembic import op

revision = "0004"
down_revision = "0003"

# Written by the API. They say what is to be asked of the engine, and never what was paid.
_RUNS = (
    """
    CREATE TABLE balance_runs (
        id text COLLATE "C" PRIMARY KEY,
        kind text NOT NULL CHECK (kind IN ('direct_transfer', 'bank_file', 'opening_balances')),
        stage text NOT NULL CHECK (stage IN ('checking', 'ready', 'sending', 'sent')),
        minimum_paise bigint NOT NULL DEFAULT 0,
        reason text NOT NULL DEFAULT '',
        created_by text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        requested_by text,
        requested_at timestamptz,
        approved_by text,
        passes integer NOT NULL DEFAULT 0,
        leased_until timestamptz NOT NULL DEFAULT now(),
        downloads integer NOT NULL DEFAULT 0
    )
    """,
    "CREATE INDEX balance_runs_by_time ON balance_runs (created_at, id)",
    "CREATE INDEX balance_runs_at_work ON balance_runs (leased_until) WHERE stage IN ('checking', 'sending')",
    """
    CREATE TABLE balance_run_lines (
        run_id text COLLATE "C" NOT NULL REFERENCES balance_runs ON DELETE CASCADE,
        number integer NOT NULL,
        payee text COLLATE "C" NOT NULL,
        amount_paise bigint NOT NULL,
        stage text NOT NULL CHECK (stage IN ('unchecked', 'left_out', 'planned', 'sent', 'refused')),
        reason text NOT NULL DEFAULT '',
        PRIMARY KEY (run_id, number),
        UNIQUE (run_id, payee)
    )
    """,
)

# Written by the ledger. `sequence` is that of the last event applied.
_READ_MODELS = (
    """
    CREATE TABLE payouts (
        run_id text COLLATE "C" NOT NULL,
        payee text COLLATE "C" NOT NULL,
        sequence integer NOT NULL,
        method text NOT NULL,
        status text NOT NULL,
        amount_paise bigint NOT NULL,
        returned_paise bigint NOT NULL,
        razorpay_transfer_id text NOT NULL,
        utr text NOT NULL,
        error text NOT NULL,
        updated_at timestamptz NOT NULL,
        PRIMARY KEY (run_id, payee)
    )
    """,
    """
    CREATE TABLE disputes (
        order_id text COLLATE "C" NOT NULL,
        id text COLLATE "C" NOT NULL,
        sequence integer NOT NULL,
        razorpay_payment_id text NOT NULL,
        status text NOT NULL,
        phase text,
        reason text,
        amount_paise bigint NOT NULL,
        deducted_paise bigint NOT NULL,
        borne_by text NOT NULL,
        respond_by timestamptz,
        PRIMARY KEY (order_id, id)
    )
    """,
)


def upgrade() -> None:
    for statement in (*_RUNS, *_READ_MODELS):
        op.execute(statement)
