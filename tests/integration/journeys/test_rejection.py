import asyncio
from collections import Counter

from integration.client import REFERENCE
from integration.kafka import read_topic
from integration.waiting import eventually
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.events import WalletCredit


async def test_a_rejected_order_gives_back_its_online_part_and_its_wallet_part(cluster, client, order_id):
    path = f"orders/{order_id}"
    razorpay_order_id = await client.check_out(order_id, REFERENCE | {"wallet": 10_000})
    payment_id = (await client.pay(razorpay_order_id))["razorpay_payment_id"]
    await client.call("POST", f"{path}/assign-driver", {"driver_id": "d1"})
    await client.get(path, lambda order: [t["status"] for t in order["transfers"]] == ["on_hold"] * 2)

    for _ in range(2):
        await client.call("POST", f"{path}/reject", {"reason": "Out of stock"})

    def is_undone(order):
        return order["payment_status"] == "refunded" and {t["status"] for t in order["transfers"]} == {"reversed"}

    await client.get(path, is_undone)
    records = await client.records()
    refunds = [(r["amount"], r["status"]) for r in records["refunds"] if r["payment_id"] == payment_id]
    assert refunds == [(45_000, "processed")]
    transfers = [t for t in records["transfers"] if t["source"] in (razorpay_order_id, payment_id)]
    assert sorted((t["amount"], t["amount_reversed"]) for t in transfers) == [(5000, 5000), (35_500, 35_500)]

    def published():
        messages = read_topic(cluster.settings, topics.WALLET_CREDITS)
        return [c for m in messages if (c := Decoder(WalletCredit).decode(m.value())).order_id == order_id]

    [credit] = await eventually(lambda: asyncio.to_thread(published))
    assert (credit.customer_id, credit.wallet, credit.amount_paise) == ("c1", "promotional", 10_000)

    await client.call("POST", f"{path}/wallet-credits/{credit.credit_id}/confirm")

    order = await client.get(path, lambda order: any(c["credited_at"] for c in order["wallet_credits"]))
    books = Counter()
    for posting in (posting for event in order["timeline"] for posting in event["postings"]):
        books[posting["account"]] += posting["amount_paise"]
    assert {account for account, paise in books.items() if paise} == {"gateway_balance", "gateway_fees"}
