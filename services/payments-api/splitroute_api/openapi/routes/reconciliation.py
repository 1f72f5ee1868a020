"""Reconciliations with Razorpay, and its settlements."""

from splitroute_api.openapi.operation import PAGED, Operation, Operations, text_of
from splitroute_api.openapi.shapes import (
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
    map_of,
    or_null,
    page_of,
    perhaps_with,
    record,
    says,
)
from splitroute_api.reconciliation import runs

_OWNER = each(TEXT_OR_NULL, "order_id payee")
_RUN = Named(
    "Reconciliation",
    record(
        id=INTEGER,
        status=choice("requested", "running", "done", "failed"),
        requested_by=TEXT,
        requested_at=TIME,
        **each(TIME_OR_NULL, "since started_at finished_at covers_from"),
        **each(TEXT_OR_NULL, "step error"),
        counts=map_of(INTEGER),
        balance=or_null(record(**each(INTEGER, "estimated_paise refunds_owed_paise shortfall_paise"))),
    ),
)
_FINDING = Named(
    "Finding",
    record(
        **each(INTEGER, "id first_run last_run"),
        **each(TEXT, "kind entity_id ours theirs message"),
        **_OWNER,
        settlement_id=TEXT_OR_NULL,
        state=choice(*runs.STATES),
        found_at=TIME,
        attention_id=INTEGER_OR_NULL,
    ),
)
_SETTLEMENT = Named(
    "Settlement",
    record(
        **each(TEXT, "id status"),
        amount_paise=INTEGER,
        utr=TEXT_OR_NULL,
        created_at=TIME,
        linked_account_id=says("Null for the platform's own", TEXT_OR_NULL),
        **each(INTEGER_OR_NULL, "own_paise refund_fees_paise adjustments_paise"),
    ),
)
_ROW = perhaps_with(record(entity_id=TEXT, **_OWNER), **each(INTEGER, "net_paise fee_paise"))
_RUN_ID = {"id": says("The reconciliation", INTEGER | {"minimum": 1, "examples": [1]})}

RECONCILIATION: Operations = {
    "POST /reconciliations": Operation(
        "requestReconciliation",
        "Ask for a reconciliation",
        _RUN,
        runs.REQUEST_BODY,
        {"since": "2026-12-31"},
        description="The ledger carries it out. Requests that have not begun are one run.",
    ),
    "GET /reconciliations": Operation(
        "listReconciliations", "List reconciliations", page_of("reconciliations", _RUN), parameters=PAGED
    ),
    "GET /reconciliations/{id}": Operation("getReconciliation", "Read a reconciliation", _RUN, parameters=_RUN_ID),
    "GET /reconciliations/{id}/findings": Operation(
        "listFindings",
        "List what it found",
        page_of("findings", _FINDING),
        parameters=_RUN_ID | {"state": choice(*runs.STATES)} | PAGED,
    ),
    "GET /settlements": Operation(
        "listSettlements",
        "List settlements",
        page_of("settlements", _SETTLEMENT),
        parameters={"payee": text_of("`restaurants/ID` or `drivers/ID`"), "utr": text_of("The bank's reference")}
        | PAGED,
        description="The platform's own, unless a payee or a UTR is named.",
        refusals="PAYEE_NOT_FOUND",
    ),
    "GET /settlements/{id}": Operation(
        "getSettlement",
        "Read a settlement and its rows",
        extended(_SETTLEMENT, **page_of("rows", _ROW)["properties"]),
        parameters={"id": TEXT | {"pattern": "^setl_[A-Za-z0-9]+$", "examples": ["setl_AAAAAAAAAAAAAA"]}} | PAGED,
    ),
}
