"""Each kind of finding in plain words: both sides' values, and what to do."""

_ASK = "Ask Razorpay's support to explain it."
_UNAPPLIED = "Razorpay's word was sent to the engine. If this stays open, see whether {key} is parked or was deleted."
_SIDES = "{ours} in our books, and {theirs} at Razorpay."

# For a payment, transfer, payout, refund or dispute, whose kind is its type and then one of these.
_ASPECTS = {
    "missing_from_books": "Razorpay has {type} {id} ({theirs}), and our books do not.",
    "missing_at_gateway": "Our books have {type} {id} ({ours}), and Razorpay says that it does not exist.",
    "amount": f"The amount of {{type}} {{id}} is {_SIDES}",
    "status": f"The {{type}} {{id}} is {_SIDES}",
    "hold": f"The {{type}} {{id}} is {_SIDES}",
    "fee": f"The fee for {{type}} {{id}} is {_SIDES}",
    "reversal": f"The part of {{type}} {{id}} that is reversed is {_SIDES}",
    "deduction": f"What {{type}} {{id}} has deducted is {_SIDES}",
    "recipient": f"The {{type}} {{id}} went to {_SIDES}",
    "payment": f"The {{type}} {{id}} belongs to {_SIDES}",
}
_ADVICE = {
    "missing_at_gateway": "Check that the ledger has the same Razorpay keys as the agents, and then ask its support.",
    "hold": "The payee will not be paid: release it in Razorpay's dashboard, unless the hold was meant.",
    "fee": "Compare it with Razorpay's invoice, and ask its support to correct whichever is wrong.",
    "reversal": "The payee has more than our books say: reverse the rest in Razorpay's dashboard.",
    "recipient": "Another account may have the money: hold or reverse it in Razorpay's dashboard, and ask its support.",
}

_OTHERS = {
    "payout_made_outside": (
        "A direct transfer, {id}, paid {theirs} to this payee, and our books have {ours}."
        " If it paid what we owe, record an adjustment, or the next payout pays it again."
    ),
    "settlement_total": (
        f"The rows of settlement {{id}} add up to {{ours}}, and its amount is {{theirs}}, so it is not booked. {_ASK}"
    ),
    "recipient_settlement_total": (
        f"The transfers in settlement {{id}} come to {{ours}}, and it paid the payee's bank {{theirs}}. {_ASK}"
    ),
    "settlement_amount": (
        "Settlement {id} was first reported as {ours}, and is now {theirs}. See which the bank statement shows."
    ),
    "settlement_utr": (
        "The UTR of settlement {id} was reported as {ours}, and is {theirs}. See which the bank statement shows."
    ),
    "settlement_without_utr": f"Settlement {{id}} of {{ours}} is processed, and has {{theirs}} for a UTR. {_ASK}",
    "settlement_missing_at_gateway": (
        f"We have settlement {{id}} ({{ours}}), and Razorpay now has {{theirs}} under that id. {_ASK}"
    ),
    "settlement_failed": (
        "Settlement {id} of {ours} to our bank has {theirs}, so the money is still at Razorpay."
        " Check the bank account in Razorpay's dashboard. This closes when a later one is paid."
    ),
    "recipient_settlement_failed": (
        "Settlement {id} of {ours} to this payee's bank has {theirs}, so its transfers are no longer settled."
        " Check its bank details. This closes when a later one is paid."
    ),
    "row_amount": (
        f"By our books {{id}} moves the balance by {{ours}}, and in Razorpay's settlement report by {{theirs}}. {_ASK}"
    ),
    "settled_twice": f"By our books {{id}} is settled {{ours}}, and Razorpay's report has it in {{theirs}}. {_ASK}",
    "adjustment_unexplained": (
        "Razorpay adjusted our balance under {id} by {theirs}, and our books had {ours} for it."
        " It is booked to gateway_adjustments: find out why it was made, and close this."
    ),
    "payments_overdue": (
        "Payments have not reached our bank: {detail}. The oldest is {ours} in our books, and {theirs} at Razorpay."
        " See in Razorpay's dashboard whether settlements are on hold."
    ),
    "transfers_overdue": (
        "Transfers to {id} have not reached its bank: {detail}. The oldest is {ours} in our books, and {theirs} at"
        " Razorpay. See in Razorpay's dashboard whether the account is active and its bank details are right."
    ),
}


def of_entity(entity_type: str, aspect: str, entity_id: str, key: str, ours: str, theirs: str, *, is_news: bool) -> str:
    advice = _UNAPPLIED if is_news else _ADVICE.get(aspect, _ASK)
    return f"{_ASPECTS[aspect]} {advice}".format(type=entity_type, id=entity_id, key=key, ours=ours, theirs=theirs)


def of_recovery(entity_type: str, aspect: str, entity_id: str, ours: str, theirs: str) -> str:
    return f"{_ASPECTS[aspect]} It has now been applied.".format(
        type=entity_type, id=entity_id, ours=ours, theirs=theirs
    )


def of_other(kind: str, entity_id: str, ours: str, theirs: str, detail: str) -> str:
    return _OTHERS[kind].format(id=entity_id, ours=ours, theirs=theirs, detail=detail)
