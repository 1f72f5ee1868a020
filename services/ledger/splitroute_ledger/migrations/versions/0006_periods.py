"""Closed periods, each posting's day, and the checks that keep postings balanced and out of closed days."""

from alembic import op

revision = "0006"
down_revision = "0005"

_IST_DAY = "({} AT TIME ZONE INTERVAL '+05:30')::date"
_LOCK = "hashtext('splitroute periods')"

_DAYS = (
    f"""
    ALTER TABLE postings
        ADD moved_to date CONSTRAINT moved_to_a_later_day CHECK (moved_to > {_IST_DAY.format("at")}),
        ADD day date GENERATED ALWAYS AS (coalesce(moved_to, {_IST_DAY.format("at")})) STORED
    """,
    "COMMENT ON COLUMN postings.moved_to IS 'The first open day, if the day of `at` was closed when this was stored'",
    # Their entries repeat, so PostgreSQL stores each as little more than a pointer.
    "CREATE INDEX postings_by_day ON postings (day)",
    "CREATE INDEX postings_by_party ON postings (party, day) WHERE party <> ''",
    "ANALYZE postings",
)

# A writer holds the lock shared until it commits, and a closing takes it alone. So each sees all of the other, or none.
_PERIODS = (
    """
    CREATE TABLE closed_periods (
        through date PRIMARY KEY,
        closed_by text NOT NULL,
        closed_at timestamptz NOT NULL DEFAULT now(),
        debit_paise bigint NOT NULL DEFAULT 0
    )
    """,
    "COMMENT ON COLUMN closed_periods.debit_paise IS 'Every debit through that day, to check restored books against'",
    "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON closed_periods EXECUTE FUNCTION refuse_change()",
    f"""
    CREATE FUNCTION first_open_day() RETURNS date LANGUAGE plpgsql AS $$
    BEGIN
        IF current_setting('transaction_isolation') <> 'read committed' THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'post at read committed, to see every closing';
        END IF;
        PERFORM pg_advisory_xact_lock_shared({_LOCK});
        RETURN (SELECT max(through) + 1 FROM closed_periods);
    END $$
    """,
    # Writers queue behind a closing that waits, so it does not wait long.
    f"""
    CREATE FUNCTION check_closing() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
    BEGIN
        IF NEW.through >= {_IST_DAY.format("clock_timestamp()")} THEN
            RAISE check_violation USING MESSAGE = 'that day has not ended', CONSTRAINT = 'day_has_ended';
        END IF;
        PERFORM pg_advisory_xact_lock({_LOCK});
        IF NEW.through < first_open_day() THEN
            RAISE check_violation USING MESSAGE = 'that day is closed already', CONSTRAINT = 'only_forward';
        END IF;
        NEW.debit_paise := (SELECT coalesce(sum(debit_paise), 0) FROM daily_balances WHERE day <= NEW.through);
        RETURN NEW;
    END $$
    """,
    "CREATE TRIGGER check_closing BEFORE INSERT ON closed_periods FOR EACH ROW EXECUTE FUNCTION check_closing()",
)

# A closed day is not reported as a broken constraint, for which a ledger of the release before would drop the event.
_GUARDS = (
    """
    CREATE FUNCTION check_postings() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF EXISTS (SELECT FROM written GROUP BY key, sequence HAVING sum(amount_paise) <> 0) THEN
            RAISE check_violation USING MESSAGE = 'the postings of an event must sum to zero';
        END IF;
        IF (SELECT min(day) FROM written) < first_open_day() THEN
            RAISE object_not_in_prerequisite_state USING MESSAGE = 'nothing can be posted to a closed day';
        END IF;
        RETURN NULL;
    END $$
    """,
    """
    CREATE TRIGGER check_postings AFTER INSERT ON postings REFERENCING NEW TABLE AS written
    EXECUTE FUNCTION check_postings()
    """,
)

_SIDES = "sum(greatest(amount_paise, 0)), sum(greatest(-amount_paise, 0))"
_ADD_SIDES = """
    debit_paise = old_row.debit_paise + excluded.debit_paise,
    credit_paise = old_row.credit_paise + excluded.credit_paise
"""
# `daily_balances` goes by the posting's day. For every row stored so far, that is the day that it has.
_TOTALS = f"""
    CREATE OR REPLACE FUNCTION derive_from_postings() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF NOT EXISTS (SELECT FROM written) THEN RETURN NULL; END IF;

        INSERT INTO balances AS old_row
        SELECT account, party, (SELECT free_slot()), {_SIDES} FROM written GROUP BY 1, 2
        ON CONFLICT (account, party, slot) DO UPDATE SET {_ADD_SIDES};

        INSERT INTO daily_balances AS old_row
        SELECT day, account, (SELECT free_slot()), {_SIDES} FROM written GROUP BY 1, 2
        ON CONFLICT (day, account, slot) DO UPDATE SET {_ADD_SIDES};

        INSERT INTO holds
        SELECT key, party, sum(amount_paise), min(at) FROM written WHERE account = 'transfers_held'
        GROUP BY 1, 2 HAVING sum(amount_paise) <> 0
        ON CONFLICT (key, party) DO UPDATE SET amount_paise = holds.amount_paise + excluded.amount_paise;

        DELETE FROM holds
        WHERE amount_paise = 0 AND key = ANY(ARRAY(SELECT key FROM written WHERE account = 'transfers_held'));
        RETURN NULL;
    END $$
"""


def upgrade() -> None:
    for statement in (*_DAYS, *_PERIODS, *_GUARDS, _TOTALS):
        op.get_bind().exec_driver_sql(statement)
