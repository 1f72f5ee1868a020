"""The refusals' envelope, and the codes that come with each status."""

from splitroute_api.openapi.shapes import FLAG, TEXT, TEXT_OR_NULL, Named, Schema, list_of, record, says
from splitroute_schemas.refusals import HTTP_STATUS

# Those that the API makes without asking the engine.
_OWN = {
    400: "INVALID_JSON INVALID_SIGNATURE",
    401: "UNAUTHORIZED TOKEN_EXPIRED SIGN_IN_FAILED",
    403: "FORBIDDEN SESSION_NEEDED",
    404: """API_KEY_NOT_FOUND APPROVAL_NOT_FOUND DETAILS_NOT_FOUND ITEM_NOT_FOUND ROUTE_NOT_FOUND RUN_NOT_FOUND
        TOKEN_NOT_FOUND USER_NOT_FOUND WEBHOOK_NOT_FOUND RECONCILIATION_NOT_FOUND SETTLEMENT_NOT_FOUND""",
    405: "METHOD_NOT_ALLOWED",
    408: "BODY_TIMEOUT DOWNLOAD_ABANDONED",
    409: """APPROVAL_CLOSED BANK_DETAILS_MISSING ITEM_CLOSED LAST_ADMIN NOTHING_TO_BOOK NOT_PARKED NOT_RETRYABLE
        NO_BANK_FILE OIDC_NOT_CONFIGURED ORDER_PARKED PAYEE_NOT_SETTLED PREVIEW_FAILED PREVIEW_TOO_OLD RULE_IN_THE_PAST
        RUN_CHANGED RUN_NOT_READY RUN_STARTED STILL_PARKED SUPERSEDED USER_DISABLED USER_EXISTS WEBHOOK_NOT_HANDLED
        WEBHOOK_UNREADABLE MANUAL_REFUND_WAITING MONEY_STILL_OWED KEY_MISSING PERIOD_CLOSED""",
    413: "BODY_TOO_LARGE",
    422: """MISSING_FIELD UNKNOWN_FIELD INVALID_FIELD PAYEE_NOT_FOUND BAD_ROWS RULES_OVERLAP DAY_NOT_ENDED
        REPORT_TOO_LONG""",
    429: "RATE_LIMITED",
    500: "INTERNAL_ERROR",
    502: "",
    503: "NO_ANSWER NOT_READY OVERLOADED DATABASE_UNAVAILABLE KAFKA_UNAVAILABLE OIDC_UNAVAILABLE REPORTS_BUSY",
    505: "HTTP_1_1_NEEDED",
}
CODES = {
    status: sorted({*own.split(), *(code for code, of_code in HTTP_STATUS.items() if of_code == status)})
    for status, own in _OWN.items()
}
_MEANINGS = {
    400: "The body is not JSON, or what it claims is not so",
    401: "The key or token is missing, wrong or revoked",
    403: "This caller may not do that",
    404: "There is no such thing, or it is not this caller's",
    405: "The path takes other methods, which `Allow` lists",
    408: "The body did not arrive in time, or the answer was not read",
    409: "The request does not fit the present state",
    413: "The body is too large",
    422: "A field or parameter is wrong, and `field` names the first",
    429: "There have been too many failed attempts",
    500: "A fault of ours, which is in the log",
    502: "Razorpay refused",
    503: "Something is not answering. Wait for `Retry-After`, and repeat the request",
    505: "A file needs HTTP/1.1, in any proxy too",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait", "required": True, "schema": {"type": "integer"}}}
_HEADERS = {401: {"WWW-Authenticate": {"required": True, "schema": TEXT}}, 429: _RETRY_AFTER, 503: _RETRY_AFTER}


def envelope(code: Schema) -> Schema:
    error = record(code=code, message=says("For a person", TEXT), field=says("The one at fault", TEXT_OR_NULL))
    return record(success=FLAG | {"const": False}, errors=list_of(error) | {"minItems": 1})


def name_of(status: int) -> str:
    return f"Refusal{status}"


def status_of(code: str) -> int:
    return next(status for status, codes in CODES.items() if code in codes)


def responses() -> dict[str, Schema]:
    """The codes are no `enum`, since a later release may add to them."""
    return {
        name_of(status): {
            "description": _MEANINGS[status],
            **({"headers": _HEADERS[status]} if status in _HEADERS else {}),
            "content": {
                "application/json": {"schema": Named(name_of(status), envelope(TEXT | {"x-extensible-enum": codes}))}
            },
        }
        for status, codes in CODES.items()
    }
