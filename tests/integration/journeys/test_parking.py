import asyncio
import re

from integration.command import splitroute
from integration.kafka import write_record
from integration.waiting import eventually
from splitroute_schemas import topics


async def test_an_unreadable_input_stops_only_its_order_until_it_is_dropped(cluster, client, order_id):
    path = f"orders/{order_id}"
    razorpay_order_id = await client.check_out(order_id)

    write_record(cluster.settings, topics.INBOX, order_id, b"not Avro")
    await client.pay(razorpay_order_id)

    alerts = await eventually(
        client.alerts, lambda alerts: ("input_parked", order_id) in [(a["name"], a["key"]) for a in alerts]
    )
    [offset] = (re.search(r"offset (\d+)", alert["message"])[1] for alert in alerts if alert["key"] == order_id)

    async def deliver_another(other_id):
        await client.pay(await client.check_out(other_id))
        await client.deliver(other_id)

    # Enough of them that some share the parked order's partition.
    await asyncio.gather(*(deliver_another(f"{order_id}-{number}") for number in range(12)))
    assert (await client.call("GET", path))["payment_status"] == "unpaid"

    resumed = await asyncio.to_thread(splitroute, "resume", order_id, "--drop-first", offset, env=cluster.env)

    assert resumed.returncode == 0, resumed.stderr
    await client.get(path, lambda order: order["payment_status"] == "paid_held")
    await client.deliver(order_id)
