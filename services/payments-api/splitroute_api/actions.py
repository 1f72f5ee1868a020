"""What the platform can ask of an order, over HTTP or Kafka: from a body to a stamped command."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from splitroute_api import stamping
from splitroute_api.bodies import additions, fields, milestones
from splitroute_api.bodies.decoding import decode
from splitroute_api.bodies.order import ORDER, contacts_of, terms_of
from splitroute_api.live import LiveEditor
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.clock import now_ms
from splitroute_common.personal import Contacts
from splitroute_schemas import commands, finance
from splitroute_schemas.commands import Caller, Canceler, Command, Standing, standing_of
from splitroute_schemas.events import PayeeAccount, PayeeKind
from splitroute_schemas.policy import OrderPolicy

CREDIT_ID_CHARACTERS_MAX = 200


@dataclass(slots=True)
class Asked:
    """One request, and what its way of arriving lends to the action. `keep_contacts` gives their reference.

    `by` and `driver_id` are what the caller's token says, and outrank the body.
    `actor` names the caller in events, and `limit_paise` is the most that it may give away on one order.
    """

    order_id: str
    body: bytes
    caller: Caller
    policy: OrderPolicy
    live: LiveEditor
    payee: Callable[[PayeeKind, str], Awaitable[PayeeAccount]]
    keep_contacts: Callable[[str, Contacts, str], Awaitable[str]]
    by: Canceler | None = None
    driver_id: str = ""
    actor: str = "platform"
    idempotency_key: str = ""
    limit_paise: int | None = None

    async def standing(self, kind: PayeeKind, payee_id: str) -> Standing:
        return standing_of(await self.payee(kind, payee_id))


async def _place(asked: Asked) -> Command:
    body = decode(asked.body, ORDER)
    terms, contacts = terms_of(asked.order_id, body), contacts_of(body)
    restaurant = await asked.payee("restaurant", terms.restaurant_id)
    command = stamping.placing(asked.caller, terms, body, restaurant, asked.live, asked.policy, now_ms())
    if contacts is not None:
        terms.contacts_ref = await asked.keep_contacts(asked.order_id, contacts, terms.customer_id)
    return command


async def _accept(asked: Asked) -> Command:
    status = decode(asked.body, milestones.ACCEPT).status or "confirmed"
    return commands.Accept(caller=asked.caller, status=fields.choice(status, milestones.ACCEPTED_STATUSES, "status"))


async def _reject(asked: Asked) -> Command:
    return commands.Reject(caller=asked.caller, reason=fields.reason(decode(asked.body, milestones.REJECT).reason))


async def _cancel(asked: Asked) -> Command:
    body = decode(asked.body, milestones.CANCEL)
    by = asked.by or fields.choice(fields.required(body.by, "by"), milestones.CANCELERS, "by")
    if body.charge_paise and asked.by not in (None, "admin"):
        raise Refusal(403, "FORBIDDEN", "Only the platform and its staff can set a charge", "charge_paise")
    reason, charge_paise = fields.reason(body.reason), body.charge_paise or 0
    return commands.Cancel(caller=asked.caller, by=by, reason=reason, charge_paise=charge_paise)


async def _assign_driver(asked: Asked) -> Command:
    driver_id = fields.identifier(decode(asked.body, milestones.ASSIGN).driver_id, "driver_id")
    driver, gate = await asked.standing("driver", driver_id), asked.live.confirmation() if asked.driver_id else None
    return commands.AssignDriver(caller=asked.caller, driver=driver, gate=gate)


async def _pick_up(asked: Asked) -> Command:
    driver_id = fields.optional_identifier(decode(asked.body, milestones.HANDOVER).driver_id, "driver_id")
    return commands.PickUp(caller=asked.caller, driver_id=asked.driver_id or driver_id, gate=asked.live.confirmation())


async def _deliver(asked: Asked) -> Command:
    driver_id = fields.optional_identifier(decode(asked.body, milestones.HANDOVER).driver_id, "driver_id")
    return commands.Deliver(caller=asked.caller, driver_id=asked.driver_id or driver_id, gate=asked.live.confirmation())


async def _confirm_wallet_debit(asked: Asked) -> Command:
    body = decode(asked.body, milestones.WALLET_DEBIT)
    return commands.ConfirmWalletDebit(caller=asked.caller, amount_paise=body.amount_paise)


async def _confirm_wallet_credit(asked: Asked) -> Command:
    body = decode(asked.body, milestones.WALLET_CREDIT)
    credit_id = fields.label(body.credit_id, "credit_id", CREDIT_ID_CHARACTERS_MAX)
    return commands.ConfirmWalletCredit(caller=asked.caller, credit_id=credit_id)


async def _report_restaurant_closed(asked: Asked) -> Command:
    body = decode(asked.body, milestones.CLOSED_RESTAURANT)
    if fields.optional_identifier(body.order_id, "order_id") not in ("", asked.order_id):
        raise invalid("order_id", "must be the order that the command is for")
    report = milestones.closed_report(body, asked.caller)
    report.restaurant = await asked.standing("restaurant", fields.identifier(body.restaurant_id, "restaurant_id"))
    return report


async def _refund_part(asked: Asked) -> Command:
    body = decode(asked.body, additions.REFUND)
    return finance.RefundPart(
        caller=asked.caller,
        idempotency_key=asked.idempotency_key,
        amount_paise=additions.amount(body.amount_paise),
        borne_by=additions.bearer(body.borne_by),
        reason=fields.reason(body.reason),
        by=asked.actor,
        limit_paise=asked.limit_paise,
    )


async def _compensate(asked: Asked) -> Command:
    body = decode(asked.body, additions.COMPENSATION)
    command = finance.Compensate(
        caller=asked.caller,
        idempotency_key=asked.idempotency_key,
        to=fields.choice(body.to, additions.PAYEE_KINDS, "to"),
        driver_id=fields.optional_identifier(body.driver_id, "driver_id"),
        amount_paise=additions.amount(body.amount_paise),
        borne_by=fields.choice(body.borne_by or "platform", additions.COMPENSATION_BEARERS, "borne_by"),
        reason=fields.reason(body.reason),
        by=asked.actor,
        limit_paise=asked.limit_paise,
    )
    if command.to == "restaurant" and command.driver_id:
        raise invalid("driver_id", "is only for a compensation to a driver")
    if command.to == command.borne_by:
        raise invalid("borne_by", "must be platform, since a restaurant cannot compensate itself")
    return command


async def _add_tip(asked: Asked) -> Command:
    body = decode(asked.body, additions.TIP)
    return finance.AddTip(
        caller=asked.caller,
        idempotency_key=asked.idempotency_key,
        amount_paise=additions.amount(body.amount_paise),
        wallet=fields.choice(body.wallet, additions.WALLETS, "wallet") if body.wallet else None,
    )


ACTIONS: dict[str, Callable[[Asked], Awaitable[Command]]] = {
    "place": _place,
    "accept": _accept,
    "reject": _reject,
    "cancel": _cancel,
    "assign-driver": _assign_driver,
    "picked-up": _pick_up,
    "delivered": _deliver,
    "wallet-debit/confirm": _confirm_wallet_debit,
    "wallet-credits/confirm": _confirm_wallet_credit,
    "report-restaurant-closed": _report_restaurant_closed,
    "refunds": _refund_part,
    "compensations": _compensate,
    "tips": _add_tip,
}
