"""Where each share stands: on a transfer, or owed as a payable."""

from splitroute_engine.order.state import Order, Share, Transfer


def stands_for_share(order: Order, transfer: Transfer) -> bool:
    payment = order.payment_behind(transfer.source)
    return transfer.role == "share" and payment is not None and order.funds_shares(payment)


def must_come_back(order: Order, transfer: Transfer) -> bool:
    """Neither this nor `stands_for_share` holds until we know which payment the transfer came from."""
    payment = order.payment_behind(transfer.source)
    return payment is not None and (transfer.role == "surplus" or not order.funds_shares(payment))


def transfer_of(order: Order, share: Share) -> Transfer | None:
    for transfer in order.transfers:
        if transfer.kind == share.kind and stands_for_share(order, transfer):
            return transfer
    return None


def awaits_transfer(order: Order, share: Share) -> bool:
    return share.transfer_paise > 0 and not share.payable_reason and transfer_of(order, share) is None


def is_void(order: Order, share: Share) -> bool:
    return order.is_canceled or (order.closing is not None and not share.earned)


def drop_transfers(order: Order, share: Share) -> None:
    """The share is no longer this payee's, so whatever was transferred for it must come back."""
    share.payable_reason, share.retry_ms, share.retries = "", 0, 0
    for transfer in order.transfers:
        if transfer.kind == share.kind and transfer.role == "share":
            transfer.role = "surplus"


def payable_paise(order: Order, share: Share) -> int:
    """The part that no transfer covers. It is owed once the share is earned."""
    if is_void(order, share):
        return 0
    transfer = transfer_of(order, share)
    if transfer is not None:
        # After one failure, the share stays owed until another transfer has really gone through.
        covers = transfer.moved_money or (transfer.is_live and not share.payable_reason)
        return share.amount_paise - (transfer.net_paise if covers else 0)
    return share.amount_paise - (0 if share.payable_reason else share.transfer_paise)
