"""Search, timelines, running balances and the attention queue.

Triggers derive the read models, once for each statement. So they see only rows that are really new, and stay right
while the release before this one is still writing. The same statements fill them from what is already stored.
"""

from alembic import op

revision = "0003"
down_revision = "0002"

_TOTALS = (
    """
    CREATE TABLE balances (
        account text COLLATE "C" NOT NULL,
        party text COLLATE "C" NOT NULL,
        slot smallint NOT NULL,
        debit_paise bigint NOT NULL,
        credit_paise bigint NOT NULL,
        PRIMARY KEY (account, party, slot)
    ) WITH (fillfactor = 70)
    """,
    """
    CREATE TABLE daily_balances (
        day date NOT NULL,
        account text COLLATE "C" NOT NULL,
        slot smallint NOT NULL,
        debit_paise bigint NOT NULL,
        credit_paise bigint NOT NULL,
        PRIMARY KEY (day, account, slot)
    ) WITH (fillfactor = 70)
    """,
    """
    CREATE TABLE daily_events (
        day date NOT NULL,
        name text COLLATE "C" NOT NULL,
        slot smallint NOT NULL,
        count bigint NOT NULL,
        amount_paise numeric NOT NULL,
        PRIMARY KEY (day, name, slot)
    ) WITH (fillfactor = 70)
    """,
    """
    CREATE TABLE holds (
        key text COLLATE "C" NOT NULL,
        party text COLLATE "C" NOT NULL,
        amount_paise bigint NOT NULL,
        since timestamptz NOT NULL,
        PRIMARY KEY (key, party)
    )
    """,
    # Each open transaction adds to rows of its own, so no replica waits for another. Readers sum over the slots.
    """
    CREATE FUNCTION free_slot() RETURNS integer LANGUAGE plpgsql AS $$
    DECLARE slot integer := 0;
    BEGIN
        WHILE NOT pg_try_advisory_xact_lock(hashtext('splitroute totals'), slot) LOOP slot := slot + 1; END LOOP;
        RETURN slot;
    END $$
    """,
)

_IST_DAY = "(at AT TIME ZONE INTERVAL '+05:30')::date"
_SIDES = "sum(greatest(amount_paise, 0)), sum(greatest(-amount_paise, 0))"
_ADD_SIDES = """
    debit_paise = old_row.debit_paise + excluded.debit_paise,
    credit_paise = old_row.credit_paise + excluded.credit_paise
"""
_FROM_POSTINGS = (
    f"""
    INSERT INTO balances AS old_row
    SELECT account, party, (SELECT free_slot()), {_SIDES} FROM written GROUP BY 1, 2
    ON CONFLICT (account, party, slot) DO UPDATE SET {_ADD_SIDES}
    """,
    f"""
    INSERT INTO daily_balances AS old_row
    SELECT {_IST_DAY}, account, (SELECT free_slot()), {_SIDES} FROM written GROUP BY 1, 2
    ON CONFLICT (day, account, slot) DO UPDATE SET {_ADD_SIDES}
    """,
    """
    INSERT INTO holds
    SELECT key, party, sum(amount_paise), min(at) FROM written WHERE account = 'transfers_held'
    GROUP BY 1, 2 HAVING sum(amount_paise) <> 0
    ON CONFLICT (key, party) DO UPDATE SET amount_paise = holds.amount_paise + excluded.amount_paise
    """,
    """
    DELETE FROM holds
    WHERE amount_paise = 0 AND key = ANY(ARRAY(SELECT key FROM written WHERE account = 'transfers_held'))
    """,
)
_FROM_EVENTS = (
    f"""
    INSERT INTO daily_events AS old_row
    SELECT {_IST_DAY}, name, (SELECT free_slot()), count(*), sum(amount_paise) FROM written GROUP BY 1, 2
    ON CONFLICT (day, name, slot) DO UPDATE
    SET count = old_row.count + excluded.count, amount_paise = old_row.amount_paise + excluded.amount_paise
    """,
    """
    INSERT INTO attention (name, key, opened_at, last_at, message)
    SELECT name, key, at, at, 'the order was canceled after a driver had taken it' FROM written
    WHERE name = 'driver_compensation_manual_review' AND NOT alert
    ON CONFLICT DO NOTHING
    """,
)

_LISTS = (
    # No index names a status, so most changes rewrite the row in its own page and touch no index.
    """
    CREATE TABLE orders (
        key text COLLATE "C" PRIMARY KEY,
        number text,
        customer_id text COLLATE "C",
        restaurant_id text COLLATE "C",
        driver_id text COLLATE "C",
        order_status text NOT NULL,
        payment_status text,
        payment_method text,
        total_paise bigint,
        placed_at timestamptz NOT NULL,
        paid_at timestamptz,
        schedule_at timestamptz,
        updated_at timestamptz,
        admin_review boolean NOT NULL,
        awaits_answer boolean NOT NULL,
        refund_pending_since timestamptz,
        refund_accepted_at timestamptz
    ) WITH (fillfactor = 80)
    """,
    "COMMENT ON COLUMN orders.awaits_answer IS 'Paid, and still pending'",
    "CREATE INDEX orders_by_time ON orders (placed_at)",
    "CREATE INDEX orders_by_customer ON orders (customer_id, placed_at)",
    "CREATE INDEX orders_by_restaurant ON orders (restaurant_id, placed_at)",
    "CREATE INDEX orders_by_driver ON orders (driver_id, placed_at) WHERE driver_id IS NOT NULL",
    "CREATE INDEX orders_awaiting_answer ON orders (restaurant_id, paid_at) WHERE awaits_answer",
    "CREATE INDEX orders_awaiting_refund ON orders (key) WHERE refund_pending_since IS NOT NULL",
    """
    CREATE TABLE payees (
        key text COLLATE "C" PRIMARY KEY,
        kind text NOT NULL,
        id text COLLATE "C",
        name text,
        status text,
        approved boolean,
        open boolean,
        razorpay_account_id text,
        bank_last4 text,
        bank_change text,
        last_error text,
        updated_at timestamptz,
        name_version bigint NOT NULL DEFAULT -1
    )
    """,
    "CREATE INDEX payees_by_status ON payees (status, key)",
    # An order's id, number and customer, and a payee's id and its name from each word on.
    """
    CREATE TABLE search_terms (term text COLLATE "C" NOT NULL, key text COLLATE "C" NOT NULL, PRIMARY KEY (term, key))
    """,
    """
    CREATE FUNCTION search_term(typed text) RETURNS text LANGUAGE sql IMMUTABLE
    RETURN lower(translate(left(typed, 120) COLLATE "C", ' #', ''))
    """,
    "CREATE INDEX search_terms_by_end ON search_terms (reverse(term))",
    "CREATE INDEX search_terms_of_payees ON search_terms (key) WHERE strpos(key, '/') > 0",
    # payments-api writes the names. A former one is forgotten, since it may have been erased.
    """
    CREATE FUNCTION derive_from_name() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        DELETE FROM search_terms WHERE strpos(key, '/') > 0 AND key = new.key;
        INSERT INTO search_terms (key, term)
        SELECT new.key, search_term(new.id)
        UNION SELECT new.key, search_term(array_to_string(words[start:], ''))
        FROM string_to_array(new.name, ' ') words, generate_subscripts(words, 1) start
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END $$
    """,
    """
    CREATE TRIGGER derive_on_name AFTER INSERT OR UPDATE OF name ON payees
    FOR EACH ROW WHEN (new.name IS NOT NULL) EXECUTE FUNCTION derive_from_name()
    """,
    "CREATE INDEX gateway_ids_by_start ON gateway_ids (lower(split_part(gateway_id, '_', 2)))",
    "CREATE INDEX gateway_ids_by_end ON gateway_ids (reverse(lower(gateway_id)))",
    # Keyed digests. They are null until the API, which has the key, has worked them out.
    'ALTER TABLE personal_data ADD phone_digest text COLLATE "C", ADD email_digest text COLLATE "C"',
    "CREATE INDEX personal_data_by_phone ON personal_data (phone_digest, created_at) WHERE phone_digest <> ''",
    "CREATE INDEX personal_data_by_email ON personal_data (email_digest, created_at) WHERE email_digest <> ''",
    "CREATE INDEX personal_data_undigested ON personal_data (reference) WHERE phone_digest IS NULL",
    'ALTER TABLE personal_data ADD customer_id text COLLATE "C"',
    "CREATE INDEX personal_data_by_customer ON personal_data (customer_id) WHERE customer_id IS NOT NULL",
)

# An outline counts only at its own sequence, since a writer that knows nothing of outlines leaves the old one there.
_OUTLINES = (
    "ALTER TABLE snapshots ADD outline text, ADD outline_sequence integer",
    "COMMENT ON COLUMN snapshots.outline IS 'The fields that `orders` needs, parsed in place of the snapshot'",
    # An ordinary order's row is just over the size at which PostgreSQL would compress it anew on every change.
    "ALTER TABLE snapshots SET (toast_tuple_target = 4080)",
)
_SHORTEST = "coalesce(CASE WHEN outline_sequence = sequence THEN outline END, snapshot)"
# jsonb cannot hold a NUL, and no read model may be the reason that an event is refused.
_PARSED = rf"replace({_SHORTEST}, '\u0000', '\ufffd')::jsonb"
_FROM_SNAPSHOTS = (
    f"""
    WITH changed AS MATERIALIZED (
        SELECT parsed.key, fields.*, refund,
            coalesce(
                before.placed_at, (SELECT at FROM events WHERE key = parsed.key AND sequence = 1),
                fields.updated_at, now()
            ) AS placed_at,
            fields.admin_review AND before.admin_review IS NOT TRUE AS is_flagged,
            (fields.number, fields.customer_id) IS DISTINCT FROM (before.number, before.customer_id) AS is_renamed
        FROM (
            SELECT key, {_PARSED} AS shown FROM written WHERE strpos(key, '/') = 0 AND snapshot ^@ '{{' OFFSET 0
        ) parsed LEFT JOIN LATERAL (SELECT * FROM orders WHERE key = parsed.key OFFSET 0) before ON true,
            jsonb_path_query_first(shown, '$.refunds[*] ? (@.status == "pending")') refund,
            jsonb_to_record(shown) AS fields (
                number text, customer_id text, restaurant_id text, driver_id text, order_status text,
                payment_status text, payment_method text, total_paise bigint, paid_at timestamptz,
                schedule_at timestamptz, updated_at timestamptz, admin_review boolean
            )
        WHERE fields.order_status IS NOT NULL
    ), stored AS (
        INSERT INTO orders
        SELECT key, number, customer_id, restaurant_id, driver_id, order_status, payment_status, payment_method,
            total_paise, placed_at, paid_at, schedule_at, updated_at, admin_review IS TRUE,
            order_status = 'pending' AND paid_at IS NOT NULL,
            CASE WHEN payment_status = 'refund_pending' OR refund IS NOT NULL THEN updated_at END,
            (refund->>'gateway_refund_at')::timestamptz
        FROM changed
        ON CONFLICT (key) DO UPDATE SET
            number = excluded.number, customer_id = excluded.customer_id, restaurant_id = excluded.restaurant_id,
            driver_id = excluded.driver_id, order_status = excluded.order_status,
            payment_status = excluded.payment_status, payment_method = excluded.payment_method,
            total_paise = excluded.total_paise, paid_at = excluded.paid_at, schedule_at = excluded.schedule_at,
            updated_at = excluded.updated_at, admin_review = excluded.admin_review,
            awaits_answer = excluded.awaits_answer, refund_accepted_at = excluded.refund_accepted_at,
            refund_pending_since = CASE WHEN excluded.refund_pending_since IS NOT NULL
                THEN least(orders.refund_pending_since, excluded.refund_pending_since) END
    ), flagged AS (
        INSERT INTO attention (name, key, opened_at, last_at, message)
        SELECT 'order_flagged', key, at, at, 'the order is flagged for review'
        FROM changed, coalesce(updated_at, placed_at) at WHERE is_flagged
        ON CONFLICT DO NOTHING
    )
    INSERT INTO search_terms
    SELECT DISTINCT search_term(name), key FROM changed, unnest(ARRAY[key, number, customer_id]) name
    WHERE is_renamed AND name IS NOT NULL
    ON CONFLICT DO NOTHING
    """,
    f"""
    WITH stored AS (
        INSERT INTO payees
        SELECT key, kind, id, NULL, status, approved, open, razorpay_account_id, bank_last4, bank_change, last_error,
            to_timestamp(updated_ms / 1000.0)
        FROM (SELECT * FROM written WHERE strpos(key, '/') > 0 AND snapshot ^@ '{{' OFFSET 0) payee,
            jsonb_to_record({_PARSED}) AS fields (
                kind text, id text, status text, approved boolean, open boolean, razorpay_account_id text,
                bank_last4 text, bank_change text, last_error text, updated_ms bigint
            )
        WHERE kind IS NOT NULL
        ON CONFLICT (key) DO UPDATE SET
            status = excluded.status, approved = excluded.approved, open = excluded.open,
            razorpay_account_id = excluded.razorpay_account_id, bank_last4 = excluded.bank_last4,
            bank_change = excluded.bank_change, last_error = excluded.last_error, updated_at = excluded.updated_at
        RETURNING key, id
    )
    INSERT INTO search_terms (key, term)
    SELECT key, search_term(id) FROM stored WHERE id IS NOT NULL
    ON CONFLICT DO NOTHING
    """,
    "UPDATE attention SET needs_review = true WHERE closed_at IS NULL AND key = ANY(ARRAY(SELECT key FROM written))",
)

_ATTENTION = (
    # `subject` is a webhook's event id. `needs_review` asks the ledger to see whether the cause is gone.
    """
    CREATE TABLE attention (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        name text COLLATE "C" NOT NULL,
        key text COLLATE "C" NOT NULL,
        subject text COLLATE "C" NOT NULL DEFAULT '',
        message text NOT NULL,
        occurrences integer NOT NULL DEFAULT 1,
        opened_at timestamptz NOT NULL,
        last_at timestamptz NOT NULL,
        needs_review boolean NOT NULL DEFAULT true,
        assignee text,
        closed_at timestamptz,
        closed_by text,
        note text
    )
    """,
    "CREATE UNIQUE INDEX attention_open ON attention (key, name, subject) WHERE closed_at IS NULL",
    "CREATE INDEX attention_by_age ON attention (opened_at, id) WHERE closed_at IS NULL",
    "CREATE INDEX attention_by_name ON attention (name, opened_at, id) WHERE closed_at IS NULL",
    "CREATE INDEX attention_closed ON attention (closed_at, id) WHERE closed_at IS NOT NULL",
    "CREATE INDEX attention_to_review ON attention (id) WHERE needs_review AND closed_at IS NULL",
    "CREATE TABLE health_checks (period bigint PRIMARY KEY, at timestamptz NOT NULL, problems jsonb)",
)
_OPEN_AGAIN = """
    ON CONFLICT (key, name, subject) WHERE closed_at IS NULL DO UPDATE SET message = excluded.message,
        occurrences = attention.occurrences + excluded.occurrences,
        last_at = greatest(attention.last_at, excluded.last_at), needs_review = true
"""
_UNREADABLE_EVENT_ID = "CASE name WHEN 'webhook_unreadable' THEN split_part(message, ' ', 2) ELSE '' END"
_FROM_ALERTS = (
    f"""
    INSERT INTO attention (key, name, subject, message, occurrences, opened_at, last_at)
    SELECT key, name, {_UNREADABLE_EVENT_ID}, (array_agg(message ORDER BY at DESC))[1], count(*), min(at), max(at)
    FROM written GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    {_OPEN_AGAIN}
    """,
    f"INSERT INTO webhook_arrivals SELECT {_UNREADABLE_EVENT_ID}, at FROM written WHERE name = 'webhook_unreadable'",
)
_FROM_UNMATCHED_WEBHOOKS = (
    f"""
    INSERT INTO attention (key, name, subject, message, opened_at, last_at)
    SELECT '', 'webhook_unmatched', event_id, min(event) || ' matches no order or payee', min(received_at),
        max(received_at)
    FROM written WHERE NOT is_foreign AND routed_at IS NULL GROUP BY event_id ORDER BY event_id
    {_OPEN_AGAIN}
    """,
    "INSERT INTO webhook_arrivals SELECT event_id, received_at FROM written",
)

_TIMELINES = (
    # One row holds what one batch had for one key, as a JSON array. Readers drop repeats.
    'CREATE TABLE activity (key text COLLATE "C" NOT NULL, at timestamptz NOT NULL, entries text NOT NULL)',
    "CREATE INDEX activity_by_key ON activity (key, at)",
    "CREATE INDEX activity_by_time ON activity USING brin (at) WITH (autosummarize = on)",
    # The archive topic is searched by time.
    'CREATE TABLE webhook_arrivals (event_id text COLLATE "C" NOT NULL, at timestamptz NOT NULL)',
    "CREATE INDEX webhook_arrivals_by_id ON webhook_arrivals (event_id)",
    "CREATE INDEX webhook_arrivals_by_time ON webhook_arrivals USING brin (at) WITH (autosummarize = on)",
    "CREATE INDEX webhook_owner_ids_by_digest ON webhook_owner_ids (digest)",
)


def upgrade() -> None:
    # In the order in which the ledger writes them. It waits here, so no row is missed or counted twice.
    op.execute("LOCK events, postings, snapshots, alerts, gateway_ids, unmatched_webhooks IN SHARE ROW EXCLUSIVE MODE")
    for statement in (*_TOTALS, *_LISTS, *_OUTLINES, *_ATTENTION, *_TIMELINES):
        _execute(statement)
    _derive("events", _FROM_EVENTS)
    _derive("postings", _FROM_POSTINGS)
    _derive("snapshots", _FROM_SNAPSHOTS, ("INSERT", "UPDATE"))
    _derive("alerts", _FROM_ALERTS)
    _derive("unmatched_webhooks", _FROM_UNMATCHED_WEBHOOKS)


def _derive(table: str, statements: tuple[str, ...], changes: tuple[str, ...] = ("INSERT",)) -> None:
    """Runs the statements now with the whole table as `written`, and from now on with each change's rows."""
    _execute(f"CREATE TEMPORARY VIEW written AS TABLE {table}")
    for statement in statements:
        _execute(statement)
    _execute("DROP VIEW written")
    _execute(f"""
        CREATE FUNCTION derive_from_{table}() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF EXISTS (SELECT FROM written) THEN {";".join(statements)}; END IF;
            RETURN NULL;
        END $$
    """)
    for change in changes:
        _execute(f"""
            CREATE TRIGGER derive_on_{change.lower()} AFTER {change} ON {table} REFERENCING NEW TABLE AS written
            EXECUTE FUNCTION derive_from_{table}()
        """)


def _execute(statement: str) -> None:
    """As it is written: a colon is not a parameter."""
    op.get_bind().exec_driver_sql(statement)
