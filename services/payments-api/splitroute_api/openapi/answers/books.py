"""The books, the settings and the rules, and what waits for a second person."""

from splitroute_api.finance import rule_books, rules
from splitroute_api.openapi.answers import order
from splitroute_api.openapi.shapes import (
    FLAG,
    INTEGER,
    INTEGER_OR_NULL,
    NUMBER,
    TEXT,
    TEXT_OR_NULL,
    TIME,
    TIME_OR_NULL,
    Named,
    choice,
    each,
    extended,
    list_of,
    map_of,
    only,
    or_null,
    page_of,
    perhaps_with,
    record,
    says,
)
from splitroute_api.routes import approvals

_SUMS = each(INTEGER, "debit_paise credit_paise") | {"balance_paise": says("Debit less credit", INTEGER)}
_REMITTER = choice("platform", "restaurant")

TRIAL_BALANCE = record(
    accounts=list_of(record(account=TEXT, **_SUMS)), **each(INTEGER, "debit_paise credit_paise"), balanced=FLAG
)
ACCOUNT = page_of("parties", record(party=TEXT, **_SUMS), account=TEXT)
ALERT = Named("Alert", record(**each(TEXT, "id name key message"), at=TIME))
UNMATCHED_WEBHOOK = Named(
    "UnmatchedWebhook",
    record(**each(TEXT, "event_id event"), received_at=TIME, gateway_ids=list_of(TEXT), foreign=FLAG),
)
LISTED_DISPUTE = extended(order.DISPUTE, order_id=TEXT, overdue=FLAG)
EVIDENCE = record(
    title=TEXT,
    facts=list_of(record(label=TEXT, value=TEXT)),
    bill=list_of(record(label=TEXT, amount_paise=INTEGER)),
    timeline=list_of(record(at=TIME, sentence=TEXT, reference=TEXT_OR_NULL)),
)

CONFIRMATION = Named("Confirmation", record(enabled=FLAG, feature_enabled_from=TIME_OR_NULL))
ANSWER_TIMES = Named("AnswerTimes", record(**each(NUMBER, "warning_minutes timeout_minutes schedule_lead_minutes")))
_SLABS = list_of(
    Named("Slab", record(from_paise=INTEGER, **each(INTEGER_OR_NULL, "to_paise flat_paise"), percent=or_null(NUMBER)))
)
FEE_SLABS = Named("FeeSlabs", record(slabs=says("For every zone that has none", _SLABS), zones=map_of(_SLABS)))

RULE_KIND = choice(*rule_books.PERCENT_MAX)
_RULE = perhaps_with(
    record(**{"from": TIME}, to=TIME_OR_NULL, percent=NUMBER),
    remitted_by=_REMITTER,
    no_pan_percent=NUMBER,
    threshold_paise=INTEGER,
)
RULE_BOOK = Named("RuleBook", record(kind=RULE_KIND, scope=TEXT_OR_NULL, rules=list_of(Named("Rule", _RULE))))
_PERCENTS = {
    name.replace("_ppm", "_percent"): NUMBER if "_ppm" in name else INTEGER for name in order.RATES["required"]
}
QUOTE = Named(
    "Quote",
    extended(
        only(order.ORDER, rules.QUOTED),
        rates=or_null(record(**_PERCENTS)),
        tax_remitted_by=_REMITTER,
        shares=list_of(only(order.SHARE, rules.QUOTED_OF_SHARE)),
    ),
)

APPROVAL = Named(
    "Approval",
    perhaps_with(
        record(
            **each(TEXT, "id kind subject summary requested_by"),
            status=choice(*approvals.STATUSES),
            requested_at=TIME,
            **each(TIME_OR_NULL, "expires_at decided_at"),
            decided_by=TEXT_OR_NULL,
            **each({"description": "Depends on `kind`"}, "details result error"),
        ),
        may_approve=FLAG,
        why_not=TEXT_OR_NULL,
    ),
)
