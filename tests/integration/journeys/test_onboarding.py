import pytest

from integration.kafka import read_topic
from splitroute_schemas import topics

CALLS = {
    "account": "POST /v2/accounts",
    "stakeholder": "POST /v2/accounts/{id}/stakeholders",
    "product": "POST /v2/accounts/{id}/products",
    "bank": "PATCH /v2/accounts/{id}/products/{id}",
}


@pytest.mark.parametrize("lost", [*([call] for call in CALLS), list(CALLS)], ids="-".join)
async def test_lost_replies_still_give_one_account(client, lost):
    before = await client.records()
    for call in lost:
        await client.simulator("POST", "faults", {"route": CALLS[call], "kind": "lose_reply"})

    account_id = await client.onboard(f"drivers/lost-{'-'.join(lost)}")

    after = await client.records()
    [account] = after["accounts"][len(before["accounts"]) :]
    assert (account["id"], account["activation_status"]) == (account_id, "activated")
    assert account["settlements"]["account_number"] == "000123456789"
    assert all(after["calls"][CALLS[call]] > before["calls"][CALLS[call]] for call in lost)


async def test_no_log_or_topic_holds_a_pan_a_bank_number_or_a_secret(cluster, client, order_id):
    pan, account_number = "ZZZPZ9876Z", "907856341209"
    for route in CALLS.values():  # errors are where details tend to leak
        await client.simulator("POST", "faults", {"route": route, "kind": "lose_reply"})
    account_id = await client.onboard("drivers/private", pan=pan, account_number=account_number)
    await client.pay(await client.check_out(order_id))
    await client.deliver(order_id, driver="private")

    places = {child.name: child.log.read_bytes() for child in cluster.services}
    for topic in topics.ALL:
        messages = read_topic(cluster.settings, topic)
        places[topic.name] = b"".join((m.key() or b"") + (m.value() or b"") for m in messages)

    assert account_id.encode() in places[topics.PAYEE_ACCOUNTS.name], "the search must be able to find something"
    secret_settings = [name for name in cluster.env if name.endswith(("_SECRET", "_KEY", "_KEYS"))]
    private = [pan, account_number, *filter(None, map(cluster.env.get, secret_settings))]
    assert [(place, text) for place, held in places.items() for text in private if text.encode() in held] == []
