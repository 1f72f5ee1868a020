"""A dry run of a refund, a compensation or a cancellation, in sentences."""

from splitroute_common.rupees import rupees
from splitroute_console.web.api import Json

_EVENTS = {
    "order_canceled": "The order will be canceled",
    "wallet_credit_requested": "{amount} will be credited to the customer's wallet",
    "reversal_left_as_debt": "{amount} will be a debt on a payee's balance",
}


def sentences_of(foreseen: Json) -> list[str]:
    order, said = foreseen["order"], []
    for event in foreseen["events"]:
        amount = rupees(event["amount_paise"])
        match event["name"]:
            case "partial_refund_requested":
                part = order["partial_refunds"][-1]
                said.append(f"{rupees(part['amount_paise'])} will be given back to the customer")
                borne = {who: part[f"{who}_paise"] for who in ("restaurant", "driver", "platform")}
                said += [f"The {who} will bear {rupees(paise)}" for who, paise in borne.items() if paise]
            case "payee_compensated":
                paid = order["compensations"][-1]
                said.append(f"{amount} will be added to the balance of {paid['payee']}")
                said.append(f"The {paid['borne_by']} will bear it")
            case "refund_requested":
                said.append(f"Razorpay will be asked to refund {amount}")
            case name if name in _EVENTS:
                said.append(_EVENTS[name].format(amount=amount))
        if event["name"] == "order_canceled" and order["cancellation_charge_paise"]:
            said.append(f"{rupees(order['cancellation_charge_paise'])} will be kept as a charge")
    return said
