"""Events, books, read models, stray webhooks and personal data."""

from alembic import op

revision = "0001"
down_revision = None

# Keys are only ever compared as bytes, which the C collation does several times faster.
_BOOKS = (
    """
    CREATE TABLE events (
        key text COLLATE "C" NOT NULL,
        sequence integer NOT NULL CHECK (sequence > 0),
        name text NOT NULL,
        at timestamptz NOT NULL,
        amount_paise bigint NOT NULL,
        reference text COLLATE "C" NOT NULL,
        alert boolean NOT NULL,
        details jsonb NOT NULL,
        digest bytea NOT NULL,
        PRIMARY KEY (key, sequence)
    )
    """,
    """
    CREATE TABLE postings (
        key text COLLATE "C" NOT NULL,
        sequence integer NOT NULL,
        line smallint NOT NULL,
        account text COLLATE "C" NOT NULL,
        party text COLLATE "C" NOT NULL,
        amount_paise bigint NOT NULL,
        at timestamptz NOT NULL,
        PRIMARY KEY (key, sequence, line)
    )
    """,
    "COMMENT ON COLUMN postings.amount_paise IS 'A debit if positive, a credit if negative'",
    """
    CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE EXCEPTION USING ERRCODE = 'restrict_violation', MESSAGE = TG_TABLE_NAME || ' is append-only';
    END $$
    """,
    "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change()",
    "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON postings EXECUTE FUNCTION refuse_change()",
    """
    CREATE TABLE positions (
        topic text NOT NULL,
        partition integer NOT NULL,
        topic_id text NOT NULL,
        next_offset bigint NOT NULL,
        PRIMARY KEY (topic, partition)
    )
    """,
)

_READ_MODELS = (
    # The spare room lets a row be rewritten in its own page, without touching the index.
    """
    CREATE TABLE snapshots (
        key text COLLATE "C" PRIMARY KEY,
        sequence integer NOT NULL,
        snapshot text NOT NULL
    ) WITH (fillfactor = 70)
    """,
    """
    CREATE TABLE gateway_ids (
        gateway_id text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        PRIMARY KEY (gateway_id, key)
    )
    """,
    """
    CREATE TABLE alerts (
        id text COLLATE "C" PRIMARY KEY,
        name text NOT NULL,
        key text COLLATE "C" NOT NULL,
        at timestamptz NOT NULL,
        message text NOT NULL
    )
    """,
    "CREATE INDEX alerts_by_time ON alerts (at)",
    "CREATE INDEX alerts_by_key ON alerts (key)",
    """
    CREATE TABLE settlements (
        id text COLLATE "C" PRIMARY KEY,
        status text NOT NULL,
        amount_paise bigint NOT NULL,
        utr text NOT NULL,
        received_at timestamptz NOT NULL
    )
    """,
)

_STRAYS = (
    # The digest covers the event id and the content, since the id alone is not signed.
    """
    CREATE TABLE unmatched_webhooks (
        digest bytea PRIMARY KEY,
        event_id text COLLATE "C" NOT NULL,
        event text NOT NULL,
        received_at timestamptz NOT NULL,
        owner_ids jsonb NOT NULL,
        record bytea NOT NULL,
        is_foreign boolean NOT NULL,
        routed_at timestamptz
    )
    """,
    "CREATE INDEX unmatched_webhooks_waiting ON unmatched_webhooks (received_at, digest) WHERE routed_at IS NULL",
    """
    CREATE TABLE webhook_owner_ids (
        gateway_id text COLLATE "C" NOT NULL,
        digest bytea NOT NULL,
        PRIMARY KEY (gateway_id, digest)
    )
    """,
    """
    CREATE TABLE webhook_routes (
        digest bytea NOT NULL,
        key text COLLATE "C" NOT NULL,
        id bigint GENERATED ALWAYS AS IDENTITY,
        sent_at timestamptz,
        PRIMARY KEY (digest, key)
    )
    """,
    "CREATE INDEX webhook_routes_unsent ON webhook_routes (id) WHERE sent_at IS NULL",
)

_PERSONAL_DATA = """
    CREATE TABLE personal_data (
        reference text COLLATE "C" PRIMARY KEY,
        owner text COLLATE "C" NOT NULL,
        sealed bytea NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now()
    )
"""

# Written by the API, so that two orders cannot adopt one payment before `gateway_ids` knows of either.
_ADOPTION_CLAIMS = """
    CREATE TABLE adoption_claims (
        razorpay_order_id text COLLATE "C" PRIMARY KEY,
        key text COLLATE "C" NOT NULL
    )
"""


def upgrade() -> None:
    for statement in (*_BOOKS, *_READ_MODELS, *_STRAYS, _PERSONAL_DATA, _ADOPTION_CLAIMS):
        op.execute(statement)
