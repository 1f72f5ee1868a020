"""Payees and orders in the state that each route needs, so that its example succeeds."""

import asyncio

from integration.client import REFERENCE, order_body, payee_body
from integration.waiting import eventually

_STEPS = ("accept", "assign-driver", "picked-up", "delivered")
# By operation: how many of the steps its order has taken since it was paid.
_PAID = {
    **dict.fromkeys(("acceptOrder", "rejectOrder", "cancelOrder"), 0),
    **dict.fromkeys(("assignDriver", "takeOrder"), 1),
    **dict.fromkeys(("pickUpOrder", "reportRestaurantClosed"), 2),
    **dict.fromkeys(("deliverOrder", "closeUndelivered"), 3),
    **dict.fromkeys(("refundPart", "compensate", "addTip"), 4),
}


async def _paid(platform, order_id, steps):
    checkout = await platform.pay(await platform.check_out(order_id))
    await platform.get(f"orders/{order_id}", lambda order: order["paid_at"])
    for step in _STEPS[:steps]:
        await platform.call("POST", f"orders/{order_id}/{step}", {"driver_id": "d1"} if "driver" in step else None)
    return checkout


async def _disputed(platform):
    """The order that the document's examples name."""
    checkout = await _paid(platform, "1042", len(_STEPS))
    dispute = await platform.simulator("POST", f"payments/{checkout['razorpay_payment_id']}/dispute", {})
    await platform.get("orders/1042", lambda order: order["disputes"] and order["timeline"])
    named = {"dispute_id": dispute["id"]}
    return {"verifySignature": checkout, "getEvidence": named, "assignDispute": named}


async def _wallets(platform):
    with_wallet = REFERENCE | {"wallet": 5000}
    await platform.call("PUT", "orders/confirmWalletDebit", order_body(with_wallet))
    await platform.check_out("confirmWalletCredit", with_wallet)
    await platform.call("POST", "orders/confirmWalletCredit/cancel", {"by": "admin", "reason": "Ordered by mistake"})
    order = await platform.get("orders/confirmWalletCredit", lambda order: order["wallet_credits"])
    credit = {"id": order["id"], "credit_id": order["wallet_credits"][0]["id"]}
    return {"confirmWalletDebit": {"id": "confirmWalletDebit"}, "confirmWalletCredit": credit}


async def _runs(admin):
    await eventually(lambda: admin.call("GET", "operations/payees"), lambda page: len(page["payees"]) == 4)
    run = await admin.call("POST", "payout-runs", {"method": "bank_file", "payees": ["drivers/d2"]})
    rows = [{"kind": "driver", "id": "d2", "amount": "100"}]
    approval = await admin.call("POST", "opening-balances", {"rows": rows})
    of_run = "getPayoutRun listPayoutLines requestPayoutRun downloadBankFile confirmPayoutLine confirmPayoutLines"
    return {
        **{name: {"id": run["id"]} for name in of_run.split()},
        **{name: {"id": approval["subject"]} for name in ("getOpeningBalances", "listOpeningLines")},
        **{name: {"id": approval["id"]} for name in ("getApproval", "approve", "decline")},
    }


async def _settled(admin):
    await admin.simulator("POST", "settlements", {})
    run = await admin.call("POST", "reconciliations")
    page = await admin.get("settlements", lambda page: page["settlements"])
    named = {"id": run["id"]}
    return {"getReconciliation": named, "listFindings": named, "getSettlement": {"id": page["settlements"][0]["id"]}}


async def set_scene(platform, admin):
    """By operation, the values that replace those of the same name in its example."""
    await asyncio.gather(*map(platform.onboard, ("restaurants/r1", "restaurants/r2", "drivers/d1", "drivers/d2")))
    await platform.call("PUT", "restaurants/r1", payee_body("restaurants/r1") | {"vendor_id": "v1"})
    await platform.call("PUT", "orders/startCheckout", order_body())
    disputed, wallets, runs, *_ = await asyncio.gather(
        _disputed(platform), _wallets(platform), _runs(admin), *(_paid(platform, *each) for each in _PAID.items())
    )
    own = {name: {"id": name, "order_id": name} for name in (*_PAID, "placeOrder", "startCheckout", "adoptOrder")}
    # What could close, freeze or erase a payee is kept away from those that the orders need.
    spare = {
        f"{verb}{kind}": {"id": f"{kind[0].lower()}2"}
        for verb in ("put", "correct", "freeze", "unfreeze", "erase")
        for kind in ("Restaurant", "Driver")
    }
    return own | spare | disputed | wallets | runs | await _settled(admin)


def use_in_examples(operation, values):
    for parameter in operation.get("parameters", ()):
        if parameter["name"] in values:
            parameter["example"] = values[parameter["name"]]
    if "requestBody" in operation:
        example = operation["requestBody"]["content"]["application/json"].get("example", {})
        example |= {name: value for name, value in values.items() if name in example}
