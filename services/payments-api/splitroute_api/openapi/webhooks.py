"""Razorpay's webhooks to the ingress, and ours to the platform."""

from splitroute_api.bodies.additions import WALLETS
from splitroute_api.openapi.answers.order import ORDER, POSTING
from splitroute_api.openapi.refusals import envelope
from splitroute_api.openapi.shapes import (
    FLAG,
    INTEGER,
    NULL,
    OBJECT,
    TEXT,
    TEXT_OR_NULL,
    TIME,
    TRUE,
    Named,
    Schema,
    choice,
    each,
    either,
    list_of,
    map_of,
    perhaps_with,
    record,
    says,
)
from splitroute_schemas.public import MEANINGS

TAG = "Webhooks"

_MEANS = MEANINGS["PaymentEvent"]
EVENT = Named(
    "EventWebhook",
    record(
        type=says(_MEANS["name"], TEXT),
        timestamp=TIME,
        data=perhaps_with(
            record(
                sequence=says(_MEANS["sequence"], INTEGER),
                amount_paise=says(_MEANS["amount_paise"], INTEGER),
                reference=says("The Razorpay id concerned", TEXT_OR_NULL),
                alert=says(_MEANS["alert"], FLAG),
                details=says(_MEANS["details"], map_of(TEXT)),
                postings=says(_MEANS["postings"], list_of(POSTING)),
                snapshot=says(
                    "The order, or the payee as on the topic `payee-accounts`, on the last event of each decision",
                    either(ORDER, OBJECT | {"required": ["kind", "version"]}, NULL),
                ),
            ),
            order_id=says("On an order's event", TEXT),
            payee=says("On a payee's event: `restaurants/ID` or `drivers/ID`", TEXT),
            settlement=says("On a settlement's event: `settlements/ID`", TEXT),
        ),
    ),
)
_CREDIT = each(TEXT, "credit_id order_id customer_id transaction_type") | {
    "wallet": choice(*WALLETS),
    "amount_paise": INTEGER,
}
WALLET_CREDIT = Named(
    "WalletCreditWebhook",
    record(
        type=choice("wallet_credit"),
        data=record(**{name: says(meaning, _CREDIT[name]) for name, meaning in MEANINGS["WalletCredit"].items()}),
    ),
)
_SIGNED = {
    "webhook-id": "The same on a repeat",
    "webhook-timestamp": "When it was sent, in seconds since 1970",
    "webhook-signature": "By Standard Webhooks, once with each secret in `SPLITROUTE_WEBHOOK_SECRET`",
}
_REFUSED = {
    "400": ("BAD_REQUEST", "The signature is missing or wrong"),
    "413": ("PAYLOAD_TOO_LARGE", "The body is over 512 KiB"),
    "429": ("RATE_LIMITED", "This address has sent too many badly signed requests"),
    "503": ("UNAVAILABLE", "It was not stored, so Razorpay sends it again"),
}


def _header(name: str, description: str, *, required: bool = True) -> Schema:
    return {"name": name, "in": "header", "required": required, "description": description, "schema": TEXT}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _sent(name: str, summary: str, description: str, body: Schema, taken: str) -> Schema:
    return {
        "post": {
            "operationId": name,
            "tags": [TAG],
            "summary": summary,
            "description": description,
            "parameters": [_header(*header) for header in _SIGNED.items()],
            "requestBody": {"required": True, **_json(body)},
            "responses": {"2XX": {"description": taken}, "default": {"description": "It will be sent again"}},
        }
    }


OUTGOING = {
    "event": _sent(
        "sendEvent",
        "We send: an event",
        "Posted to `SPLITROUTE_WEBHOOK_URL`. Answer within 15 s. Order events by `sequence`, and drop a repeat by its "
        "`webhook-id`.",
        EVENT,
        "The platform has it",
    ),
    "walletCredit": _sent(
        "sendWalletCredit",
        "We send: a wallet's credit",
        "Posted to `SPLITROUTE_WALLET_CALLBACK_URL`, if that is set. Credit the wallet once for each `credit_id`.",
        WALLET_CREDIT,
        "The wallet is credited",
    ),
}

_ACCEPTED = record(statusCode=INTEGER, message=TEXT, data=record(accepted=TRUE, event=TEXT, handled=FLAG))
RECEIVER = {
    "post": {
        "operationId": "receiveRazorpayWebhook",
        "tags": [TAG],
        "summary": "Razorpay sends: a webhook",
        "description": "Served by `webhook-ingress`. Whatever is rightly signed is stored, even if it cannot be read.",
        "security": [{"razorpaySignature": []}],
        "parameters": [_header("X-Razorpay-Event-Id", "The same on a repeat", required=False)],
        "requestBody": {
            "required": True,
            **_json(record(event=TEXT, payload=OBJECT) | {"additionalProperties": True}),
        },
        "responses": {
            "200": {"description": "Kafka has it", **_json(_ACCEPTED)},
            **{
                status: {"description": meaning, **_json(envelope(choice(code)))}
                for status, (code, meaning) in _REFUSED.items()
            },
        },
    }
}
