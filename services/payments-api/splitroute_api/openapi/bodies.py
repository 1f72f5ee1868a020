"""A request's schema, from the type that decodes it and the rules that are checked after decoding."""

from collections.abc import Iterable
from typing import Any, get_args

import msgspec
from msgspec import inspect

from splitroute_api.access.rules import ROLES, SCOPES
from splitroute_api.actions import CREDIT_ID_CHARACTERS_MAX
from splitroute_api.bodies import additions, answer_times, fields, kyc, milestones, order, percents, slabs
from splitroute_api.finance import confirmations, opening, payouts, rule_books
from splitroute_api.openapi.operation import ID_RULES
from splitroute_api.openapi.shapes import TEXT, Named, Schema, choice, each, either, list_of, narrowed
from splitroute_api.operations import search
from splitroute_api.routes import webhook_secret
from splitroute_api.staff import passwords, users
from splitroute_schemas.commands import Bearer, Fulfilment, PaymentMethod
from splitroute_schemas.finance import AdjustmentKind

_PLAIN = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
}
_CONSTRAINTS = {"ge": "minimum", "le": "maximum", "max_length": "maxLength"}


def _one_of(values: Iterable[str]) -> Schema:
    return {"enum": list(values)}


def _length(least: int, most: int) -> Schema:
    return {"minLength": least, "maxLength": most}


def _note(description: str) -> Schema:
    return {"description": description}


_ID = ID_RULES | {"minimum": 0}
_LABEL = {"maxLength": order.LABEL_CHARACTERS_MAX}
_REASON = _length(1, fields.REASON_CHARACTERS_MAX)
_ADDED = {"minimum": 1, "maximum": fields.AMOUNT_PAISE_MAX}
_PASSWORD = _length(passwords.CHARACTERS_MIN, passwords.CHARACTERS_MAX)
_MOMENT = "`now`, a day such as `2030-04-01`, or a time, in IST if it has no zone"

# By `Body.field`, or else by a field's name in any body.
RULES: dict[str, Schema] = {
    **dict.fromkeys(("order_id", "customer_id", "restaurant_id", "driver_id", "vendor_id"), _ID),
    **dict.fromkeys(("reason", "notes", "note"), _REASON),
    **each(_note("RFC 3339, with a zone"), "schedule_at received_at"),
    **each({"minimum": 0, "maximum": 100} | _note("Exact to 4 places"), "percent no_pan_percent"),
    **dict.fromkeys(("RefundBody.amount_paise", "CompensationBody.amount_paise", "TipBody.amount_paise"), _ADDED),
    **dict.fromkeys(("NewUserBody.password", "PasswordBody.password", "new_password"), _PASSWORD),
    "number": _LABEL | _note("The order's number as people see it. Default: its id"),
    "zone": _LABEL | _note("Chooses the slabs of the handling fee"),
    "code": _length(1, order.LABEL_CHARACTERS_MAX),
    "discounts": {"maxItems": order.DISCOUNTS_MAX} | _note("They must add up to `amounts.discount`"),
    "payment_method": _one_of(get_args(PaymentMethod)),
    "fulfilment": _one_of(get_args(Fulfilment)) | _note("Default: `delivery`"),
    "expected_total_paise": _note("The order is refused if its amounts come to another total"),
    "platform_discount": _note("The part of `discount` that the platform funds. Default: by the rules"),
    "driver_pay": _note("What the driver earns before the tip. Default: `delivery`"),
    "handling_fee": _note("Default: by the zone's slabs"),
    "tax": _note("Default: by the rules"),
    "AmountsBody.wallet": _note("The part paid from the promotional wallet"),
    "wallet_refund_consent": _note("Lets a failed refund go to the customer's wallet"),
    "AcceptBody.status": _one_of(milestones.ACCEPTED_STATUSES) | _note("Default: `confirmed`"),
    "AdoptionBody.status": _one_of(order.ADOPTED_STATUSES),
    "AdoptionBody.razorpay_order_id": {"pattern": "^order_[A-Za-z0-9]+$"},
    "by": _one_of(milestones.CANCELERS) | _note("An API key must give it. Any other caller's token says it"),
    "charge_paise": _note("Kept from the refund. Only the platform and its staff can set it"),
    "ClosedOrderBody.reason": _length(3, fields.REASON_CHARACTERS_MAX),
    "borne_by": _one_of(additions.BEARERS),
    "CompensationBody.borne_by": _one_of(additions.COMPENSATION_BEARERS) | _note("Default: `platform`"),
    "CompensationBody.to": _one_of(additions.PAYEE_KINDS),
    "UndeliveredBody.borne_by": _one_of(get_args(Bearer)) | _note("Default: `platform`"),
    "TipBody.wallet": _one_of(additions.WALLETS) | _note("The wallet that the platform has debited, if any"),
    "razorpay_account_id": {"pattern": "^acc_[A-Za-z0-9]+$"} | _note("Adopts an existing linked account"),
    "razorpay_product_id": {"pattern": "^acc_prd_[A-Za-z0-9]+$"},
    "account_number": _note("5 to 20 digits or letters"),
    "ifsc": _note("4 letters, a zero and 6 letters or digits"),
    "postal_code": _note("A PIN code of 6 digits"),
    "BusinessBody.type": _note(f"One of {', '.join(f'`{kind}`' for kind in kyc.BUSINESS_TYPES)}"),
    "bank_last4": {"pattern": "^[A-Za-z0-9]{4}$"},
    "feature_enabled_from": _note("`now`, a time (UTC if it has no zone), or null for off"),
    "timeout_minutes": {"minimum": 1, "maximum": answer_times.MINUTES_MAX},
    "schedule_lead_minutes": {"minimum": 0, "maximum": answer_times.MINUTES_MAX},
    "slabs": {"maxItems": slabs.SLABS_MAX} | _note("From 0, with no gap. Each has `flat_paise` or `percent`"),
    "flat_paise": {"maximum": fields.AMOUNT_PAISE_MAX},
    "rules": {"maxItems": rule_books.RULES_MAX},
    **dict.fromkeys(("from", "at"), _note(f"{_MOMENT}. Default: now")),
    "RuleBody.to": _note(f"{_MOMENT}. A day is included. Default: no end"),
    "remitted_by": _one_of(("platform", "restaurant")) | _note("Only for `gst_on_food`"),
    "threshold_paise": _note("Only for `tds`"),
    "AdjustmentBody.kind": _one_of(get_args(AdjustmentKind)),
    "AdjustmentBody.amount_paise": {"minimum": -fields.TOTAL_PAISE_MAX, "maximum": fields.TOTAL_PAISE_MAX}
    | _note("In the payee's favour if positive. Never 0"),
    "method": _one_of(payouts.METHODS),
    "PreviewBody.kind": _one_of(additions.PAYEE_KINDS),
    "minimum_paise": {"minimum": payouts.LEAST_PAISE},
    "RowsBody.rows": {"maxItems": confirmations.ROWS_MAX},
    "AnswerRowBody.reason": {},
    "ImportBody.rows": {"maxItems": opening.ROWS_MAX},
    "since": _note("Reads back to this day in IST, written as `2030-01-31`"),
    "through": _note("A day that has ended in IST, as `2030-03-31` or `31 Mar 2030`"),
    "role": _one_of(ROLES),
    "scopes": {"items": choice(*SCOPES), "minItems": 1},
    "username": {"pattern": f"^{users.USERNAME.pattern}$"},
    "webhook_secret": _length(webhook_secret.CHARACTERS_MIN, webhook_secret.CHARACTERS_MAX),
    "q": _length(1, search.TYPED_CHARACTERS_MAX),
}
CREDIT_ID = TEXT | {"maxLength": CREDIT_ID_CHARACTERS_MAX}


def body_schema(decoder: msgspec.json.Decoder[Any]) -> Schema:
    """msgspec's own generator cannot write the default of a raw field."""
    return _schema(inspect.type_info(decoder.type))


def _schema(kind: inspect.Type) -> Schema:
    if isinstance(kind, inspect.StructType):
        return _struct(kind)
    if isinstance(kind, inspect.UnionType):
        return either(*map(_schema, kind.types))
    if isinstance(kind, inspect.ListType):
        return list_of(_schema(kind.item_type))
    if isinstance(kind, inspect.RawType):  # a decimal, kept as it was written
        return {"type": ["number", "string"]}
    limits = {keyword: getattr(kind, name, None) for name, keyword in _CONSTRAINTS.items()}
    return {"type": _PLAIN[type(kind)]} | {keyword: limit for keyword, limit in limits.items() if limit is not None}


def _struct(kind: inspect.StructType) -> Named:
    name, properties = kind.cls.__name__.lstrip("_").removesuffix("Body") + "Body", {}
    for field in sorted(kind.fields, key=lambda field: not field.required):
        key = field.encode_name
        typed, rules = _schema(field.type), RULES.get(f"{name}.{key}", RULES.get(key, {}))
        if field.default is percents.NULL:
            typed["type"].append("null")
        properties[key] = narrowed(typed, rules) if rules else typed
        if "pattern" in rules and field.default is None:  # empty text counts as left out
            properties[key]["pattern"] = f"^({rules['pattern'][1:-1]})?$"
        if isinstance(field.default, str | int):
            properties[key]["default"] = field.default
    required = [field.encode_name for field in kind.fields if field.required]
    schema = {"type": "object", "properties": properties, "required": required}
    return Named(name, schema | {"additionalProperties": not kind.forbid_unknown_fields})
