"""Tax by month, and the lines for the platform's invoices."""

from datetime import date, datetime

from splitroute_api.http.paging import AS_NEEDED
from splitroute_api.reports.report import Report, credited, money, one_row, postings_of_a_page, snapshot_of

_MONTH = "date_trunc('month', day::timestamp)::date"
_TAXES = ("tax_to_remit", "gst_on_delivery", "gst_on_fees", "gst_on_commission", "tds_payable")
_BASES = ("platform_fees", "commission")
_SALE = "(food + packaging - discount + coalesce(platform_discount, 0))"

# An order's amounts cannot change once it is complete, which is when its tax is booked.
TAX_SUMMARY = Report(
    "tax-summary",
    f"""
    SELECT month, tax, count(*) AS entries, sum(sign(paise)::int * base) AS reckoned_on, sum(paise) AS amount
    FROM (
        SELECT {_MONTH} AS month, key, strpos(key, '/') = 0 AS is_order,
            {", ".join(f"{credited(account)} AS {account}" for account in _TAXES + _BASES)}
        FROM postings WHERE day BETWEEN $1 AND $2 AND account IN {_TAXES + _BASES} GROUP BY key, 1
    ) sums
    LEFT JOIN LATERAL ({snapshot_of("sums.key")}) latest ON true
    LEFT JOIN LATERAL jsonb_to_record(shown->'amounts')
        AS amounts (food bigint, packaging bigint, discount bigint, platform_discount bigint, delivery bigint) ON true,
    LATERAL (VALUES
        ('gst_on_food', tax_to_remit, {_SALE}),
        ('gst_on_delivery', gst_on_delivery, delivery),
        ('gst_on_fees', gst_on_fees, abs(platform_fees)),
        ('gst_on_commission', gst_on_commission, abs(commission)),
        (CASE WHEN is_order THEN 'tds' ELSE 'tds_caught_up' END, tds_payable, {_SALE})
    ) taxes (tax, paise, base)
    WHERE paise <> 0 GROUP BY month, tax
    """,
    {"month": "day", "tax": "text", "entries": "count", **money("reckoned_on", "amount")},
    {"month": date, "tax": str},
)

COMMISSION_INVOICES = Report(
    "commission-invoices",
    f"""
    SELECT month, sums.*, split_part(party, '/', 2) AS restaurant_id, payee.name
    FROM (
        SELECT DISTINCT {_MONTH} AS month FROM daily_balances WHERE day BETWEEN greatest($1, @month) AND $2 ORDER BY 1
    ) months, LATERAL (
        SELECT party, charged.* FROM (
            SELECT DISTINCT party FROM balances
            WHERE account = 'commission' AND party > CASE WHEN month = @month THEN @party ELSE '' END
            ORDER BY party {AS_NEEDED}
        ) restaurants, LATERAL (
            SELECT count(*) FILTER (WHERE account = 'commission') AS orders, {credited("commission")} AS commission,
                {credited("gst_on_commission")} AS gst, -sum(amount_paise) AS total
            FROM postings
            WHERE party = restaurants.party AND party <> '' AND account IN ('commission', 'gst_on_commission')
                AND day BETWEEN greatest($1, month) AND least($2, (month + interval '1 month')::date - 1)
        ) charged
        WHERE total IS NOT NULL ORDER BY party LIMIT @rows
    ) sums {one_row("payees", "key = party", "payee")}
    """,
    {"month": "day", "restaurant_id": "text", "name": "text", "orders": "count", **money("commission", "gst", "total")},
    {"month": date, "party": str},
)

_OF_FEES = "account IN ('platform_fees', 'gst_on_fees')"


def _fee_invoices(postings: str) -> str:
    return f"""
    SELECT sums.*, placed.number, placed.customer_id
    FROM (
        SELECT day, min(at) AS at, key AS order_id, {credited("platform_fees")} AS fees,
            {credited("gst_on_fees")} AS gst, -sum(amount_paise) AS total
        FROM {postings} WHERE day BETWEEN $1 AND $2 AND {_OF_FEES} GROUP BY day, key
    ) sums {one_row("orders", "key = order_id", "placed")}
    """


FEE_INVOICES = Report(
    "fee-invoices",
    _fee_invoices("postings"),
    {"day": "day", "order_id": "text", "number": "text", "customer_id": "text", **money("fees", "gst", "total")},
    {"day": date, "at": datetime, "order_id": str},
    page_query=_fee_invoices(postings_of_a_page(_OF_FEES, each_day=True)),
)
