"""The simulator's whole state, and the services that every rule needs: ids, timers and events."""

import hashlib
import re
import string
from collections.abc import Mapping
from random import Random
from typing import Generic, Literal, TypeVar

import msgspec

from splitroute_simulator.agenda import Agenda
from splitroute_simulator.config import Config, Switches
from splitroute_simulator.entities import (
    Account,
    Dispute,
    Entity,
    KeyUse,
    Movement,
    Order,
    Payment,
    Refund,
    Reversal,
    Settlement,
    Transfer,
)
from splitroute_simulator.faults import Fault
from splitroute_simulator.protocol import ID_NOT_FOUND, Json, Refusal
from splitroute_simulator.signatures import sign_webhook
from splitroute_simulator.webhooks import Delivery, Outbox
from splitroute_simulator.working_days import next_settlement_at

DAY_S = 86_400.0

Job = Literal[
    "expire_payment",
    "process_transfer",
    "retry_transfer",
    "lift_hold",
    "finish_refund",
    "finish_review",
    "settle_daily",
    "finish_settlement",
]
EntityT = TypeVar("EntityT", bound=Entity)

_BYTE_TO_ALPHANUMERIC = ((string.ascii_letters + string.digits) * 5)[:256].encode()
_WELL_FORMED_ID = re.compile(r"[a-z_]+_[A-Za-z0-9]{14}")


class Table(msgspec.Struct, Generic[EntityT]):
    by_id: dict[str, EntityT] = {}
    ids: list[str] = []  # Oldest first, so that a page of a list is found by bisection.

    def __getitem__(self, entity_id: str) -> EntityT:
        return self.by_id[entity_id]

    def add(self, entity: EntityT) -> EntityT:
        self.by_id[entity.id] = entity
        self.ids.append(entity.id)
        return entity

    def find(self, entity_id: str) -> EntityT:
        """Look up an id that a caller sent."""
        if entity_id in self.by_id:
            return self.by_id[entity_id]
        if _WELL_FORMED_ID.fullmatch(entity_id):
            raise Refusal(ID_NOT_FOUND)
        raise Refusal(f"{entity_id} is not a valid id")


class State(msgspec.Struct, kw_only=True):
    """Everything that a snapshot holds."""

    seed: str
    opening_balance: int
    balance: int
    now: float = 0.0
    ids_issued: int = 0
    switches: Switches = msgspec.field(default_factory=Switches)
    faults: list[Fault] = []
    calls: dict[str, int] = {}
    work: Agenda = msgspec.field(default_factory=Agenda)
    outbox: Outbox = msgspec.field(default_factory=Outbox)

    orders: Table[Order] = msgspec.field(default_factory=Table)
    payments: Table[Payment] = msgspec.field(default_factory=Table)
    transfers: Table[Transfer] = msgspec.field(default_factory=Table)
    reversals: Table[Reversal] = msgspec.field(default_factory=Table)
    refunds: Table[Refund] = msgspec.field(default_factory=Table)
    disputes: Table[Dispute] = msgspec.field(default_factory=Table)
    settlements: Table[Settlement] = msgspec.field(default_factory=Table)
    recipient_settlements: Table[Settlement] = msgspec.field(default_factory=Table)
    accounts: Table[Account] = msgspec.field(default_factory=Table)

    order_ids_by_receipt: dict[str, list[str]] = {}
    authorized_payment_by_order: dict[str, str] = {}
    account_id_by_email: dict[str, str] = {}
    objections_by_email: dict[str, list[str]] = {}  # Fields that the account's next review will refuse.
    dispute_ids_by_payment: dict[str, list[str]] = {}
    refund_keys: dict[str, KeyUse] = {}
    transfer_keys: dict[str, KeyUse] = {}
    adjustments: list[Json] = []  # Those that Razorpay made for no dispute or refund.
    unsettled_movements: list[Movement] = []  # Oldest first.
    unsettled_transfer_ids: list[str] = []  # Processed, and in no settlement of their recipient's.


class World:
    def __init__(self, config: Config, state: State) -> None:
        self.config = config
        self.state = state
        self.random = Random(f"{state.seed}:{state.ids_issued}")
        self.merchant_id = "acc_" + self._token(0)

    @property
    def now(self) -> float:
        return self.state.now

    @property
    def switches(self) -> Switches:
        return self.state.switches

    def new_id(self, prefix: str) -> str:
        self.state.ids_issued += 1
        return prefix + self._token(self.state.ids_issued)

    def schedule(self, job: Job, entity_id: str, delay_s: float) -> None:
        self.state.work.add(f"{job}:{entity_id}", self.now + delay_s)

    def cancel(self, job: Job, entity_id: str) -> None:
        self.state.work.cancel(f"{job}:{entity_id}")

    def move(self, movement: Movement) -> None:
        self.state.balance += movement.change
        self.state.unsettled_movements.append(movement)
        self.expect_settlement()

    def expect_settlement(self) -> None:
        """Make sure that the next daily settlement runs, because it may have something to do."""
        if self.state.switches.daily_settlements and "settle_daily:" not in self.state.work.tickets:
            self.state.work.add("settle_daily:", next_settlement_at(self.now))

    def emit(self, event: str, **entities: Json) -> None:
        """Send an event about the platform's own account."""
        self.emit_payload(event, self.merchant_id, {name: {"entity": entity} for name, entity in entities.items()})

    def emit_payload(self, event: str, account_id: str, payload: Mapping[str, Json]) -> None:
        switches = self.switches
        if not switches.webhooks_enabled or self.random.random() < switches.webhook_drop_rate:
            return
        envelope = {
            "entity": "event",
            "account_id": account_id,
            "event": event,
            "contains": list(payload),
            "payload": payload,
            "created_at": int(self.now),
        }
        # Razorpay escapes slashes, which catches receivers that verify a re-encoded body.
        body = msgspec.json.encode(envelope).replace(b"/", b"\\/")
        event_id = self.new_id("")
        signature = sign_webhook(self.config.webhook_secret, body)
        for copy in range(2 if self.random.random() < switches.webhook_duplicate_rate else 1):
            delivery = Delivery(
                id=f"{event_id}.{copy}",
                event_id=event_id,
                event=event,
                body=body,
                signature=signature,
                created_at=self.now,
            )
            self.state.outbox.add(delivery, self.now + self.random.random() * switches.webhook_jitter_s)

    def _token(self, number: int) -> str:
        # A hash of a counter, so that a restored snapshot goes on with fresh ids.
        digest = hashlib.blake2b(f"{self.state.seed}:{number}".encode(), digest_size=14).digest()
        return digest.translate(_BYTE_TO_ALPHANUMERIC).decode()
