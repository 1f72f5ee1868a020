import pytest

from splitroute_simulator import Complaint, Refusal


@pytest.fixture
def payment_id(merchant):
    payment_id = merchant.pay(merchant.order())
    merchant.events()
    return payment_id


@pytest.mark.parametrize(
    ("deduction", "steps", "deducted"),
    [
        ("on_loss", ["under_review", "action_required", "lost", "won"], [0, 0, 0, 20_000, 0]),
        ("on_loss", ["closed"], [0, 0]),
        ("on_opening", ["under_review", "won"], [20_000, 20_000, 0]),
        ("on_opening", ["lost"], [20_000, 20_000]),
        ("on_opening", ["closed"], [20_000, 0]),
    ],
)
def test_the_amount_deducted_is_what_left_the_balance(merchant, payment_id, deduction, steps, deducted):
    merchant.switch(dispute_deduction=deduction)
    before = merchant.records()["balance"]
    dispute_id = merchant.razorpay.open_dispute(payment_id, merchant.now, Complaint(amount=20_000))["id"]

    for step, expected in zip(["created", *steps], deducted, strict=True):
        if step != "created":
            merchant.razorpay.move_dispute(dispute_id, step, merchant.now)
        dispute = merchant.get(f"/v1/disputes/{dispute_id}")
        assert dispute["status"] == ("open" if step in ("created", "action_required") else step)
        assert dispute["amount_deducted"] == before - merchant.records()["balance"] == expected
        assert merchant.events() == [f"payment.dispute.{step}"]


def test_an_undecided_dispute_blocks_refunds(merchant, payment_id):
    dispute = merchant.razorpay.open_dispute(payment_id, merchant.now)
    refund = f"/v1/payments/{payment_id}/refund"

    assert dispute["amount"] == 50_000
    assert dispute["respond_by"] - dispute["created_at"] == 4 * 86_400  # From a Friday, over a working Saturday.
    assert "ongoing dispute" in merchant.refusal("POST", refund)
    merchant.razorpay.move_dispute(dispute["id"], "won", merchant.now)
    assert merchant.call("POST", refund)["amount"] == 50_000


def test_impossible_disputes_are_refused(merchant, payment_id):
    razorpay, now = merchant.razorpay, merchant.now
    dispute = razorpay.open_dispute(payment_id, now, Complaint(amount=30_000))

    with pytest.raises(Refusal, match="Only 20000 paise"):
        razorpay.open_dispute(payment_id, now, Complaint(amount=20_001))
    with pytest.raises(Refusal, match="captured"):
        razorpay.open_dispute(merchant.pay(merchant.order(), outcome="failed"), now)
    razorpay.move_dispute(dispute["id"], "won", now)
    with pytest.raises(Refusal, match="won cannot become lost"):
        razorpay.move_dispute(dispute["id"], "lost", now)
