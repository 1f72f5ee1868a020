"""Turns each of the platform's records into a command for the engine, or a refusal for the platform."""

import asyncio

from splitroute_api import metrics
from splitroute_api.actions import ACTIONS, Asked
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import BODY_BYTES_MAX, too_large
from splitroute_api.live import LiveEditor
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal, invalid
from splitroute_common.kafka.producer import Outgoing
from splitroute_common.kafka.registry import CommandReader
from splitroute_common.logs import log
from splitroute_common.personal import Contacts
from splitroute_schemas import topics
from splitroute_schemas.codec import UnreadableRecord, encode
from splitroute_schemas.commands import Caller, Command
from splitroute_schemas.events import CommandResult, PayeeAccount, PayeeKind, PlatformCommand
from splitroute_schemas.policy import OrderPolicy

COMMAND_ID_CHARACTERS_MAX = 128
RETRY_AFTER_S = 0.5

# A result that repeated an id of any length could be too large for Kafka.
_ECHOED_CHARACTERS_MAX = 256


class Translator:
    """For one batch. All of it was written before it is read, so a payee unknown once is unknown throughout."""

    def __init__(self, payees: Payees, live: LiveEditor, policy: OrderPolicy, reader: CommandReader) -> None:
        self._reader = reader
        self._payees = payees
        self._live = live
        self._policy = policy
        self._unknown: dict[tuple[PayeeKind, str], Refusal] = {}

    async def translate(self, key: bytes, value: bytes | None, place: str) -> Outgoing:
        """Waits for as long as a passing failure lasts. `place` says where the record is."""
        try:
            sent = await self._reader.read(value)
        except UnreadableRecord as problem:
            unreadable = Refusal(400, "UNREADABLE_RECORD", f"At {place}: {problem}")
            return refused("", key.decode(errors="replace"), unreadable)
        while True:
            try:
                return Outgoing(topics.INBOX, key, encode(await self._command(key, sent)))
            except Refusal as refusal:
                if refusal.status != 503:
                    return refused(sent.id, sent.order_id, refusal)
                log.warning("command_delayed", command_id=sent.id, order_id=sent.order_id, code=refusal.code)
            except Exception:
                log.exception("command_failed", place=place)
                return refused(sent.id, sent.order_id, Refusal(500, "INTERNAL_ERROR", "It failed unexpectedly"))
            await asyncio.sleep(RETRY_AFTER_S)

    async def _command(self, key: bytes, sent: PlatformCommand) -> Command:
        if not (sent.id.strip() and sent.id.isprintable() and len(sent.id) <= COMMAND_ID_CHARACTERS_MAX):
            raise invalid("id", f"must be 1 to {COMMAND_ID_CHARACTERS_MAX} printable characters")
        order_id = fields.identifier(sent.order_id, "order_id")
        if key != order_id.encode():
            raise Refusal(422, "WRONG_KEY", "The record's key must be its order_id, which keeps commands in order")
        action = ACTIONS.get(sent.action.strip().lower())
        if action is None:
            raise Refusal(404, "UNKNOWN_ACTION", f"action must be one of {', '.join(ACTIONS)}", "action")
        if len(body := sent.body.encode()) > BODY_BYTES_MAX:
            raise too_large()
        caller = Caller(command_id=sent.id)
        asked = Asked(order_id, body, caller, self._policy, self._live, self._payee, _refuse_contacts)
        asked.idempotency_key = sent.id
        return await action(asked)

    async def _payee(self, kind: PayeeKind, payee_id: str) -> PayeeAccount:
        if known_refusal := self._unknown.get((kind, payee_id)):
            raise known_refusal.with_traceback(None)
        try:
            return await self._payees.named(kind, payee_id)
        except Refusal as refusal:
            if refusal.code == "PAYEE_NOT_FOUND":
                self._unknown[kind, payee_id] = refusal
            raise


def refused(command_id: str, order_id: str, refusal: Refusal) -> Outgoing:
    result = CommandResult(
        id=command_id[:_ECHOED_CHARACTERS_MAX],
        order_id=order_id[:_ECHOED_CHARACTERS_MAX],
        outcome="refused",
        code=refusal.code,
        message=refusal.message,
        field=refusal.field,
    )
    log.info("command_refused", command_id=result.id, order_id=result.order_id, code=result.code)
    metrics.REFUSALS.labels(result.code).inc()
    return Outgoing(topics.COMMAND_RESULTS, result.order_id.encode(), encode(result))


async def _refuse_contacts(_order_id: str, _contacts: Contacts, _customer_id: str) -> str:
    message = "A customer's contacts must not travel on a topic: leave them out, or place the order over HTTP"
    raise Refusal(422, "CONTACTS_NOT_ALLOWED", message, "customer")
