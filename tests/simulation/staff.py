"""The platform's operations staff, and what befalls its payees and refunds."""

from simulation.clock import DAY, HOUR, MINUTE
from splitroute_schemas import commands
from splitroute_schemas.policy import Gate

REFUND_FAILURES = ("refund_failed", "refund_blocked_low_balance")


async def onboard(world, key, policy):
    platform, dice = world.platform, world.dice

    async def put(**changes):
        await platform.ask(key, commands.PutPayee, details=platform.details(key, **changes), policy=policy)

    if dice.random() < 0.1:
        await put(**dice.choice(({"problem": "bank.ifsc is not an IFSC"}, {"approved": False})))
    await put()
    while not await platform.until(key, ("account_active",), 2 * HOUR):
        account = platform.payees[key]
        if account.status == "rejected" and account.razorpay_account_id:
            # A lost answer to the product request: somebody copies the id from Razorpay's dashboard.
            accounts = world.gateway.do("records")["accounts"]
            product_id = next(a["product_id"] for a in accounts if a["id"] == account.razorpay_account_id)
            await put(adopt_account_id=account.razorpay_account_id, adopt_product_id=product_id or "")
        await platform.ask(key, commands.RetryOnboarding)


async def adopt(world, key, like, policy):
    """Another outlet of a business that already has an account."""
    account_id = world.platform.payees[like].razorpay_account_id
    product_id = next(a["product_id"] for a in world.gateway.do("records")["accounts"] if a["id"] == account_id)
    details = world.platform.details(key, adopt_account_id=account_id, adopt_product_id=product_id)
    await world.platform.ask(key, commands.PutPayee, details=details, policy=policy)
    await world.platform.until(key, ("account_active",), DAY)


async def trouble_payee(world, key, policy):
    platform, dice, clock = world.platform, world.dice, world.clock
    trouble = dice.choice(("suspended", "needs_clarification", "under_review", "bank", "bank", "closed"))
    world.suffered["every order"].add("payee trouble")
    if trouble == "closed":
        for is_open in (False, True):
            await platform.ask(key, commands.PutPayee, details=platform.details(key, open=is_open), policy=policy)
            await clock.sleep(10 * MINUTE)
    elif trouble == "bank":
        details = platform.details(key, "000987654321")
        await platform.ask(key, commands.PutPayee, details=details, policy=policy, requested_by="a1")
        await clock.sleep(10 * MINUTE)
        for admin in ("a1", "a2"):
            approve = admin == "a1" or dice.random() < 0.7
            await platform.ask(key, commands.DecideBankChange, admin=admin, approve=approve, bank_last4="4321")
    else:
        account_id = platform.payees[key].razorpay_account_id
        world.gateway.do("set_activation", account_id, trouble, webhook=dice.random() < 0.8)
        await clock.sleep(dice.choice((5 * MINUTE, 20 * MINUTE, 4 * DAY)))
        world.gateway.do("set_activation", account_id, "activated", webhook=dice.random() < 0.5)


async def switch_the_gate(world):
    world.platform.gate = Gate(enabled=False)
    await world.clock.sleep(30 * MINUTE)
    if world.dice.random() < 0.5:
        world.platform.gate = Gate(from_ms=world.clock.now_ms)


def bounce_a_refund(world):
    """The bank sends back a refund that had been reported as processed."""
    refunds = [r for r in world.gateway.do("records")["refunds"] if r["status"] == "processed"]
    if refunds:
        world.gateway.do("fail_refund", world.dice.choice(refunds)["id"])
        world.count("fault refund bounced")


async def attend_to_refunds(world, order):
    """Retries each failed refund or repays it from the bank, for as long as alerts keep coming."""
    attended = 0
    while attended < sum(event.name in REFUND_FAILURES for event in world.ledger.events[order.id]):
        attended += 1
        if attended < 6 and world.dice.random() < 0.6:
            await world.platform.ask(order.id, commands.RetryRefund, admin="a1")
        else:
            await world.platform.ask(order.id, commands.MarkManuallyRefunded, admin="a1", notes="NEFT 0001")
        await world.clock.sleep(HOUR)
    view = world.platform.view(order.id)
    repaid = any(refund["refund_method"] != "original" for refund in view["refunds"])
    if repaid and world.dice.random() < 0.1 and not world.gateway.core.switches.webhook_drop_rate:
        order.meddled.add("refund")  # a colleague, who does not know, refunds it in Razorpay's dashboard
        world.gateway.by_hand("POST", f"/v1/payments/{view['razorpay_payment_id']}/refund")
