"""Tax by month, and the lines for the platform's invoices."""

from datetime import date

from splitroute_api.reports.report import PERIOD, Report, credited, money, one_row, snapshot_of

_MONTH = "date_trunc('month', day::timestamp)::date"
_TAXES = ("tax_to_remit", "gst_on_delivery", "gst_on_fees", "gst_on_commission", "tds_payable")
_BASES = ("platform_fees", "commission")
_SALE = "(food + packaging - discount + coalesce(platform_discount, 0))"

# An order's amounts cannot change once it is complete, which is when its tax is booked.
TAX_SUMMARY = Report(
    "tax-summary",
    f"""{PERIOD}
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
    f"""{PERIOD}
    SELECT sums.*, split_part(party, '/', 2) AS restaurant_id, payee.name
    FROM (
        SELECT {_MONTH} AS month, party, count(*) FILTER (WHERE account = 'commission') AS orders,
            {credited("commission")} AS commission, {credited("gst_on_commission")} AS gst, -sum(amount_paise) AS total
        FROM postings WHERE day BETWEEN $1 AND $2 AND account IN ('commission', 'gst_on_commission') GROUP BY 1, 2
    ) sums {one_row("payees", "key = party", "payee")}
    """,
    {"month": "day", "restaurant_id": "text", "name": "text", "orders": "count", **money("commission", "gst", "total")},
    {"month": date, "party": str},
)

FEE_INVOICES = Report(
    "fee-invoices",
    f"""{PERIOD}
    SELECT sums.*, placed.number, placed.customer_id
    FROM (
        SELECT day, key AS order_id, {credited("platform_fees")} AS fees, {credited("gst_on_fees")} AS gst,
            -sum(amount_paise) AS total
        FROM postings WHERE day BETWEEN $1 AND $2 AND account IN ('platform_fees', 'gst_on_fees') GROUP BY day, key
    ) sums {one_row("orders", "key = order_id", "placed")}
    """,
    {"day": "day", "order_id": "text", "number": "text", "customer_id": "text", **money("fees", "gst", "total")},
    {"day": date, "order_id": str},
)
