"""A restaurant or driver, and its money."""

from typing import get_args

from splitroute_api.finance import payouts, run_pages
from splitroute_api.openapi.shapes import (
    FLAG,
    INTEGER,
    INTEGER_OR_NULL,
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
    or_null,
    record,
    says,
)
from splitroute_schemas.events import AccountStatus

_METHOD = choice(*payouts.METHODS)

PAYEE = Named(
    "Payee",
    record(
        **each(TEXT, "id name"),
        vendor_id=TEXT_OR_NULL,
        **each(FLAG, "approved open frozen"),
        account=Named(
            "LinkedAccount",
            record(
                id=TEXT_OR_NULL,
                status=says("Transfers need an `active` one", choice(*get_args(AccountStatus))),
                **each(TEXT_OR_NULL, "kyc_status banking_status business_type bank_last4"),
                last_error=says("Why onboarding last stopped, naming each field at fault", TEXT_OR_NULL),
            ),
        ),
        bank_change=says("Releases wait until it is null", or_null(choice("requested", "approved"))),
        updated_at=TIME,
    ),
)
PAYEE_WITH_BALANCE = Named(
    "PayeeWithBalance", extended(PAYEE, balance_paise=says("Null while the ledger is away", INTEGER_OR_NULL))
)
_OWED = says("In the payee's favour if positive", INTEGER)
BALANCE = Named(
    "Balance",
    record(
        **each(TEXT, "payee name"),
        balance_paise=_OWED,
        **each(INTEGER, "cash_held_paise waiting_paise returning_paise available_paise"),
        frozen=FLAG,
        obstacles=says("Why it cannot be paid out", record(**dict.fromkeys(payouts.METHODS, TEXT_OR_NULL))),
        payouts=list_of(
            Named(
                "Payout",
                record(
                    run_id=TEXT,
                    method=_METHOD,
                    status=choice("sending", "paid", "failed"),
                    held=FLAG,
                    **each(INTEGER, "amount_paise returned_paise"),
                    **each(TEXT_OR_NULL, "razorpay_transfer_id utr error bank_last4"),
                ),
            )
        ),
    ),
)
BALANCE_LINE = record(
    **each(TEXT, "payee name"),
    balance_paise=_OWED,
    **each(INTEGER, "cash_held_paise in_transit_paise"),
    frozen=or_null(FLAG),
)

_RUN = record(
    id=TEXT,
    status=choice("preparing", "previewed", "awaiting_approval", "running", "awaiting_bank", "finished"),
    **each(INTEGER, "line_count total_paise"),
    by_status=map_of(record(count=INTEGER, amount_paise=INTEGER)),
    approval=or_null(record(id=TEXT, status=TEXT, expires_at=TIME_OR_NULL)),
    created_by=TEXT,
    created_at=TIME,
    **each(TEXT_OR_NULL, "requested_by approved_by"),
)
PAYOUT_RUN = Named("PayoutRun", extended(_RUN, method=_METHOD, **each(INTEGER, "minimum_paise downloads")))
OPENING_RUN = Named("OpeningBalances", extended(_RUN, reason=TEXT))
RUN_LINE = Named(
    "RunLine",
    record(
        **each(TEXT, "reference payee"),
        **each(INTEGER, "number planned_paise amount_paise returned_paise"),
        status=choice(*run_pages.LINE_STATUSES),
        **each(TEXT_OR_NULL, "name reason utr razorpay_transfer_id"),
    ),
)
