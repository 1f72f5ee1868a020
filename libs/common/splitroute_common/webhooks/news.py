"""Turns a webhook into facts, and says whose they seem to be."""

from typing import Any, NamedTuple

import msgspec

from splitroute_common.identifiers import is_valid_id
from splitroute_common.razorpay import entities
from splitroute_common.webhooks.envelope import Envelope, Slot, Unreadable
from splitroute_common.webhooks.event_types import EventType, is_capture
from splitroute_schemas import topics
from splitroute_schemas.events import is_payee_key
from splitroute_schemas.facts import UNSURE, AccountFact, PaymentFact
from splitroute_schemas.news import GatewayNews
from splitroute_schemas.topics import Topic

_ORDER = Slot("order", entities.Order)
_PAYMENT = Slot("payment", entities.Payment)
_TRANSFER = Slot("transfer", entities.Transfer)
_REFUND = Slot("refund", entities.Refund)
_DISPUTE = Slot("dispute", entities.Dispute)
_SETTLEMENT = Slot("settlement", entities.Settlement)
_ACCOUNT = Slot("account", entities.Account)
_PRODUCT = Slot("merchant_product", entities.Product)


class Addressed(NamedTuple):
    topic: Topic
    key: str
    news: GatewayNews


def read_news(envelope: Envelope, event_type: EventType, event_id: str) -> Addressed:
    """Raises `Unreadable` if the entity that the event is about is missing or broken."""
    news = GatewayNews(event_id=event_id, event=envelope.event)
    subject = event_type.subject
    if subject in ("account", "merchant_product"):
        news.accounts.append(_account_cue(envelope))
        return Addressed(topics.STRAYS, news.accounts[0].id, news)

    order = _ORDER.read(envelope)
    payment = _PAYMENT.read(envelope, required=subject == "payment")
    transfer = _TRANSFER.read(envelope, required=subject == "transfer")
    refund = _REFUND.read(envelope, required=subject == "refund")
    dispute = _DISPUTE.read(envelope, required=subject == "dispute")
    settlement = _SETTLEMENT.read(envelope, required=subject == "settlement")
    news.payments = [payment.fact()] if payment else []
    news.transfers = ([transfer.fact()] if transfer else []) + (order.transfer_facts() if order else [])
    news.refunds = [refund.fact()] if refund else []
    news.disputes = [dispute.fact()] if dispute else []
    news.settlements = [settlement.fact()] if settlement else []

    primary = getattr(news, f"{subject}s")[0]
    _doubt_if_contradicted(primary, event_type)
    if transfer and news.transfers[0].is_direct and is_payee_key(payee := transfer.note(entities.PAYEE_NOTE)):
        return Addressed(topics.INBOX, payee, news)
    # The payer can set a payment's notes, so they come last. A settlement covers many orders.
    order_id = "" if subject == "settlement" else _noted_order_id(order, transfer, refund, payment)
    if order_id:
        return Addressed(topics.INBOX, order_id, news)
    return Addressed(topics.STRAYS, next(iter(news.owner_ids()), primary.id), news)


def _noted_order_id(*most_trusted_first: entities.Entity | None) -> str:
    for entity in most_trusted_first:
        if entity and is_valid_id(order_id := entity.note(entities.ORDER_NOTE)):
            return order_id
    return ""


def _doubt_if_contradicted(fact: Any, event_type: EventType) -> None:
    wrong_status = event_type.statuses and fact.status not in event_type.statuses
    if wrong_status or (is_capture(event_type) and not fact.captured):
        fact.status = UNSURE
        if isinstance(fact, PaymentFact):
            fact.captured = False


def _account_cue(envelope: Envelope) -> AccountFact:
    """Only the ids: these events come in any order, so the engine fetches the status for itself."""
    product, account = _PRODUCT.read(envelope), _ACCOUNT.read(envelope)
    in_entity = (product.fact().id if product else "") or (account.fact().id if account else "")
    at_top = _top_level_account_id(envelope)
    # The other account events carry a merchant, and name the account at the top.
    entity_names_account = product is not None or envelope.event == "account.updated"
    account_id = (in_entity or at_top) if entity_names_account else (at_top or in_entity)
    if not account_id:
        raise Unreadable("body: no account id")
    return AccountFact(id=account_id, product_id=product.id if product else "")


def _top_level_account_id(envelope: Envelope) -> str:
    try:
        return msgspec.convert({"id": envelope.account_id}, entities.Account).fact().id
    except msgspec.ValidationError:
        return ""
