"""Wallet credits and payouts that have begun and are not yet confirmed, so that their age is cheap to ask for."""

from alembic import op

revision = "0007"
down_revision = "0006"

_TABLE = """
    CREATE TABLE awaited (
        kind text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        subject text COLLATE "C" NOT NULL,
        amount_paise bigint NOT NULL,
        since timestamptz NOT NULL,
        PRIMARY KEY (key, kind, subject)
    )
"""
_BEGINNINGS = "'wallet_credit_requested', 'payout_begun'"
_ENDINGS = "'wallet_credited', 'wallet_refund_fallback', 'payout_paid', 'payout_failed'"
_KIND = "CASE WHEN name ^@ 'wallet' THEN 'wallet_credit' ELSE 'payout' END"
_SUBJECT = "coalesce(details->>'credit_id', details->>'run_id', '')"


def _derived_from(events: str) -> tuple[str, str]:
    return (
        f"""
        INSERT INTO awaited
        SELECT {_KIND}, key, {_SUBJECT}, amount_paise, at FROM {events} WHERE name IN ({_BEGINNINGS})
        ON CONFLICT DO NOTHING
        """,
        f"""
        DELETE FROM awaited
        WHERE (key, kind, subject) IN (SELECT key, {_KIND}, {_SUBJECT} FROM {events} WHERE name IN ({_ENDINGS}))
        """,
    )


def upgrade() -> None:
    for statement in (
        "LOCK events IN SHARE ROW EXCLUSIVE MODE",  # the ledger waits, so no event is missed
        _TABLE,
        *_derived_from("events"),
        f"""
        CREATE FUNCTION derive_awaited() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF EXISTS (SELECT FROM written WHERE name IN ({_BEGINNINGS}, {_ENDINGS})) THEN
                {";".join(_derived_from("written"))};
            END IF;
            RETURN NULL;
        END $$
        """,
        """
        CREATE TRIGGER derive_awaited AFTER INSERT ON events REFERENCING NEW TABLE AS written
        EXECUTE FUNCTION derive_awaited()
        """,
    ):
        op.execute(statement)
