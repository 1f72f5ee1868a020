"""A call's result can come late, or twice. What it saw then must not pass for what is true now."""

from splitroute_engine.decide import decide
from splitroute_engine.order.state import Checkout, Order, Payment, Refund, Transfer
from splitroute_engine.turn import Work
from splitroute_schemas.calls import CallResult, Recipient
from splitroute_schemas.commands import Amounts, Terms
from splitroute_schemas.facts import RefundFact, TransferFact
from splitroute_schemas.policy import OrderPolicy, Timing
from splitroute_schemas.state import pack, unpack

RESTAURANT = Recipient(payee_key="restaurants/r1", version=1, account_id="acc_1")


def after_an_old_result(facts, **held):
    order = Order(
        key="1",
        terms=Terms(
            number="1", customer_id="c", restaurant_id="r1", payment_method="online", amounts=Amounts(food=500)
        ),
        policy=OrderPolicy(timing=Timing()),
        placed_ms=1,
        paid_ms=1,
        payment_id="pay_1",
        last_dispatch_id=5,
        checkouts=[
            Checkout(
                number=1,
                status="open",
                amount_paise=500,
                transfer_paise=500,
                restaurant=RESTAURANT,
                created_ms=1,
                razorpay_order_id="order_1",
            )
        ],
        payments=[
            Payment(
                id="pay_1", razorpay_order_id="order_1", status="captured", amount_paise=500, fee_paise=12, seen_ms=1
            )
        ],
        **held,
    )
    return unpack(decide("1", pack(order), CallResult(dispatch_id=1, outcome="done", **facts), 2).state, Order)


def test_a_transfer_whose_fee_was_not_reported_is_still_fetched():
    transfer = Transfer(
        reference="order-1",
        kind="restaurant",
        status="on_hold",
        payee=RESTAURANT,
        source="order_1",
        razorpay_id="trf_1",
        amount_paise=500,
        unsure=True,
    )
    old = TransferFact(
        id="trf_1", source="order_1", recipient="acc_1", status="created", amount_paise=500, on_hold=True
    )

    order = after_an_old_result({"transfers": [old]}, transfers=[transfer])

    assert [work.kind for work in order.work] == ["fetch_transfer"]


def test_a_refund_that_has_since_failed_is_fetched_and_not_taken_for_processed():
    refund = Refund(
        payment_id="pay_1", receipt="r", status="failed", razorpay_id="rfnd_1", amount_paise=500, requested_ms=1
    )
    old = RefundFact(id="rfnd_1", payment_id="pay_1", status="processed", amount_paise=500)

    order = after_an_old_result({"refunds": [old]}, refunds=[refund], status="canceled")

    assert order.refunds[0].status == "failed"
    assert [work.kind for work in order.work] == ["fetch_refund"]


def test_a_reversal_in_flight_is_followed_up_although_the_transfer_is_then_seen_released():
    transfer = Transfer(
        reference="order-1",
        kind="restaurant",
        status="on_hold",
        payee=RESTAURANT,
        source="order_1",
        razorpay_id="trf_1",
        amount_paise=500,
    )
    reversal = Work(
        kind="reverse_transfer", subject="trf_1", started_ms=1, due_ms=99, dispatch_id=5, write_id=5, doubt_until_ms=99
    )
    old = TransferFact(
        id="trf_1", source="order_1", recipient="acc_1", status="processed", amount_paise=500, on_hold=False
    )

    order = after_an_old_result({"transfers": [old]}, transfers=[transfer], work=[reversal], status="canceled")
    done = unpack(decide("1", pack(order), CallResult(dispatch_id=5, outcome="done"), 3).state, Order)

    assert order.transfers[0].status == "released"
    assert done.transfers[0].reversed_paise == 500
