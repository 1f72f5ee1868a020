"""The reference order of ₹550, with more and more of it paid from the wallet."""

from collections import Counter

import pytest

from integration.client import REFERENCE
from integration.waiting import eventually

# fmt: off
WALLET_TABLE = [
    # wallet  online  restaurant: transfer, payable   driver: transfer, payable   left at the gateway
    (0,       55_000,             45_500,   0,                5000,     0,        4500),
    (10_000,  45_000,             35_500,   10_000,           5000,     0,        4500),
    (45_450,  9550,               0,        45_500,           5000,     0,        4550),
    (48_000,  7000,               0,        45_500,           5000,     0,        2000),
    (52_000,  3000,               0,        45_500,           3000,     2000,     0),
    (55_000,  0,                  0,        45_500,           0,        5000,     0),
]
# fmt: on


async def payables(client):
    parties = (await client.call("GET", "books/accounts/payables"))["parties"]
    return Counter({line["party"]: -line["balance_paise"] for line in parties})


@pytest.mark.parametrize("source", ["order", "payment"])
@pytest.mark.parametrize("row", WALLET_TABLE, ids=lambda row: f"wallet-{row[0]}")
async def test_the_split_comes_out_exactly(cluster, accounts, order_id, source, row):
    wallet, online, restaurant_transfer, restaurant_payable, driver_transfer, driver_payable, left = row
    restaurant, driver = accounts["restaurants/r1"], accounts["drivers/d1"]
    async with cluster.client(cluster.replicas["payments-api"][source == "payment"]) as client:
        before, owed_before = await client.records(), await payables(client)

        razorpay_order_id = await client.check_out(order_id, REFERENCE | {"wallet": wallet})
        if razorpay_order_id:
            await client.pay(razorpay_order_id)
        order = await client.deliver(order_id)

        after, owed = await client.records(), await payables(client)
        payments, transfers = ([e for e in after[kind] if e not in before[kind]] for kind in ("payments", "transfers"))
        assert [payment["amount"] for payment in payments] == ([online] if online else [])
        expected = [
            (restaurant, restaurant_transfer, order[f"razorpay_{source}_id"]),
            (driver, driver_transfer, order["razorpay_payment_id"]),
        ]
        assert sorted((t["recipient"], t["amount"], t["source"]) for t in transfers) == sorted(
            transfer for transfer in expected if transfer[1]
        )
        assert [t for t in transfers if t["on_hold"] or t["amount_reversed"] or t["status"] != "processed"] == []

        fees = sum(payment["fee"] for payment in payments) + sum(transfer["fees"] for transfer in transfers)
        assert after["balance"] - before["balance"] == left - fees
        owed.subtract(owed_before)
        assert (owed["restaurants/r1"], owed["drivers/d1"]) == (restaurant_payable, driver_payable)
        assert order["platform_share_paise"] == 4500
        balance = after["balance"] - after["opening_balance"]
        await eventually(client.balances, lambda books: books["gateway_balance"] == balance)
