"""Staff, their sessions, approvals and the audit trail."""

from alembic import op

revision = "0002"
down_revision = "0001"

_STAFF = (
    """
    CREATE TABLE staff (
        username text COLLATE "C" PRIMARY KEY,
        email_digest text COLLATE "C" NOT NULL UNIQUE,
        sealed_email bytea NOT NULL,
        role text NOT NULL CHECK (role IN ('viewer', 'support', 'finance', 'admin')),
        password_hash text,
        disabled boolean NOT NULL DEFAULT false,
        generation integer NOT NULL DEFAULT 1,
        created_at timestamptz NOT NULL DEFAULT now()
    )
    """,
    """
    CREATE TABLE staff_tokens (
        id text COLLATE "C" PRIMARY KEY,
        digest bytea NOT NULL UNIQUE,
        username text COLLATE "C" NOT NULL REFERENCES staff,
        generation integer NOT NULL,
        kind text NOT NULL,
        name text NOT NULL,
        idle_limit interval NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        last_used_at timestamptz NOT NULL DEFAULT now(),
        expires_at timestamptz NOT NULL
    )
    """,
    "CREATE INDEX staff_tokens_by_user ON staff_tokens (username)",
    """
    CREATE TABLE sign_in_attempts (
        bucket text COLLATE "C" PRIMARY KEY,
        attempts integer NOT NULL,
        ends_at timestamptz NOT NULL
    )
    """,
    "CREATE INDEX sign_in_attempts_by_end ON sign_in_attempts (ends_at)",
    # The sponsor made the user or key, or set its password, and so could act as it.
    """
    CREATE TABLE sponsorships (
        subject text COLLATE "C" NOT NULL,
        sponsor text COLLATE "C" NOT NULL,
        at timestamptz NOT NULL DEFAULT now()
    )
    """,
    "CREATE INDEX sponsorships_by_subject ON sponsorships (subject)",
)

_APPROVALS = (
    """
    CREATE TABLE approvals (
        id text COLLATE "C" PRIMARY KEY,
        kind text NOT NULL,
        subject text COLLATE "C" NOT NULL,
        summary text NOT NULL,
        details json NOT NULL,
        payload_digest text COLLATE "C" NOT NULL,
        sealed_payload bytea,
        status text NOT NULL DEFAULT 'pending',
        requested_by text COLLATE "C" NOT NULL,
        requested_at timestamptz NOT NULL DEFAULT now(),
        expires_at timestamptz NOT NULL,
        decided_by text COLLATE "C",
        decided_at timestamptz,
        leased_until timestamptz,
        result json,
        error json
    )
    """,
    "CREATE UNIQUE INDEX approvals_open ON approvals (payload_digest) WHERE status IN ('pending', 'approved')",
    "CREATE INDEX approvals_by_time ON approvals (requested_at, id)",
    "CREATE INDEX approvals_by_status ON approvals (status, requested_at, id)",
    "CREATE INDEX approvals_by_subject ON approvals (subject, requested_at, id)",
)

_AUDIT = (
    """
    CREATE TABLE audit (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        at timestamptz NOT NULL DEFAULT now(),
        actor text COLLATE "C" NOT NULL,
        actor_kind text NOT NULL,
        role text,
        action text NOT NULL,
        subject text COLLATE "C" NOT NULL,
        before json NOT NULL,
        after json NOT NULL
    )
    """,
    "CREATE INDEX audit_by_subject ON audit (subject, id)",
    "CREATE INDEX audit_by_actor ON audit (actor, id)",
    "CREATE TABLE audit_outcomes (id bigint PRIMARY KEY, outcome text NOT NULL)",
    *(
        f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} EXECUTE FUNCTION refuse_change()"
        for table in ("audit", "audit_outcomes")
    ),
)

_ERASURE = ("CREATE INDEX personal_data_by_owner ON personal_data (owner)",)


def upgrade() -> None:
    for statement in (*_STAFF, *_APPROVALS, *_AUDIT, *_ERASURE):
        op.execute(statement)
