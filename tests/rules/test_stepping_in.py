"""Previews, retrying now, pauses, and when an alert's cause is gone."""

import json
import re

import msgspec
import pytest

from rules.marketplace import REFUND, RELEASE, TRANSFER
from simulation.agent import Agent
from splitroute_api.operations import offers
from splitroute_engine.decide import decide
from splitroute_engine.preview import preview
from splitroute_ledger.causes import IS_GONE, Standing
from splitroute_schemas import commands
from splitroute_schemas.calls import CallResult, ReleaseTransfer
from splitroute_schemas.codec import encode
from splitroute_schemas.events import PayeeAccount, PaymentEvent
from splitroute_schemas.operations import Foreseen, Preview, RetryNow
from splitroute_schemas.policy import PayeePolicy, Timing

CALLER = commands.Caller(request_id="preview")


def foresee(order, command):
    asked = Preview(caller=CALLER, commands=[command if isinstance(command, bytes) else encode(command)])
    decision = preview(order.key, order.saved_state(), asked, order.marketplace.clock.now_ms)
    [answer] = decision.outputs
    assert decision.state is None
    return msgspec.json.decode(answer.reply.data, type=list[Foreseen])[0]


def retry_now(order):
    order.ask(RetryNow, gate=order.marketplace.platform.gate)


def is_gone(subject, name):
    events = subject.events()
    raised = subject.events(name)[-1].sequence
    later = [event.name for event in events if event.sequence > raised]
    return IS_GONE[name](Standing(json.loads(events[-1].snapshot), [event.name for event in events], later))


@pytest.fixture
def failed_refund(marketplace):
    marketplace.fail(REFUND, "refuse")
    order = marketplace.play("pay cancel")
    marketplace.wait(minutes=1)
    marketplace.mend()
    assert order.status == ("canceled", "refund_failed")
    return order


def test_a_preview_is_what_the_command_then_does(marketplace):
    order = marketplace.play("pay accept assign")
    before = len(order.events())

    foreseen = foresee(order, commands.Cancel(caller=CALLER, by="admin", reason="plans changed"))
    order.cancel()

    assert foreseen.calls == [("ReverseTransfer", 45_500), ("ReverseTransfer", 5000)]
    assert ("refund_requested", 55_000) in [(event.name, event.amount_paise) for event in foreseen.events]
    assert [event.name for event in foreseen.events] == [e.name for e in order.events()[before:]][
        : len(foreseen.events)
    ]


def test_a_preview_gives_a_refusal_and_survives_a_fault(marketplace):
    order = marketplace.play("pay accept assign pick_up")

    assert foresee(order, commands.Cancel(caller=CALLER, by="admin", reason="x")).code == "CANCEL_AFTER_PICKUP"
    assert foresee(order, b"not a command").code == "PREVIEW_FAILED"


def test_a_refund_by_hand_is_previewed_to_its_end(failed_refund):
    foreseen = foresee(failed_refund, commands.MarkManuallyRefunded(caller=CALLER, admin="a1", notes="x"))

    assert [(event.name, event.amount_paise) for event in foreseen.events] == [("admin_manual_refund", 55_000)]
    assert foreseen.order["payment_status"] == "refunded"


@pytest.mark.parametrize("remedy", ["retry_refund", "mark_refunded"])
def test_a_failed_refund_needs_attention_until_it_is_remedied(failed_refund, remedy):
    assert not is_gone(failed_refund, "refund_failed")
    failed_refund.play(remedy)
    assert is_gone(failed_refund, "refund_failed")


def test_a_refused_reversal_needs_attention_although_the_other_transfer_comes_back(marketplace):
    order, account_id = marketplace.play("pay accept assign"), marketplace.restaurant.account.razorpay_account_id
    marketplace.gateway.do("set_balance", 0, account_id=account_id)
    order.cancel()
    marketplace.wait(minutes=1)
    assert (order.transfer_states(), is_gone(order, "transfer_reversal_failed")) == ("on_hold reversed", False)

    marketplace.gateway.do("set_balance", 100_000, account_id=account_id)
    retry_now(order)

    assert (order.transfer_states(), is_gone(order, "transfer_reversal_failed")) == ("reversed reversed", True)


def test_retrying_now_ends_a_wait_and_the_alert(marketplace):
    order = marketplace.play("pay accept assign")
    marketplace.fail(RELEASE, "unavailable", times=100)
    order.pick_up()
    marketplace.wait(minutes=2)
    marketplace.mend()
    assert (order.transfer_states(), is_gone(order, "gateway_call_failing")) == ("on_hold on_hold", False)

    retry_now(order)
    retry_now(order)

    assert (order.transfer_states(), is_gone(order, "gateway_call_failing")) == ("released on_hold", True)


def test_retrying_now_never_resends_a_write_in_doubt_before_the_lists_can_be_believed(marketplace):
    order = marketplace.play("pay accept")
    marketplace.fail(TRANSFER, "unavailable")
    order.assign()
    marketplace.mend()

    for _ in range(20):
        retry_now(order)
    assert marketplace.calls(TRANSFER) == 1

    marketplace.wait(minutes=10)
    assert (marketplace.calls(TRANSFER), order.transfer_states()) == (2, "on_hold on_hold")


def test_retrying_now_cancels_no_order_before_its_time(marketplace):
    order = marketplace.play("pay")
    retry_now(order)
    assert order.status == ("pending", "paid_held")


def test_a_pause_raises_no_alert_backs_off_and_ends_soon(marketplace, monkeypatch):
    held_back, carry_out = [], Agent._carry_out

    async def paused(agent, key, call):
        if not isinstance(call, ReleaseTransfer):
            return await carry_out(agent, key, call)
        await marketplace.clock.sleep(1)
        held_back.append(call)
        return CallResult(dispatch_id=call.dispatch.id, outcome="expired", paused=True)

    with monkeypatch.context() as patch:
        patch.setattr(Agent, "_carry_out", paused)
        order = marketplace.play("pay accept pick_up assign")
        marketplace.wait(hours=2)

    assert (order.transfer_states(), order.alerts()) == ("on_hold on_hold", [])
    assert 24 <= len(held_back) <= 45
    marketplace.wait(minutes=5, seconds=5)
    assert order.transfer_states() == "released on_hold"


def test_a_preview_says_how_much_is_released_and_to_whom(marketplace):
    order = marketplace.play("pay accept assign")
    fields = {"admin": "support", "reason": "", "refund_customer": False, "pay_driver": True, "borne_by": "platform"}
    order.ask(commands.PickUp, gate=marketplace.platform.gate)
    marketplace.wait(minutes=1)

    said = offers._preview(foresee(order, commands.CloseUndelivered(caller=CALLER, **fields)))["sentences"]

    assert any(re.search(r"release a transfer \(₹50(\.00)? to drivers/\w+\)", sentence) for sentence in said), said


def test_no_event_holds_a_payees_name():
    details = commands.PayeeDetails(name="Example Kitchen", business_type="", profile_ref="")
    put = commands.PutPayee(caller=CALLER, details=details, policy=PayeePolicy(timing=Timing()))

    outputs = decide("restaurants/r1", b"", put, 1).outputs

    events = [output for output in outputs if isinstance(output, PaymentEvent)]
    assert json.loads(events[-1].snapshot)["id"] == "r1"
    assert not any(b"Kitchen" in encode(event) for event in events)
    assert [output.name for output in outputs if isinstance(output, PayeeAccount)] == ["Example Kitchen"]
