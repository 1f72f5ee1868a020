"""The bodies that come from a customer's app. Other fields are ignored: a client's amounts never count."""

import msgspec

from splitroute_api.bodies.fields import Id, Text64


class CreateOrderBody(msgspec.Struct):
    order_id: Id


class SignatureBody(msgspec.Struct):
    razorpay_order_id: Text64
    razorpay_payment_id: Text64
    razorpay_signature: str
    order_id: Id | None = None


CREATE_ORDER = msgspec.json.Decoder(CreateOrderBody)
SIGNATURE = msgspec.json.Decoder(SignatureBody)
