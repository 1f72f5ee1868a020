"""What the console and the commands call. Their answers are described only as far as the envelope."""

from typing import get_args

from splitroute_api.openapi.answers.order import ORDER
from splitroute_api.openapi.operation import (
    CURSOR,
    DRY_RUN,
    ORDER_ID,
    PAGED,
    PAYEE_IDS,
    Operation,
    Operations,
    switch,
    text_of,
    whole_number,
)
from splitroute_api.openapi.shapes import INTEGER, OBJECT, choice, says
from splitroute_api.operations import health, lanes, orders, queue, replay, search
from splitroute_api.operations.kinds import Team
from splitroute_schemas.events import AccountStatus
from splitroute_schemas.operations import Pausable

_ITEM = {"id": says("The item", INTEGER | {"minimum": 1, "examples": [1]})}
_OF_ITEMS = {"kind": text_of("An item's `kind`"), "team": choice(*get_args(Team)), "assignee": text_of("A username")}
_OWNERS = {f"{who}_id": text_of("At most one of the three") for who in ("customer", "restaurant", "driver")}
_THRESHOLDS = {
    name: whole_number(f"Unhealthy from {what}", usual, 1, health.THRESHOLD_MAX)
    for name, usual, what in zip(
        health.PARAMETERS,
        health.Thresholds(),
        ("this backlog in a lane", "this many open failures", "a wait of this many seconds"),
        strict=True,
    )
}
_SWEEPS = {
    "cancel-unanswered-orders": ("sweepUnanswered", "Cancel orders that nobody answered"),
    "sweep-transfer-releases": ("sweepReleases", "Prod releases that are due"),
    "sweep-refunds": ("sweepRefunds", "Prod refunds that are due"),
}

BACK_OFFICE: Operations = {
    "GET /operations/overview": Operation(
        "getOverview", "Read each day's figures", parameters={"days": whole_number("Ending today, in IST", 30, 1, 366)}
    ),
    "POST /operations/search": Operation(
        "search", "Search by any id, phone or email", OBJECT, search.QUERY, {"q": "1042"}
    ),
    "GET /operations/orders": Operation("listOrders", "List orders, newest first", parameters=_OWNERS | PAGED),
    "GET /operations/orders/{id}": Operation(
        "getOrderPage", "Read an order's whole story", parameters=ORDER_ID, refusals="ORDER_PARKED"
    ),
    "POST /operations/orders/{id}/retry-now": Operation(
        "retryNow", "Make an order's waiting work due", ORDER, parameters=ORDER_ID
    ),
    "POST /operations/resume": Operation(
        "resume", "Resume parked inputs", OBJECT, orders.RESUME, {"key": "1042"}, refusals="NOT_PARKED"
    ),
    "GET /operations/payees": Operation(
        "listPayees",
        "List payees",
        parameters={
            "kind": choice(*PAYEE_IDS),
            "status": choice(*get_args(AccountStatus)),
            "q": text_of("Part of a name or an id"),
        }
        | PAGED,
    ),
    **{
        f"GET /operations/{kind}s/{{id}}": Operation(
            f"get{kind.title()}Page", f"Read a {kind}'s whole story", parameters=ids
        )
        for kind, ids in PAYEE_IDS.items()
    },
    "GET /operations/attention": Operation(
        "listAttention",
        "List what needs a person",
        parameters=_OF_ITEMS
        | {"closed": switch("Closed items instead"), "retryable": switch("Only those that can be retried")}
        | PAGED,
    ),
    "POST /operations/attention/retry": Operation("retryItems", "Retry many items", parameters=_OF_ITEMS | CURSOR),
    "POST /operations/attention/{id}/retry": Operation(
        "retryItem", "Retry an item", parameters=_ITEM, refusals="NOT_RETRYABLE ITEM_CLOSED MANUAL_REFUND_WAITING"
    ),
    "POST /operations/attention/{id}/assign": Operation(
        "assignItem", "Assign an item", OBJECT, queue.ASSIGNMENT, {"assignee": "support"}, _ITEM, refusals="ITEM_CLOSED"
    ),
    "POST /operations/attention/{id}/drop": Operation(
        "dropInput",
        "Drop a parked input",
        OBJECT,
        queue.DROPPING,
        {"offset": 8123},
        _ITEM,
        refusals="NOT_PARKED ITEM_CLOSED",
    ),
    "POST /operations/attention/{id}/close": Operation(
        "closeItem",
        "Close an item",
        OBJECT,
        queue.CLOSING,
        {"note": "Settled by phone"},
        _ITEM,
        refusals="ITEM_CLOSED STILL_PARKED MONEY_STILL_OWED",
    ),
    "GET /operations/lanes": Operation("listLanes", "Read backlogs and pauses"),
    "PUT /operations/pauses/{lane}": Operation(
        "pauseLane",
        "Pause or resume a lane",
        OBJECT,
        lanes.PAUSE,
        {"paused": True, "reason": "An incident"},
        {"lane": choice(*get_args(Pausable)) | {"examples": ["releases"]}},
    ),
    "GET /operations/health": Operation("getHealth", "Read the health checks", parameters=_THRESHOLDS),
    "POST /operations/health-check": Operation("checkHealth", "Run the health checks", parameters=_THRESHOLDS),
    "POST /operations/webhooks/{event_id}/replay": Operation(
        "replayWebhook",
        "Replay an archived webhook",
        OBJECT,
        replay.REPLAY,
        {"received_at": "2030-01-31T19:30:00+05:30"},
        {"event_id": text_of("Razorpay's", replay.EVENT_ID_CHARACTERS_MAX, "AAAAAAAAAAAAAA")},
        refusals="WEBHOOK_NOT_FOUND WEBHOOK_NOT_HANDLED WEBHOOK_UNREADABLE",
    ),
    "POST /operations/sweeps/sweep-webhooks": Operation(
        "sweepWebhooks",
        "Match held webhooks again",
        parameters={"minutes": whole_number("Only those at least this old", 2, 0, 1_000_000)} | DRY_RUN,
    ),
    **{
        f"POST /operations/sweeps/{sweep}": Operation(name, summary, parameters=DRY_RUN | CURSOR)
        for sweep, (name, summary) in _SWEEPS.items()
    },
}
