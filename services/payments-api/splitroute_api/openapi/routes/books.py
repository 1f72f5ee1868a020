"""The books, payouts and disputes."""

from splitroute_api.finance import confirmations, disputes, opening, payouts, run_pages
from splitroute_api.openapi.answers import books as answers
from splitroute_api.openapi.answers import order, payee
from splitroute_api.openapi.operation import DRY_RUN, ORDER_ID, PAGED, Operation, Operations, an_id, switch, text_of
from splitroute_api.openapi.shapes import OBJECT, TEXT, choice, either, page_of, says
from splitroute_api.reports.xlsx_file import CONTENT_TYPE as XLSX
from splitroute_api.routes.books import ACCOUNT_CHARACTERS_MAX

_RUN = {"id": an_id("run", "run_0123456789")}
_OPENING = {"id": an_id("file of balances", "open_0123456789abcdef")}
_LINES, _OF_LINES = page_of("lines", payee.RUN_LINE), {"status": choice(*run_pages.LINE_STATUSES)} | PAGED
_DISPUTE = ORDER_ID | {"dispute_id": an_id("dispute", "disp_AAAAAAAAAAAAAA")}

BOOKS: Operations = {
    "GET /books/trial-balance": Operation("getTrialBalance", "Read the trial balance", answers.TRIAL_BALANCE),
    "GET /books/accounts/{account}": Operation(
        "getAccount",
        "Read an account by party",
        answers.ACCOUNT,
        parameters={"account": text_of("As in the trial balance", ACCOUNT_CHARACTERS_MAX, "transfers_held")} | PAGED,
    ),
    "GET /alerts": Operation(
        "listAlerts", "List alerts, newest first", page_of("alerts", answers.ALERT), parameters=PAGED
    ),
    "GET /webhooks/unmatched": Operation(
        "listUnmatchedWebhooks",
        "List webhooks that match nothing",
        page_of("webhooks", answers.UNMATCHED_WEBHOOK),
        parameters={"foreign": switch("Only another system's, or only ours")} | PAGED,
    ),
    "POST /opening-balances": Operation(
        "importOpeningBalances",
        "Import opening balances",
        OBJECT,
        opening.IMPORT,
        {"rows": [{"kind": "restaurant", "id": "r1", "amount": "1,250.50"}]},
        DRY_RUN,
        statuses=(200, 202),
        description="Amounts are rupees, as typed. The answer is an approval, or for a dry run the totals and faults.",
        refusals="BAD_ROWS NOTHING_TO_BOOK RUN_STARTED",
    ),
    "GET /opening-balances/{id}": Operation(
        "getOpeningBalances", "Read an import of balances", payee.OPENING_RUN, parameters=_OPENING
    ),
    "GET /opening-balances/{id}/lines": Operation(
        "listOpeningLines", "List an import's lines", _LINES, parameters=_OPENING | _OF_LINES
    ),
}

PAYOUTS: Operations = {
    "POST /payout-runs": Operation(
        "previewPayoutRun",
        "Preview a payout run",
        payee.PAYOUT_RUN,
        payouts.PREVIEW,
        {"method": "bank_file"},
        description="Reserves nothing. A large one is answered with 202 while it is still being prepared.",
        statuses=(200, 202),
    ),
    "GET /payout-runs": Operation(
        "listPayoutRuns",
        "List payout runs",
        page_of("runs", payee.PAYOUT_RUN),
        parameters=PAGED,
        description=f"Newest first, and at most {payouts.RUNS_A_PAGE_MAX} to a page.",
    ),
    "GET /payout-runs/{id}": Operation("getPayoutRun", "Read a payout run", payee.PAYOUT_RUN, parameters=_RUN),
    "GET /payout-runs/{id}/lines": Operation(
        "listPayoutLines", "List a run's lines", _LINES, parameters=_RUN | _OF_LINES
    ),
    "POST /payout-runs/{id}/request": Operation(
        "requestPayoutRun",
        "Ask for a run's approval",
        answers.APPROVAL,
        parameters=_RUN,
        statuses=(202,),
        refusals="RUN_NOT_READY RUN_STARTED PREVIEW_TOO_OLD NOTHING_TO_PAY",
    ),
    "GET /payout-runs/{id}/file": Operation(
        "downloadBankFile",
        "Download the bank's file",
        None,
        parameters=_RUN | {"format": choice("csv", "xlsx")},
        files=("text/csv", XLSX),
        refusals="NO_BANK_FILE RUN_NOT_READY NOTHING_TO_PAY BANK_DETAILS_MISSING",
    ),
    "POST /payout-runs/{id}/lines/{reference}/confirm": Operation(
        "confirmPayoutLine",
        "Record the bank's answer to a line",
        OBJECT,
        confirmations.LINE,
        {"utr": "HDFCN00000000001"},
        _RUN | {"reference": says("As in the file", TEXT)} | DRY_RUN,
        description="Give `utr` or `error`.",
        refusals="NO_BANK_FILE PAYOUT_NOT_FOUND PAYOUT_MISMATCH",
    ),
    "POST /payout-runs/{id}/confirmations": Operation(
        "confirmPayoutLines",
        "Record the bank's answers",
        OBJECT,
        confirmations.ROWS,
        {"rows": [{"reference": "R0123456789000001", "status": "paid", "utr": "HDFCN00000000001"}]},
        _RUN | DRY_RUN,
        description="Good rows go ahead, and each bad one is named.",
        refusals="NO_BANK_FILE",
    ),
}

DISPUTES: Operations = {
    "GET /disputes": Operation(
        "listDisputes",
        "List disputes by deadline",
        page_of("disputes", answers.LISTED_DISPUTE),
        parameters={"status": choice(*disputes.STATUSES)} | PAGED,
    ),
    "GET /orders/{id}/disputes/{dispute_id}/evidence": Operation(
        "getEvidence",
        "Gather a dispute's evidence",
        answers.EVIDENCE,
        parameters=_DISPUTE | {"format": choice("json", "html")},
        files=("text/html",),
        refusals="DISPUTE_NOT_FOUND",
    ),
    "POST /orders/{id}/disputes/{dispute_id}/assign": Operation(
        "assignDispute",
        "Say who bears a dispute",
        either(order.ORDER, order.DRY_RUN),
        disputes.ASSIGN,
        {"borne_by": "restaurant"},
        _DISPUTE | DRY_RUN,
        refusals="DISPUTE_NOT_FOUND NO_SHARE_IN_PAYMENT",
    ),
}
