"""The bodies that place an order, or adopt one."""

from typing import Annotated, Literal, get_args

import msgspec

from splitroute_api.bodies import fields, spelling
from splitroute_api.bodies.decoding import Body
from splitroute_api.bodies.fields import Email, Id, Paise, Text64, Text200, TotalPaise
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.personal import Contacts
from splitroute_schemas.commands import Amounts, Fulfilment, PaymentMethod, Terms

LABEL_CHARACTERS_MAX = 64
DISCOUNTS_MAX = 20

AdoptedStatus = Literal["pending", "confirmed", "processing", "handover", "picked_up", "delivered"]
ADOPTED_STATUSES: tuple[AdoptedStatus, ...] = get_args(AdoptedStatus)
_PAYMENT_METHODS: tuple[PaymentMethod, ...] = get_args(PaymentMethod)
_FULFILMENTS: tuple[Fulfilment, ...] = get_args(Fulfilment)


class AmountsBody(Body, kw_only=True):
    food: Paise
    packaging: Paise = 0
    discount: Paise = 0
    platform_discount: Paise | None = None
    delivery: Paise = 0
    driver_pay: Paise | None = None
    tip: Paise = 0
    handling_fee: Paise | None = None
    additional_charge: Paise = 0
    tax: Paise | None = None
    wallet: Paise = 0


class CustomerBody(Body, kw_only=True):
    name: Text200 | None = None
    email: Email | None = None
    phone: Text64 | None = None
    push_token: Annotated[str, msgspec.Meta(max_length=4096)] | None = None
    wallet_refund_consent: bool | None = None


class DiscountBody(Body):
    code: Id
    amount_paise: TotalPaise


class PricedBody(Body, kw_only=True):
    """What an order and a quote have in common."""

    amounts: AmountsBody
    discounts: list[DiscountBody] | None = None
    number: Id | None = None
    expected_total_paise: TotalPaise | None = None
    zone: Id | None = None
    schedule_at: Text64 | None = None
    fulfilment: str | None = None
    customer: CustomerBody | None = None


class OrderBody(PricedBody, kw_only=True):
    customer_id: Id
    restaurant_id: Id
    payment_method: str


class AdoptionBody(OrderBody, kw_only=True):
    razorpay_order_id: Text64
    status: str
    driver_id: Id | None = None


ORDER = msgspec.json.Decoder(OrderBody)
ADOPTION = msgspec.json.Decoder(AdoptionBody)


def terms_of(order_id: str, body: OrderBody) -> Terms:
    """All but `contacts_ref`, which exists only once the contacts are saved."""
    given = msgspec.structs.asdict(body.amounts)
    for name in ("handling_fee", "platform_discount", "tax"):  # which the engine may work out
        given[name] = given[name] or 0
    return Terms(
        number=fields.label(body.number, "number", LABEL_CHARACTERS_MAX) or order_id,
        customer_id=fields.identifier(body.customer_id, "customer_id"),
        restaurant_id=fields.identifier(body.restaurant_id, "restaurant_id"),
        payment_method=fields.choice(body.payment_method, _PAYMENT_METHODS, "payment_method"),
        fulfilment=fields.choice(body.fulfilment, _FULFILMENTS, "fulfilment") if body.fulfilment else "delivery",
        amounts=Amounts(**given),
        expected_total_paise=body.expected_total_paise,
        zone=fields.label(body.zone, "zone", LABEL_CHARACTERS_MAX),
        schedule_at_ms=fields.moment_ms(body.schedule_at, "schedule_at") if body.schedule_at else 0,
        wallet_refund_consent=bool(body.customer and body.customer.wallet_refund_consent),
    )


def discounts_of(body: PricedBody) -> list[tuple[str, int]]:
    """Each code with its paise. A discount that is not itemised has an empty code."""
    whole = body.amounts.discount
    if not body.discounts:
        return [("", whole)] if whole else []
    if len(body.discounts) > DISCOUNTS_MAX:
        raise invalid("discounts", f"must hold at most {DISCOUNTS_MAX} discounts")
    if (total := sum(discount.amount_paise for discount in body.discounts)) != whole:
        message = f"discounts add up to {total}, but amounts.discount is {whole}"
        raise Refusal(422, "AMOUNTS_DO_NOT_ADD_UP", message, "discounts")
    return [
        (discount_code(each.code, f"discounts[{n}].code"), each.amount_paise) for n, each in enumerate(body.discounts)
    ]


def discount_code(typed: Id, field: str) -> str:
    """In capitals, without spaces."""
    if not (code := spelling.zone(fields.label(typed, field, LABEL_CHARACTERS_MAX)).upper()):
        raise invalid(field, "must not be blank")
    return code


def contacts_of(body: OrderBody) -> Contacts | None:
    """A foreign or mistyped contact is kept as it is: it may cost a notification, but must not cost the order."""
    if (customer := body.customer) is None:
        return None
    phone = fields.text(customer.phone, "customer.phone")
    contacts = Contacts(
        name=fields.text(customer.name, "customer.name"),
        email=fields.text(customer.email, "customer.email"),
        phone=spelling.indian_phone(phone) or phone,
        push_token=fields.text(customer.push_token, "customer.push_token"),
    )
    return None if contacts == Contacts() else contacts
