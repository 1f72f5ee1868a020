"""What changes without a deploy."""

from splitroute_api.bodies import answer_times, confirmation, slabs
from splitroute_api.bodies.order import LABEL_CHARACTERS_MAX
from splitroute_api.finance import rule_books, rules
from splitroute_api.openapi.answers import books as answers
from splitroute_api.openapi.operation import CURSOR, DRY_RUN, PAYEE_IDS, Operation, Operations, text_of
from splitroute_api.openapi.routes import orders
from splitroute_api.openapi.shapes import Schema, choice, list_of, record
from splitroute_api.routes import webhook_secret

_SLABS = {"slabs": [{"from_paise": 0, "to_paise": 10000, "flat_paise": 900}, {"from_paise": 10000, "percent": 2.5}]}

SETTINGS: Operations = {
    "GET /settings/confirmation": Operation(
        "getConfirmation", "Read whether restaurants must answer", answers.CONFIRMATION
    ),
    "PUT /settings/confirmation": Operation(
        "putConfirmation",
        "Set whether restaurants must answer",
        answers.CONFIRMATION,
        confirmation.CONFIRMATION,
        {"feature_enabled_from": "now"},
    ),
    "GET /settings/answer-times": Operation("getAnswerTimes", "Read the time to answer", answers.ANSWER_TIMES),
    "PUT /settings/answer-times": Operation(
        "putAnswerTimes",
        "Set the time to answer",
        answers.ANSWER_TIMES,
        answer_times.ANSWER_TIMES,
        {"timeout_minutes": 8},
        description="One that is left out stays as it is. Null gives it back to the environment.",
    ),
    "GET /settings/fee-slabs": Operation("getFeeSlabs", "Read the handling fees", answers.FEE_SLABS),
    "PUT /settings/fee-slabs": Operation(
        "putFeeSlabs", "Set the usual handling fees", answers.FEE_SLABS, slabs.SLABS, _SLABS
    ),
    "PUT /settings/fee-slabs/{zone}": Operation(
        "putZoneFeeSlabs",
        "Set a zone's handling fees",
        answers.FEE_SLABS,
        slabs.SLABS,
        _SLABS,
        {"zone": text_of("In any letter case or spacing", LABEL_CHARACTERS_MAX, "north")},
        description="An empty list removes them.",
    ),
    "POST /admin/confirmations/backfill": Operation(
        "backfillConfirmations", "Record answers for older orders", parameters=CURSOR
    ),
    "GET /admin/settings/razorpay": Operation("getRazorpaySettings", "Read Razorpay's settings, masked"),
    "PUT /admin/settings/webhook-secret": Operation(
        "requestWebhookSecret",
        "Change Razorpay's webhook secret",
        answers.APPROVAL,
        webhook_secret.SECRET,
        {"webhook_secret": "a long and random secret"},
        statuses=(202,),
    ),
}


def _book(path: str, named: str, whose: str, parameters: dict[str, Schema]) -> Operations:
    return {
        f"GET {path}": Operation(f"get{named}Rules", f"Read {whose} rules", answers.RULE_BOOK, parameters=parameters),
        f"PUT {path}": Operation(
            f"put{named}Rules",
            f"Replace {whose} rules",
            answers.RULE_BOOK,
            rule_books.BOOK,
            {"rules": [{"from": "now", "percent": 18}]},
            parameters | DRY_RUN,
            description="What has been in force cannot change, so send the earlier rules back as they are shown.",
            refusals="RULES_OVERLAP RULE_IN_THE_PAST",
        ),
    }


_KIND = {"kind": answers.RULE_KIND | {"examples": ["commission"]}}
_OF_CODE = {
    "kind": choice("discount_funding") | {"examples": ["discount_funding"]},
    "code": text_of("The discount's code", LABEL_CHARACTERS_MAX, "WELCOME"),
}

RULES: Operations = {
    "POST /quotes": Operation(
        "quote",
        "Quote a split",
        answers.QUOTE,
        rules.QUOTE,
        orders.EXAMPLE,
        description="Works an order out under the rules in force `at` that time, and keeps nothing.",
        refusals="AMOUNTS_DO_NOT_ADD_UP",
    ),
    "GET /rules": Operation("listRules", "List every book of rules", record(books=list_of(answers.RULE_BOOK))),
    **_book("/rules/{kind}", "General", "the general", _KIND),
    **_book("/rules/{kind}/restaurants/{id}", "Restaurant", "a restaurant's", _KIND | PAYEE_IDS["restaurant"]),
    **_book("/rules/{kind}/discounts/{code}", "Discount", "a discount's", _OF_CODE),
}
