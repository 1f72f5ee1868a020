"""What goes wrong in a world. Each world draws its own mix, since a bug often needs one fault to be absent."""

from simulation.clock import MINUTE, SECOND
from splitroute_simulator import Fault

CHANCE_FAULTS = (
    "result lost",
    "result delayed",
    "result repeated",
    "reply lost",
    "command reaches Kafka after it has expired",
    "Kafka command repeated",
    "webhook replayed later under a new id",
    "webhook with a field missing",
    "request arrives after its list lag",
)
SWITCHES = {
    "unique_order_receipts": (False, True),
    "payment_notes": ("payer_wins", "order_wins", "payer_only"),
    "mixed_transfers": (True, False),
    "payment_lists_order_transfers": (True, False),
    "fees_may_exceed_payment": (True, False),
    "reversal_frees_transfer_cap": (True, False),
    "inactive_recipient": ("fail_later", "refuse"),
    "low_balance_transfer": ("fail_later", "refuse"),
    "transfer_retry_keeps_id": (True, False),
    "transfer_retry_after_refund": (True, False),
    "reverse_all": ("what_it_can", "payment_transfers_only", "nothing", "all_or_refuse"),
    "instant_refunds": (True, False),
    "failed_refund_restores_payment": (True, False),
    "active_bank_editable": (True, False),
    "repeated_product_request": ("return_existing", "refuse"),
    "account_echo_differs": (False, True),
    "direct_transfers": (True, False),
    "direct_transfer_outcome": ("processed", "pending", "fail_later"),
    "dispute_deduction": ("on_loss", "on_opening"),
    "gst_rounding": ("each_half", "whole"),
    "cooling_s": (0, 3600),
    "list_lag_s": (2, 0, 280),
    "transfer_delay_s": (0.05, 3, 90),
    "refund_delay_s": (0.2, 30, 7200),
    "webhook_drop_rate": (0, 0.1, 1),
    "webhook_duplicate_rate": (0, 0.3),
    "webhook_jitter_s": (0, 2, 200),
}
FINAL_REFUSAL = "Refund is currently not supported for this payment method."
GATEWAY_FAULTS = {
    "lose_reply": ("*",),
    "hang": ("*",),
    "unavailable": ("*",),
    "throttle": ("*",),
    "locked": ("POST /v1/payments/{id}/transfers", "POST /v1/payments/{id}/refund"),
    "fail_later": (
        "POST /v1/orders",
        "POST /v1/transfers",
        "POST /v1/payments/{id}/transfers",
        "POST /v1/payments/{id}/refund",
    ),
    "drop_hold": ("POST /v1/orders", "POST /v1/payments/{id}/transfers"),
    "refuse": (
        "POST /v1/orders",
        "POST /v1/payments/{id}/transfers",
        "POST /v1/payments/{id}/capture",
        "POST /v1/payments/{id}/refund",
        "POST /v1/transfers/{id}/reversals",
        "PATCH /v1/transfers/{id}",
        "POST /v1/transfers",
    ),
}
BLOWS = ("engine crash", "transfer agent crash", "refund agent crash", "gateway outage", "ingress outage", "no balance")


def flip_switches(world):
    """Mostly the first, ordinary value, so that several odd ones do not always hide each other."""
    dice = world.dice
    chosen = {name: dice.choice(values) if dice.random() < 0.3 else values[0] for name, values in SWITCHES.items()}
    world.gateway.core.set_switches(chosen)
    for name, value in chosen.items():
        world.count(f"switch {name}={value}")


def begin(world, end_ms):
    dice = world.dice
    world.rates = {fault: dice.choice((0.02, 0.1)) for fault in CHANCE_FAULTS if dice.random() < 0.4}
    for kind, routes in GATEWAY_FAULTS.items():
        for route in routes:
            if dice.random() < 0.25:
                description = dice.choice((FINAL_REFUSAL, "The request could not be processed."))
                rate = dice.choice((0.02, 0.1) if route == "*" else (0.05, 0.25))
                world.gateway.core.add_fault(Fault(route=route, kind=kind, rate=rate, description=description))
                world.count(f"gateway fault {kind}")
                world.suffered["every order"].add(kind)
    world.clock.spawn(_deal_blows(world, [blow for blow in BLOWS if dice.random() < 0.5], end_ms))


def end(world):
    world.rates = {}
    world.gateway.core.clear_faults()


async def _deal_blows(world, blows, end_ms):
    dice, clock, gateway = world.dice, world.clock, world.gateway
    processes = {"engine": world.engine, "transfer agent": world.transfer_agent, "refund agent": world.refund_agent}
    while blows and clock.now_ms < end_ms:
        await clock.sleep(dice.uniform(0, 25 * MINUTE))
        for process in processes.values():
            process.checkpoint()
        await clock.sleep(dice.uniform(0, 2 * MINUTE))
        blow, for_ms = dice.choice(blows), dice.choice((2 * SECOND, 20 * SECOND, 20 * SECOND, 6 * MINUTE))
        if blow.endswith("crash"):
            await world.next_call()  # the worst moment: with a call on its way
            await clock.sleep(dice.uniform(0, 150))
            processes[blow.removesuffix(" crash")].crash(for_ms)
        elif blow == "gateway outage":
            gateway.unreachable_until_ms = clock.now_ms + for_ms
        elif blow == "ingress outage":
            gateway.ingress_down_until_ms = clock.now_ms + for_ms
        else:
            gateway.do("set_balance", 0)
            await clock.sleep(for_ms)
            gateway.do("set_balance", 10_000_000)
        world.count(f"fault {blow}")
