"""Restaurants and drivers, and their balances."""

from splitroute_api.bodies import admin, correction, payee
from splitroute_api.finance import balances
from splitroute_api.openapi.answers import payee as answers
from splitroute_api.openapi.answers.books import APPROVAL
from splitroute_api.openapi.operation import PAGED, PAYEE_IDS, Operation, Operations
from splitroute_api.openapi.shapes import TEXT, TRUE, choice, page_of, record


def _example(kind: str) -> dict[str, object]:
    name = f"Example {kind.title()}"
    return {
        "name": name,
        "email": f"{kind}@example.com",
        "phone": "9000090000",
        "pan": "ABCPD1234E",
        "address": {"street": "12 Example Road", "city": "Bengaluru", "state": "Karnataka", "postal_code": "560001"},
        "bank": {"account_number": "001234567890", "ifsc": "HDFC0000317", "beneficiary_name": name},
    }


def _payee(kind: str) -> Operations:
    path, named, ids = f"/{kind}s/{{id}}", kind.title(), PAYEE_IDS[kind]
    return {
        f"PUT {path}": Operation(
            f"put{named}",
            f"Create or replace a {kind}",
            answers.PAYEE,
            payee.PAYEE,
            _example(kind),
            ids,
            description="Send every field each time. Its linked account is opened in the background. Missing or "
            "invalid details are not refused: the account becomes `action_required`, and `last_error` names them.",
            refusals="ACCOUNT_CHANGE_REFUSED",
        ),
        f"GET {path}": Operation(f"get{named}", f"Read a {kind}", answers.PAYEE_WITH_BALANCE, parameters=ids),
        f"POST {path}/retry-onboarding": Operation(
            f"retry{named}Onboarding", f"Retry a {kind}'s onboarding", answers.PAYEE, parameters=ids
        ),
        f"GET {path}/details": Operation(
            f"get{named}Details", f"Read a {kind}'s masked details", parameters=ids, refusals="DETAILS_NOT_FOUND"
        ),
        f"PATCH {path}/details": Operation(
            f"correct{named}",
            f"Correct a {kind}'s details",
            answers.PAYEE,
            correction.CORRECTION,
            {"address": {"city": "Mysuru"}},
            ids,
            description="A field that is absent or null stays as it is, and an empty one is cleared.",
            refusals="ACCOUNT_CHANGE_REFUSED DETAILS_NOT_FOUND",
        ),
        **{
            f"POST {path}/bank-change/{verb}": Operation(
                f"{verb}{named}BankChange",
                f"{verb.title()} a {kind}'s new bank",
                answers.PAYEE,
                admin.BANK_DECISION,
                {"bank_last4": "7890"},
                ids,
                refusals="NO_BANK_CHANGE" + (" SECOND_PERSON_NEEDED" if verb == "approve" else ""),
            )
            for verb in ("approve", "decline")
        },
    }


def _balance(kind: str) -> Operations:
    path, named, ids = f"/{kind}s/{{id}}", kind.title(), PAYEE_IDS[kind]
    return {
        f"GET {path}/balance": Operation(
            f"get{named}Balance", f"Read a {kind}'s balance", answers.BALANCE, parameters=ids
        ),
        **{
            f"POST {path}/{verb}": Operation(
                f"{verb}{named}", f"{verb.title()} a {kind}", answers.BALANCE, balances.FREEZE, {"reason": reason}, ids
            )
            for verb, reason in (("freeze", "Under investigation"), ("unfreeze", "Cleared"))
        },
        f"POST {path}/adjustments": Operation(
            f"adjust{named}",
            f"Adjust a {kind}'s balance",
            APPROVAL,
            balances.ADJUSTMENT,
            {"kind": "adjustment", "amount_paise": 25000, "reason": "Agreed bonus"},
            ids,
            statuses=(202,),
        ),
    }


PAYEES: Operations = {
    **_payee("restaurant"),
    **_payee("driver"),
    "GET /drivers/{id}/may-go-online": Operation(
        "mayGoOnline",
        "Ask whether a driver may go online",
        record(id=TEXT, may_go_online=TRUE),
        parameters=PAYEE_IDS["driver"],
        refusals="bank_details_required DRIVER_UNAVAILABLE",
    ),
}

BALANCES: Operations = {
    "GET /balances": Operation(
        "listBalances",
        "List payees' balances",
        page_of("balances", answers.BALANCE_LINE),
        parameters={"kind": choice(*PAYEE_IDS), "only": choice("owed", "owing", "settled")} | PAGED,
    ),
    **_balance("restaurant"),
    **_balance("driver"),
}
