"""What the platform can ask of an order, over HTTP or Kafka: from a body to a stamped command."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from splitroute_api.bodies import fields, milestones
from splitroute_api.bodies.decoding import decode
from splitroute_api.bodies.order import ORDER, contacts_of, terms_of
from splitroute_api.live import LiveEditor
from splitroute_api.refusal import invalid
from splitroute_common.personal import Contacts
from splitroute_schemas import commands
from splitroute_schemas.commands import Caller, Canceler, Command, Standing
from splitroute_schemas.events import PayeeKind
from splitroute_schemas.policy import OrderPolicy

CREDIT_ID_CHARACTERS_MAX = 200


@dataclass(frozen=True, slots=True)
class Asked:
    """One request, and what its way of arriving lends to the action. `keep_contacts` gives their reference.

    `by` and `driver_id` are what the caller's token says, and outrank the body.
    """

    order_id: str
    body: bytes
    caller: Caller
    policy: OrderPolicy
    live: LiveEditor
    standing: Callable[[PayeeKind, str], Awaitable[Standing]]
    keep_contacts: Callable[[str, Contacts], Awaitable[str]]
    by: Canceler | None = None
    driver_id: str = ""


async def _place(asked: Asked) -> Command:
    body = decode(asked.body, ORDER)
    terms, contacts = terms_of(asked.order_id, body), contacts_of(body)
    slabs = asked.live.fee_slabs(terms.zone) if body.amounts.handling_fee is None else None
    await asked.standing("restaurant", terms.restaurant_id)  # refuses an unknown one
    if contacts is not None:
        terms.contacts_ref = await asked.keep_contacts(asked.order_id, contacts)
    policy = asked.live.order_policy(asked.policy)
    return commands.PlaceOrder(caller=asked.caller, terms=terms, policy=policy, fee_slabs=slabs)


async def _accept(asked: Asked) -> Command:
    status = decode(asked.body, milestones.ACCEPT).status or "confirmed"
    return commands.Accept(caller=asked.caller, status=fields.choice(status, milestones.ACCEPTED_STATUSES, "status"))


async def _reject(asked: Asked) -> Command:
    return commands.Reject(caller=asked.caller, reason=fields.reason(decode(asked.body, milestones.REJECT).reason))


async def _cancel(asked: Asked) -> Command:
    body = decode(asked.body, milestones.CANCEL)
    by = asked.by or fields.choice(fields.required(body.by, "by"), milestones.CANCELERS, "by")
    return commands.Cancel(caller=asked.caller, by=by, reason=fields.reason(body.reason))


async def _assign_driver(asked: Asked) -> Command:
    driver_id = fields.identifier(decode(asked.body, milestones.ASSIGN).driver_id, "driver_id")
    return commands.AssignDriver(caller=asked.caller, driver=await asked.standing("driver", driver_id))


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
}
