"""The routes under `/simulator/`, by which a test plays the payer, the bank and bad luck."""

from typing import TypeVar

import msgspec
from aiohttp import web

from splitroute_simulator.checkout import Attempt
from splitroute_simulator.config import Paise, Seconds
from splitroute_simulator.disputes import Complaint, DisputeStep
from splitroute_simulator.entities import ActivationStatus
from splitroute_simulator.faults import Fault
from splitroute_simulator.objections import KycField
from splitroute_simulator.protocol import Refusal
from splitroute_simulator.runtime import Runtime

T = TypeVar("T")


class ClockChange(msgspec.Struct, forbid_unknown_fields=True):
    advance_s: Seconds


class BalanceChange(msgspec.Struct, forbid_unknown_fields=True):
    balance: int
    account: str | None = None


class ActivationChange(msgspec.Struct, forbid_unknown_fields=True):
    status: ActivationStatus
    webhook: bool = True


class DisputeChange(msgspec.Struct, forbid_unknown_fields=True):
    status: DisputeStep


class Objection(msgspec.Struct, forbid_unknown_fields=True):
    email: str
    field: KycField


class SettlementRun(msgspec.Struct, forbid_unknown_fields=True):
    due_only: bool = False
    reserve_paise: Paise | None = None


class Adjustment(msgspec.Struct, forbid_unknown_fields=True):
    amount: int
    description: str


class Control:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._razorpay = runtime.razorpay

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/simulator/orders/{id}/pay", self.pay),
            web.post("/simulator/payments/{id}/authorize", self.authorize_late),
            web.post("/simulator/refunds/{id}/fail", self.fail_refund),
            web.post("/simulator/payments/{id}/dispute", self.open_dispute),
            web.post("/simulator/disputes/{id}/status", self.move_dispute),
            web.post("/simulator/settlements", self.settle),
            web.post("/simulator/settlements/{id}/fail", self.fail_settlement),
            web.post("/simulator/adjustments", self.adjust),
            web.get("/simulator/records", self.records),
            web.get("/simulator/switches", self.switches),
            web.patch("/simulator/switches", self.set_switches),
            web.post("/simulator/faults", self.add_fault),
            web.delete("/simulator/faults", self.clear_faults),
            web.post("/simulator/clock", self.advance_clock),
            web.put("/simulator/balance", self.set_balance),
            web.post("/simulator/accounts/{id}/activation", self.set_activation),
            web.post("/simulator/objections", self.object_to),
        ]

    async def pay(self, request: web.Request) -> web.Response:
        attempt = await _read(request, Attempt)
        return _reply(self._razorpay.pay(request.match_info["id"], self._runtime.now(), attempt))

    async def authorize_late(self, request: web.Request) -> web.Response:
        return _reply(self._razorpay.authorize_late(request.match_info["id"], self._runtime.now()))

    async def fail_refund(self, request: web.Request) -> web.Response:
        return _reply(self._razorpay.fail_refund(request.match_info["id"], self._runtime.now()))

    async def open_dispute(self, request: web.Request) -> web.Response:
        complaint = await _read(request, Complaint)
        return _reply(self._razorpay.open_dispute(request.match_info["id"], self._runtime.now(), complaint))

    async def move_dispute(self, request: web.Request) -> web.Response:
        change = await _read(request, DisputeChange)
        return _reply(self._razorpay.move_dispute(request.match_info["id"], change.status, self._runtime.now()))

    async def settle(self, request: web.Request) -> web.Response:
        run = await _read(request, SettlementRun)
        return _reply(
            self._razorpay.settle(self._runtime.now(), due_only=run.due_only, reserve_paise=run.reserve_paise)
        )

    async def fail_settlement(self, request: web.Request) -> web.Response:
        return _reply(self._razorpay.fail_settlement(request.match_info["id"], self._runtime.now()))

    async def adjust(self, request: web.Request) -> web.Response:
        adjustment = await _read(request, Adjustment)
        return _reply(self._razorpay.adjust(adjustment.amount, adjustment.description, self._runtime.now()))

    async def records(self, request: web.Request) -> web.Response:
        return _reply(self._razorpay.records(self._runtime.now()))

    async def switches(self, request: web.Request) -> web.Response:
        return _reply(self._razorpay.switches)

    async def set_switches(self, request: web.Request) -> web.Response:
        self._razorpay.set_switches(await _read(request, dict[str, object]))
        return _reply(self._razorpay.switches)

    async def add_fault(self, request: web.Request) -> web.Response:
        fault = await _read(request, Fault)
        self._razorpay.add_fault(fault)
        return _reply(fault)

    async def clear_faults(self, request: web.Request) -> web.Response:
        self._razorpay.clear_faults()
        return _reply({})

    async def advance_clock(self, request: web.Request) -> web.Response:
        change = await _read(request, ClockChange)
        self._runtime.clock_offset_s += change.advance_s
        now = self._runtime.now()
        self._razorpay.advance(now)
        return _reply({"now": now})

    async def set_balance(self, request: web.Request) -> web.Response:
        change = await _read(request, BalanceChange)
        self._razorpay.set_balance(change.balance, self._runtime.now(), change.account)
        return _reply(change)

    async def object_to(self, request: web.Request) -> web.Response:
        objection = await _read(request, Objection)
        self._razorpay.object_to(objection.email, objection.field, self._runtime.now())
        return _reply(objection)

    async def set_activation(self, request: web.Request) -> web.Response:
        change = await _read(request, ActivationChange)
        account_id = request.match_info["id"]
        return _reply(
            self._razorpay.set_activation(account_id, change.status, self._runtime.now(), webhook=change.webhook)
        )


async def _read(request: web.Request, body_type: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.read() or b"{}", type=body_type)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refusal(str(error)) from error


def _reply(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
