"""Giving the customer's money back."""

import json

import pytest

from rules.marketplace import CREATE_ORDER, DRIVER, REFUND, RESTAURANT, REVERSE, refused
from splitroute_schemas import commands

# ₹500, of which ₹100 from the promotional wallet and ₹400 online.
PART_WALLET = {"food": 40_000, "delivery": 5000, "handling_fee": 5000, "wallet": 10_000, "wallet_refund_consent": True}
UNSUPPORTED = "Refund is currently not supported for this payment method."
NO_BALANCE = "Your account does not have enough balance to carry out the refund operation."


@pytest.fixture
def failed_refund(marketplace):
    marketplace.fail(REFUND, "refuse")
    return marketplace.play("pay assign cancel", PART_WALLET)


@pytest.mark.parametrize(
    ("cause", "canceled_by"),
    [
        pytest.param(lambda order: order.reject(), "restaurant", id="rejected"),
        pytest.param(lambda order: order.marketplace.wait(minutes=5), "system", id="unanswered"),
        pytest.param(lambda order: order.report_closed(), "deliveryman", id="found closed"),
        pytest.param(lambda order: order.cancel("customer"), "customer", id="by the customer"),
        pytest.param(lambda order: order.play("accept").cancel("restaurant"), "restaurant", id="by the restaurant"),
        pytest.param(lambda order: order.play("accept").cancel("admin"), "admin", id="by an admin"),
    ],
)
def test_any_cancellation_before_pickup_returns_everything(marketplace, cause, canceled_by):
    order = marketplace.play("pay assign", wallet=10_000)
    cause(order)

    assert (order.status, order.view["canceled_by"]) == (("canceled", "refunded"), canceled_by)
    assert (order.transfer_states(), order.refunds()) == ("reversed reversed", [(45_000, "processed")])
    assert order.wallets() == {"promotional": 10_000}
    assert order.books() == {"gateway_fees": 1182, "gateway_balance": -1182}
    assert [event.details["driver_id"] for event in order.events("driver_compensation_manual_review")] == ["d1"]


def test_the_order_is_canceled_and_refund_pending_in_one_step(marketplace):
    view = json.loads(marketplace.play("pay").ask(commands.Cancel, by="admin", reason="plans changed").data)

    assert (view["order_status"], view["payment_status"]) == ("canceled", "refund_pending")


def test_the_shares_come_back_before_the_refund_goes_out(marketplace):
    marketplace.play("pay assign cancel")

    assert [request.target.rpartition("/")[2] for request in marketplace.writes("")][-3:] == [
        "reversals",
        "reversals",
        "refund",
    ]


def test_the_customer_does_not_wait_for_a_reversal_that_is_refused(marketplace):
    marketplace.fail(REVERSE, "refuse", rate=1)
    order = marketplace.play("pay cancel")
    marketplace.wait(seconds=30)

    assert (order.refunds(), order.alerts()) == ([(55_000, "processed")], ["transfer_reversal_failed"])
    assert order.books()[f"transfers_held {RESTAURANT}"] == 45_500


@pytest.mark.parametrize(("changes", "speed"), [({}, "optimum"), ({"refund_speed": "normal"}, "normal")])
def test_a_refund_carries_the_orders_receipt_and_the_chosen_speed(marketplace, changes, speed):
    order = marketplace.play("pay cancel", **changes)
    (made,), (shown,) = order.at_gateway("refunds"), order.view["refunds"]

    assert (made["receipt"], made["speed_requested"]) == (f"order_refund_{order.key}", speed)
    assert (shown["razorpay_refund_id"], shown["status"], shown["refund_method"]) == (made["id"], "success", "original")


@pytest.mark.parametrize("steps", ["pick_up", "deliver"])
@pytest.mark.parametrize("by", ["restaurant", "admin"])
def test_nobody_cancels_after_pickup(marketplace, steps, by):
    order = marketplace.play(f"pay accept assign {steps}")

    with refused("CANCEL_AFTER_PICKUP") as refusal:
        order.cancel(by)
    assert "dispute" in refusal.value.reply.message


def test_once_a_transfer_is_off_hold_the_refund_waits_for_a_person(marketplace):
    marketplace.fail(CREATE_ORDER, "drop_hold")
    order = marketplace.play("pay cancel")
    marketplace.wait(hours=5)
    assert (order.status[1], marketplace.calls(REFUND)) == ("refund_failed", 0)

    order.retry_refund()
    assert (order.status[1], order.owed()) == ("refunded", {RESTAURANT: -45_500})


@pytest.mark.parametrize("webhooks", [True, False])
def test_only_razorpays_confirmation_makes_it_refunded_but_its_acceptance_frees_the_wallet_part(marketplace, webhooks):
    order = marketplace.play("pay", PART_WALLET)
    marketplace.switch(refund_delay_s=3600, webhooks_enabled=webhooks)
    order.cancel()
    marketplace.wait(minutes=59)
    assert (order.status[1], order.wallets()) == ("refund_pending", {"promotional": 10_000})
    assert order.view["refunds"][0]["gateway_refund_at"] is not None

    marketplace.wait(hours=1)
    assert order.status[1] == "refunded"


def test_a_wallet_only_order_is_credited_at_once(marketplace):
    order = marketplace.play("debit_wallet reject", wallet=55_000)
    (credit,) = marketplace.platform.credits.values()

    assert (credit.wallet, credit.amount_paise, credit.transaction_type) == ("promotional", 55_000, "order_refund")
    assert (credit.order_id, credit.customer_id) == (order.key, "c1")
    assert (order.status[1], order.books(), marketplace.calls()) == ("refunded", {}, 0)


@pytest.mark.parametrize("fault", ["lose_reply", "hang"])
def test_a_refund_whose_answer_is_lost_is_adopted_and_not_made_again(marketplace, fault):
    order = marketplace.play("pay")
    marketplace.switch(webhooks_enabled=False)
    marketplace.fail(REFUND, fault)
    order.cancel()
    marketplace.wait(minutes=2)

    assert (order.status[1], order.refunds(), marketplace.calls(REFUND)) == ("refunded", [(55_000, "processed")], 1)


@pytest.mark.parametrize("fault", ["unavailable", "throttle", "locked"])
def test_temporary_failures_are_retried_with_one_alert_and_never_go_to_the_wallet(marketplace, fault):
    marketplace.fail(REFUND, fault, rate=1)
    order = marketplace.play("pay cancel", PART_WALLET, wallet_fallback_descriptions=["request"])
    marketplace.wait(hours=1)
    assert (order.status[1], order.wallets(), order.alerts()) == ("refund_pending", {}, ["gateway_call_failing"])

    marketplace.mend()
    marketplace.wait(minutes=6)
    assert (order.status[1], order.refunds()) == ("refunded", [(40_000, "processed")])


@pytest.mark.parametrize("by_callback", [True, False])
@pytest.mark.parametrize(
    ("gateway_refund", "original_method", "wallets", "payment_status"),
    [
        ("processed", 40_000, {"promotional": 10_000},                 "refunded"),
        ("failed",    0,      {"promotional": 10_000, "cash": 40_000}, "refunded_to_wallet"),
    ],
)  # fmt: skip
def test_a_refund_that_the_bank_fails_goes_to_the_cash_wallet_once(
    marketplace, by_callback, gateway_refund, original_method, wallets, payment_status
):
    marketplace.platform.confirms_by_callback = by_callback
    marketplace.switch(webhook_duplicate_rate=1)
    if gateway_refund == "failed":
        marketplace.fail(REFUND, "fail_later")
    order = marketplace.play("pay assign cancel", PART_WALLET)
    marketplace.wait(days=15)

    assert sum(paise for paise, status in order.refunds() if status != "failed") == original_method
    assert (order.wallets(), order.status) == (wallets, ("canceled", payment_status))
    assert (order.count("wallet_credit_requested"), order.transfer_states()) == (len(wallets), "reversed reversed")
    assert "customer_funds" not in order.books()


@pytest.mark.parametrize(
    ("refusal", "allowed", "payment_status", "alert"),
    [
        (UNSUPPORTED, ["NOT SUPPORTED for this"], "refunded_to_wallet", "refund_failed"),
        (UNSUPPORTED, [],                         "refund_failed",      "refund_failed"),
        (UNSUPPORTED, ["", "six months old"],     "refund_failed",      "refund_failed"),
        (NO_BALANCE,  ["enough balance"],         "refund_failed",      "refund_blocked_low_balance"),
    ],
)  # fmt: skip
def test_a_refusal_goes_to_the_wallet_only_if_its_words_are_listed(
    marketplace, refusal, allowed, payment_status, alert
):
    marketplace.fail(REFUND, "refuse", description=refusal)
    order = marketplace.play("pay cancel", PART_WALLET, wallet_fallback_descriptions=allowed)
    marketplace.wait(hours=5)

    assert (order.status[1], order.alerts(), marketplace.calls(REFUND)) == (payment_status, [alert], 1)
    assert bool(order.wallets()) == (payment_status == "refunded_to_wallet")


@pytest.mark.parametrize("refusal", ["The request could not be processed.", "You do not have enough balance."])
def test_a_refusal_does_not_hide_an_unanswered_refund_that_the_list_has_yet_to_show(marketplace, refusal):
    order = marketplace.play("pay")
    marketplace.switch(webhooks_enabled=False, list_lag_s=200)
    marketplace.fail(REFUND, "lose_reply")
    marketplace.fail(REFUND, "refuse", description=refusal, times=100)
    order.cancel()
    marketplace.wait(minutes=15)

    assert (order.status[1], order.refunds(), order.alerts()) == ("refunded", [(55_000, "processed")], [])


def test_a_listed_refusal_after_an_unanswered_attempt_does_not_go_to_the_wallet(marketplace):
    marketplace.fail(REFUND, "unavailable")
    marketplace.fail(REFUND, "refuse", description=UNSUPPORTED, times=100)
    order = marketplace.play("pay cancel", PART_WALLET, wallet_fallback_descriptions=[UNSUPPORTED])
    marketplace.wait(minutes=1)
    assert (order.status[1], order.wallets()) == ("refund_pending", {})
    marketplace.wait(minutes=15)

    assert (order.status[1], order.wallets()) == ("refund_failed", {})


@pytest.mark.parametrize("missing", ["wallet_fallback", "wallet_refund_consent"])
def test_the_cash_wallet_needs_the_setting_and_the_customers_consent(marketplace, missing):
    marketplace.fail(REFUND, "fail_later")
    order = marketplace.play("pay cancel", PART_WALLET, **{missing: False})

    assert (order.status[1], order.alerts()) == ("refund_failed", ["refund_failed"])
    assert "cash" not in order.wallets()


def test_a_wallet_credit_counts_only_when_the_platform_confirms_it(marketplace):
    marketplace.platform.confirms_credits = False
    marketplace.fail(REFUND, "fail_later")
    order = marketplace.play("pay cancel", PART_WALLET)
    with refused("WALLET_CREDIT_NOT_FOUND"):
        order.ask(commands.ConfirmWalletCredit, credit_id="another")
    assert (order.status[1], order.books()["customer_funds"]) == ("refund_failed", -50_000)

    for credit_id in [*marketplace.platform.credits] * 2:
        order.ask(commands.ConfirmWalletCredit, credit_id=credit_id)
    assert (order.status[1], order.count("wallet_refund_fallback")) == ("refunded_to_wallet", 1)
    assert (order.books()["cash_wallet"], order.view["refunds"][0]["refund_method"]) == (-40_000, "wallet")


def test_a_refund_that_bounces_after_it_was_processed_is_noticed_without_a_webhook(marketplace):
    order = marketplace.play("pay cancel")
    marketplace.switch(webhooks_enabled=False)
    marketplace.gateway.do("fail_refund", order.at_gateway("refunds")[0]["id"])
    marketplace.wait(days=14.1)

    assert (order.status[1], order.books()["customer_funds"]) == ("refund_failed", -55_000)
    assert order.alerts() == ["refund_failed"]


@pytest.mark.parametrize("repaid", ["refunded_to_wallet", "refunded"])
def test_a_gateway_refund_after_repayment_another_way_raises_an_alert_and_changes_no_status(marketplace, repaid):
    marketplace.fail(REFUND, "fail_later")
    order = marketplace.play("pay cancel", PART_WALLET, wallet_fallback=repaid == "refunded_to_wallet")
    if repaid == "refunded":
        order.mark_refunded()
    wallets = order.wallets()
    order.in_dashboard("refund")

    assert (order.status[1], order.wallets(), order.alerts()[-1]) == (repaid, wallets, "possible_double_refund")


def test_an_admins_retry_is_a_new_attempt_with_its_own_receipt(failed_refund):
    order = failed_refund.play("retry_refund retry_refund")

    assert [refund["receipt"] for refund in order.at_gateway("refunds")] == [f"order_refund_{order.key}_2"]
    assert order.payment_statuses()[-3:] == ["refund_failed", "refund_pending", "refunded"]
    assert [event.details["admin"] for event in order.events("admin_retry_refund")] == ["a1"]


def test_a_refund_repaid_by_hand_is_closed_with_its_reference_and_frees_the_wallet_part(failed_refund):
    order = failed_refund.play("mark_refunded mark_refunded")
    (event,) = order.events("admin_manual_refund")

    assert (event.amount_paise, event.details["admin"], event.details["notes"]) == (40_000, "a1", "NEFT 0001")
    assert (order.status[1], order.view["refunds"][0]["status"]) == ("refunded", "manually_refunded")
    assert (order.wallets(), order.books()["manual_refunds"]) == ({"promotional": 10_000}, -40_000)
    assert (order.refunds(), order.transfer_states()) == ([], "reversed reversed")


def test_closing_by_hand_holds_only_for_the_payment_and_amount_that_were_seen(failed_refund):
    def close(**changes):
        seen = {"payment_id": failed_refund.payment_id, "amount_paise": 40_000} | changes
        failed_refund.ask(commands.MarkManuallyRefunded, admin="a1", notes="NEFT 0001", **seen)

    with refused("AMOUNT_CHANGED"):
        close(amount_paise=39_999)
    with refused("REFUND_NOT_FAILED"):
        close(payment_id="pay_another")
    close()
    close()

    assert failed_refund.books()["manual_refunds"] == -40_000


def test_it_cannot_be_closed_by_hand_while_razorpay_has_a_refund(marketplace, failed_refund):
    marketplace.switch(webhooks_enabled=False)
    failed_refund.in_dashboard("refund")

    with refused("REFUND_AT_GATEWAY"):
        failed_refund.mark_refunded()
    assert "manual_refunds" not in failed_refund.books()


@pytest.mark.parametrize("action", ["retry_refund", "mark_refunded"])
@pytest.mark.parametrize("steps", ["pay", "pay cancel"])
def test_only_a_failed_refund_can_be_retried_or_closed(marketplace, steps, action):
    order = marketplace.play(steps)

    with refused("REFUND_NOT_FAILED"):
        order.play(action)


def test_a_payment_repaid_partly_to_the_wallet_and_partly_by_hand_is_booked_once(marketplace):
    order = marketplace.play("pay", PART_WALLET)
    goodwill = order.in_dashboard("refund", amount=15_000)
    marketplace.fail(REFUND, "fail_later")
    order.cancel()
    marketplace.gateway.do("fail_refund", goodwill["id"])
    marketplace.wait(minutes=1)
    books = order.play("mark_refunded").books()

    assert (books["cash_wallet"], books["manual_refunds"], books.get("customer_funds")) == (-25_000, -15_000, None)


@pytest.mark.parametrize(
    ("refund", "alert", "status"),
    [({}, "payment_already_refunded", "unpaid"), ({"amount": 5000}, "refund_made_outside", "paid_held")],
    ids=["whole", "partial"],
)
def test_a_dashboard_refund_whose_news_overtakes_the_capture_is_flagged(marketplace, refund, alert, status):
    order = marketplace.play("check_out")
    with marketplace.webhooks_held_back() as of_capture:
        order.pay()
    with marketplace.webhooks_held_back() as of_refund:
        order.in_dashboard("refund", **refund)
    created = next(webhook for webhook in of_refund if b'"refund.created"' in webhook[0])
    payload = json.loads(created[0])["payload"]
    unsure_payment = payload["payment"]["entity"] | {"captured": None, "status": None}

    marketplace.webhook("refund.created", refund=payload["refund"]["entity"], payment=unsure_payment)
    assert order.count("refund_created") == 1
    marketplace.deliver(of_capture)

    assert (alert in order.alerts(), order.status[1]) == (True, status)


def test_a_refund_made_in_the_dashboard_is_flagged_and_is_the_platforms_cost(marketplace):
    order = marketplace.play("pay accept assign deliver")
    order.in_dashboard("refund", amount=5000)

    assert (order.alerts(), order.books()["outside_refunds"], order.status[1]) == (
        ["refund_made_outside"],
        5000,
        "paid",
    )


@pytest.mark.parametrize("webhooks", [True, False])
def test_a_cancellation_refunds_only_what_the_dashboard_has_not(marketplace, webhooks):
    order = marketplace.play("pay")
    marketplace.switch(webhooks_enabled=webhooks)
    order.in_dashboard("refund", amount=5000)
    order.cancel()
    marketplace.wait(minutes=1)

    assert (order.refunds(), order.status[1]) == ([(5000, "processed"), (50_000, "processed")], "refunded")


@pytest.mark.parametrize("shown_as_open", [True, False])
def test_a_restaurant_found_closed_is_flagged_for_review_if_it_was_shown_as_open(marketplace, shown_as_open):
    order = marketplace.play("pay accept assign")
    marketplace.restaurant.put(open=shown_as_open)
    order.play("report_closed report_closed")

    assert (order.status, order.view["admin_review"]) == (("canceled", "refunded"), shown_as_open)


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ("pay", "NOT_YOUR_ORDER"),
        ("pay assign reassign", "NOT_YOUR_ORDER"),
        ("assign", "CANNOT_REPORT_CLOSED"),
        ("pay accept assign pick_up", "CANNOT_REPORT_CLOSED"),
        ("pay assign cancel", "CANNOT_REPORT_CLOSED"),
    ],
)
def test_only_the_assigned_driver_of_a_waiting_paid_order_can_report_it_closed(marketplace, steps, code):
    order = marketplace.play(steps)

    with refused(code):
        order.report_closed()


def test_a_driver_cannot_otherwise_cancel_an_order_paid_online(marketplace):
    order = marketplace.play("pay accept assign")

    with refused("DRIVER_CANCEL_BLOCKED"):
        order.cancel("driver")
    assert order.transfers()[1] == (DRIVER, 5000, "on_hold")
