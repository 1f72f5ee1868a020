"""The judge must notice each way in which money can go wrong, or the fault test proves nothing."""

import pytest

from integration import judge
from integration.client import REFERENCE
from integration.traffic import Story

ACCOUNTS = {"restaurants/r1": "acc_r1", "drivers/d1": "acc_d1", "drivers/d2": "acc_d2"}
STORIES = [
    Story("reassigned", "r1", ["d1", "d2"], REFERENCE, False, "order_1", {"picked-up": 10, "delivered": 20}),
    Story("rejected", "r1", [], REFERENCE, True, "order_2"),
]


def transfer(source, recipient, amount, released_at=None):
    """Released if a time is given, and otherwise reversed."""
    return {
        "id": f"trf_{source}_{recipient}",
        "source": source,
        "recipient": recipient,
        "amount": amount,
        "amount_reversed": 0 if released_at else amount,
        "status": "processed" if released_at else "reversed",
        "on_hold": not released_at,
        "processed_at": 1,
        "released_at": released_at,
        "fees": 0,
    }


@pytest.fixture
def records():
    return {
        "payments": [
            {"id": f"pay_{n}", "order_id": f"order_{n}", "amount": 55_000, "captured": True, "fee": 0} for n in (1, 2)
        ],
        "transfers": [
            transfer("order_1", "acc_r1", 45_500, released_at=11),
            transfer("pay_1", "acc_d1", 5000),
            transfer("pay_1", "acc_d2", 5000, released_at=21),
            transfer("order_2", "acc_r1", 45_500),
        ],
        "refunds": [{"id": "rfnd_1", "payment_id": "pay_2", "amount": 55_000, "status": "processed"}],
        "opening_balance": 0,
        "balance": 4500,
    }


def test_right_records_pass(records):
    assert judge.wrong_orders(STORIES, ACCOUNTS, records) == {}
    assert judge.wrong_books(STORIES, {"gateway_balance": 4500}, records) == {}


MISTAKES = {
    "paid twice": ("reassigned", lambda r: r["transfers"].append(r["transfers"][2])),
    "never paid": ("reassigned", lambda r: r["transfers"].pop(2)),
    "a paisa short": ("reassigned", lambda r: r["transfers"][0].update(amount=45_499)),
    "the wrong driver": ("reassigned", lambda r: r["transfers"][2].update(recipient="acc_d1")),
    "the first driver keeps a hold": ("reassigned", lambda r: r["transfers"][1].update(amount_reversed=0)),
    "still on hold": ("reassigned", lambda r: r["transfers"][0].update(on_hold=True, released_at=None)),
    "released early": ("reassigned", lambda r: r["transfers"][2].update(released_at=19)),
    "released and then reversed": ("rejected", lambda r: r["transfers"][3].update(released_at=5)),
    "refunded twice": ("rejected", lambda r: r["refunds"].append(r["refunds"][0])),
    "never refunded": ("rejected", lambda r: r["refunds"].clear()),
    "not taken back": ("rejected", lambda r: r["transfers"][3].update(amount_reversed=0)),
    "for no order": ("trf_pay_9_acc_d1", lambda r: r["transfers"].append(transfer("pay_9", "acc_d1", 100, 5))),
}


@pytest.mark.parametrize(("blamed", "spoil"), MISTAKES.values(), ids=MISTAKES)
def test_each_mistake_is_noticed(records, blamed, spoil):
    spoil(records)

    assert list(judge.wrong_orders(STORIES, ACCOUNTS, records)) == [blamed]


def test_books_that_are_a_paisa_out_are_noticed(records):
    assert list(judge.wrong_books(STORIES, {"gateway_balance": 4501}, records)) == ["gateway_balance"]
