"""A small marketplace that does one thing at a time. Amounts are in paise, and nothing fails unless a test asks.

It opens with the restaurant `r1` and the drivers `d1` and `d2`. Each action is followed by a few virtual seconds.
"""

import itertools
import json
from collections import Counter
from contextlib import contextmanager

import pytest

from simulation.clock import DAY, HOUR, MINUTE, SECOND
from simulation.world import World
from splitroute_schemas import commands, finance
from splitroute_schemas.commands import Amounts, Terms
from splitroute_schemas.policy import OrderPolicy, PayeePolicy
from splitroute_simulator import Attempt, Complaint, Fault

# ₹550: the restaurant earns 45,500, the driver 5,000 and the platform 4,500.
REFERENCE = {
    "food": 44_000,
    "packaging": 1500,
    "delivery": 4000,
    "tip": 1000,
    "handling_fee": 1500,
    "tax": 2500,
    "additional_charge": 500,
}
RESTAURANT, DRIVER, OTHER_DRIVER = "restaurants/r1", "drivers/d1", "drivers/d2"

CREATE_ORDER = "POST /v1/orders"
CAPTURE = "POST /v1/payments/{id}/capture"
TRANSFER = "POST /v1/payments/{id}/transfers"
RELEASE = "PATCH /v1/transfers/{id}"
REVERSE = "POST /v1/transfers/{id}/reversals"
REFUND = "POST /v1/payments/{id}/refund"
PAY_OUT = "POST /v1/transfers"


class Refused(Exception):
    def __init__(self, reply):
        super().__init__(f"{reply.code}: {reply.message}")
        self.reply = reply


@contextmanager
def refused(code):
    with pytest.raises(Refused, match=f"^{code}: ") as caught:
        yield caught


class Marketplace:
    def __init__(self):
        self.world = World(seed=1, narrate=True)
        self.platform, self.gateway, self.clock = self.world.platform, self.world.gateway, self.world.clock
        self.requests = []
        self._numbers = itertools.count(1)
        self._handle, self.gateway.handle = self.gateway.handle, self._note_request
        self.restaurant, self.driver = self.payee(RESTAURANT).put(), self.payee(DRIVER).put()
        self.payee(OTHER_DRIVER).put()
        self.wait(seconds=10)
        self.requests.clear()
        self._calls_at_opening = Counter(self.records()["calls"])

    def wait(self, *, seconds=0, minutes=0, hours=0, days=0):
        self.clock.run_until(self.clock.now_ms + int(seconds * SECOND + minutes * MINUTE + hours * HOUR + days * DAY))

    def ask(self, key, command_type, **fields):
        """Sends a command as over HTTP. Raises Refused unless it succeeds."""
        (reply,) = self.at_once(self.platform.ask(key, command_type, **fields))
        if reply.code:
            raise Refused(reply)
        return reply

    def at_once(self, *asks):
        tasks = [self.clock.spawn(ask) for ask in asks]
        self.clock.run_until(self.clock.now_ms + HOUR, lambda: all(task.done for task in tasks))
        self.wait(seconds=3)
        return [task.result for task in tasks]

    def payee(self, key):
        return Payee(self, key)

    def draft(self, amounts=REFERENCE, **changes):
        """An order that the engine has not heard of. `changes` are amounts, terms or settings, by name."""
        return Order(self, f"o{next(self._numbers)}", amounts | changes)

    def place(self, amounts=REFERENCE, **changes):
        return self.draft(amounts, **changes).change()

    def play(self, steps, amounts=REFERENCE, **changes):
        """Places an order and takes it through the named steps."""
        return self.place(amounts, **changes).play(steps)

    def fail(self, route, kind, **how):
        self.gateway.core.add_fault(Fault(route=route, kind=kind, **how))

    def mend(self):
        self.gateway.core.clear_faults()

    def switch(self, **switches):
        self.gateway.core.set_switches(switches)

    @contextmanager
    def webhooks_held_back(self):
        """Yields the webhooks that Razorpay sends meanwhile, as (body, event id), instead of delivering them."""
        held = []
        self.gateway.receive = lambda body, event_id: held.append((body, event_id))
        try:
            yield held
        finally:
            del self.gateway.receive

    def deliver(self, webhooks):
        for body, event_id in webhooks:
            self.gateway.receive(body, event_id)
        self.wait(seconds=3)

    def webhook(self, event, **entities):
        body = {"event": event, "payload": {name: {"entity": entity} for name, entity in entities.items()}}
        self.deliver([(json.dumps(body).encode(), f"event{next(self._numbers)}")])

    def records(self):
        return self.gateway.do("records")

    def calls(self, route=None):
        """How often Razorpay has been called since the marketplace opened."""
        calls = Counter(self.records()["calls"]) - self._calls_at_opening
        return calls[route] if route else calls.total()

    def writes(self, path_ending):
        return [
            request for request in self.requests if request.method != "GET" and request.target.endswith(path_ending)
        ]

    def _note_request(self, key, request):
        self.requests.append(request)
        return self._handle(key, request)


class _Subject:
    def __init__(self, marketplace, key):
        self.marketplace, self.key = marketplace, key

    def ask(self, command_type, **fields):
        return self.marketplace.ask(self.key, command_type, **fields)

    def events(self, name=None):
        return [event for event in self.marketplace.world.ledger.events[self.key] if name in (None, event.name)]

    def count(self, name):
        return len(self.events(name))

    def alerts(self):
        return [event.name for event in self.events() if event.alert]

    def books(self):
        """Each account's balance, by name or by name and payee. A debit is positive."""
        books = Counter()
        for line in (line for event in self.events() for line in event.postings):
            books[f"{line.account} {line.party}".strip()] += line.amount_paise
        return {account: paise for account, paise in books.items() if paise}

    def saved_state(self):
        return self.marketplace.world.engine.states.get(self.key, b"")


class Payee(_Subject):
    @property
    def account(self):
        return self.marketplace.platform.payees[self.key]

    def put(self, account_number="000123456789", *, cooling_ms=0, requested_by="platform", **changes):
        details = self.marketplace.platform.details(self.key, account_number, **changes)
        policy = PayeePolicy(timing=self.marketplace.world.timing, cooling_ms=cooling_ms)
        self.ask(commands.PutPayee, details=details, policy=policy, requested_by=requested_by)
        return self

    def decide_bank_change(self, admin, last4, *, approve=True):
        self.ask(commands.DecideBankChange, admin=admin, approve=approve, bank_last4=last4)

    def becomes(self, activation_status, *, webhook=True):
        self.marketplace.gateway.do(
            "set_activation", self.account.razorpay_account_id, activation_status, webhook=webhook
        )
        self.marketplace.wait(seconds=3)

    def position(self):
        return json.loads(self.ask(finance.DescribeBalance).data)

    @property
    def balance(self):
        return self.position()["balance_paise"]

    def adjust(self, amount_paise, kind="adjustment", **changes):
        asked = {"idempotency_key": f"k{self.count('balance_adjusted')}{kind}{amount_paise}", "reason": "agreed"}
        asked |= {"requested_ms": self.marketplace.clock.now_ms, "requested_by": "a1", "approved_by": "a2"}
        self.ask(finance.AdjustBalance, kind=kind, amount_paise=amount_paise, **asked | changes)

    def paying_out(self, run_id="run1", amount_paise=10**9, method="direct_transfer", run_ms=None):
        """For `at_once`."""
        run = {"run_id": run_id, "run_ms": run_ms or self.marketplace.clock.now_ms, "method": method, "admin": "a2"}
        return self.marketplace.platform.ask(self.key, finance.PayOut, amount_paise=amount_paise, **run)

    def pay_out(self, *arguments, **options):
        (reply,) = self.marketplace.at_once(self.paying_out(*arguments, **options))
        if reply.code:
            raise Refused(reply)

    def confirm_payout(self, amount_paise, run_id="run1", **said):
        self.ask(finance.ConfirmPayout, run_id=run_id, amount_paise=amount_paise, admin="a1", **said)

    def freeze(self, frozen=True):
        self.ask(finance.FreezePayee, frozen=frozen, reason="under investigation", admin="a1")

    def payouts_at_gateway(self):
        ours = (t for t in self.marketplace.records()["transfers"] if self.key in dict(t["notes"]).values())
        return [(transfer["amount"], transfer["status"]) for transfer in ours]

    def drain(self, balance_paise=0):
        self.marketplace.gateway.do("set_balance", balance_paise, account_id=self.account.razorpay_account_id)

    def at_gateway(self):
        accounts = self.marketplace.records()["accounts"]
        (account,) = (account for account in accounts if self.key in account["notes"].values())
        return account


class Order(_Subject):
    def __init__(self, marketplace, key, fields):
        super().__init__(marketplace, key)
        self.razorpay_order_ids = []
        self.payment_id = ""
        self._fields = {"number": f"ORD-{key}", "customer_id": "c1", "restaurant_id": "r1", "payment_method": "online"}
        self._fields |= fields

    def as_placed(self):
        """The fields of the command that places it."""
        rest = dict(self._fields)
        slabs = rest.pop("fee_slabs", None)
        ruled = {name: rest.pop(name) for name in ("discounts", "tax_from_rates") if name in rest}
        amounts = Amounts(**{name: rest.pop(name) for name in Amounts.__struct_fields__ if name in rest})
        terms = Terms(amounts=amounts, **{name: rest.pop(name) for name in Terms.__struct_fields__ if name in rest})
        policy = OrderPolicy(timing=self.marketplace.world.timing, **rest)
        return {"terms": terms, "policy": policy, "fee_slabs": slabs, **ruled}

    def change(self, **changes):
        self._fields |= changes
        self.ask(commands.PlaceOrder, **self.as_placed())
        return self

    def play(self, steps):
        for step in steps.split():
            getattr(self, step)()
        return self

    def restaurant(self):
        return self.marketplace.platform.standing(f"restaurants/{self._fields['restaurant_id']}")

    def check_out(self):
        checkout = json.loads(self.ask(commands.StartCheckout, restaurant=self.restaurant()).data)
        self.razorpay_order_ids.append(checkout["razorpay_order_id"])
        return checkout["razorpay_order_id"]

    def pay(self, razorpay_order_id=None, **attempt):
        paid = self.marketplace.gateway.do("pay", razorpay_order_id or self.check_out(), attempt=Attempt(**attempt))
        self.payment_id = paid.razorpay_payment_id
        self.marketplace.wait(seconds=3)
        return self.payment_id

    def show_signature(self):
        ids = {"razorpay_order_id": self.razorpay_order_ids[-1], "razorpay_payment_id": self.payment_id}
        self.ask(commands.ConfirmSignature, **ids)

    def debit_wallet(self):
        self.ask(commands.ConfirmWalletDebit, amount_paise=self._fields["wallet"])

    def accept(self, status="confirmed"):
        self.ask(commands.Accept, status=status)

    def reject(self):
        self.ask(commands.Reject, reason="out of stock")

    def cancel(self, by="admin", charge_paise=0):
        self.ask(commands.Cancel, by=by, reason="plans changed", charge_paise=charge_paise)

    def refund(self, amount_paise, borne_by="platform", key=None, **more):
        asked = {"idempotency_key": key or f"k{self.count('partial_refund_requested')}", "reason": "cold", "by": "a1"}
        self.ask(finance.RefundPart, amount_paise=amount_paise, borne_by=borne_by, **asked | more)

    def compensate(self, to, amount_paise, key="k1", **more):
        asked = {"idempotency_key": key, "reason": "wasted", "by": "a1"}
        self.ask(finance.Compensate, to=to, amount_paise=amount_paise, **asked | more)

    def tip(self, amount_paise, wallet=None, key="k1"):
        reply = self.ask(finance.AddTip, idempotency_key=key, amount_paise=amount_paise, wallet=wallet)
        return json.loads(reply.data)["tips"][-1]

    def dispute(self, amount_paise=None):
        opened = self.marketplace.gateway.do("open_dispute", self.payment_id, complaint=Complaint(amount=amount_paise))
        self.dispute_id = opened["id"]
        self.marketplace.wait(seconds=3)

    def dispute_becomes(self, step):
        self.marketplace.gateway.do("move_dispute", self.dispute_id, step)
        self.marketplace.wait(seconds=10)

    def lay_dispute_on(self, borne_by):
        self.ask(finance.AssignDispute, dispute_id=self.dispute_id, borne_by=borne_by, admin="a1")

    def report_closed(self, driver_id="d1"):
        fields = {"driver_id": driver_id, "reason": "shutters down", "restaurant": self.restaurant()}
        self.ask(commands.ReportRestaurantClosed, **fields)

    def assign(self, driver=DRIVER):
        self.ask(commands.AssignDriver, driver=self.marketplace.platform.standing(driver))

    def reassign(self):
        self.assign(OTHER_DRIVER)

    def pick_up(self, driver_id=""):
        self.ask(commands.PickUp, driver_id=driver_id, gate=self.marketplace.platform.gate)

    def deliver(self, driver_id=""):
        self.ask(commands.Deliver, driver_id=driver_id, gate=self.marketplace.platform.gate)

    def close(self, **decision):
        self.ask(commands.CloseUndelivered, admin="a1", reason="nobody came to the door", **decision)

    def retry_refund(self):
        self.ask(commands.RetryRefund, admin="a1")

    def mark_refunded(self):
        self.ask(commands.MarkManuallyRefunded, admin="a1", notes="NEFT 0001")

    def post(self, command_type, **fields):
        """Sends a command as over Kafka. Returns its results so far, and to come: an empty one is a success."""
        results = self.marketplace.platform.post(self.key, command_type, **fields)
        self.marketplace.wait(seconds=3)
        return results

    @property
    def view(self):
        return self.marketplace.platform.view(self.key)

    @property
    def status(self):
        return self.view["order_status"], self.view["payment_status"]

    def payment_statuses(self):
        return [event.details["payment_status"] for event in self.events() if "payment_status" in event.details]

    def owed(self):
        """What the books say that each payee is owed. A payee's debt is negative."""
        return {name.split()[1]: -paise for name, paise in self.books().items() if name.startswith("payables")}

    def wallets(self):
        """What the platform has been asked to credit."""
        wallets = Counter()
        for credit in self.marketplace.platform.credits.values():
            wallets[credit.wallet] += credit.amount_paise if credit.order_id == self.key else 0
        return dict(+wallets)

    def kept(self):
        """What each payee has of its transfers, after reversals."""
        payees = {account.razorpay_account_id: key for key, account in self.marketplace.platform.payees.items()}
        made = (transfer for transfer in self.at_gateway("transfers") if transfer["processed_at"])
        return {payees[transfer["recipient"]]: transfer["amount"] - transfer["amount_reversed"] for transfer in made}

    def at_gateway(self, kind):
        """Razorpay's own records of this order's payments, transfers or refunds."""
        records = self.marketplace.records()
        ids = set(self.razorpay_order_ids)
        ids |= {payment["id"] for payment in records["payments"] if payment["order_id"] in ids}
        owner = {"payments": "order_id", "transfers": "source", "refunds": "payment_id"}[kind]
        return [record for record in records[kind] if record[owner] in ids]

    def transfers(self):
        """(payee, amount, state) at the gateway, oldest first, without those on a Razorpay order that is unpaid."""
        payees = {account.razorpay_account_id: key for key, account in self.marketplace.platform.payees.items()}
        made = (transfer for transfer in self.at_gateway("transfers") if transfer["status"] != "created")
        return [(payees[transfer["recipient"]], transfer["amount"], _state_of(transfer)) for transfer in made]

    def transfer_states(self):
        return " ".join(state for _, _, state in self.transfers())

    def refunds(self):
        return [(refund["amount"], refund["status"]) for refund in self.at_gateway("refunds")]

    def in_dashboard(self, action, **body):
        """Somebody refunds the payment, or releases or reverses its first transfer, in Razorpay's dashboard."""
        by_hand = self.marketplace.gateway.by_hand
        if action == "refund":
            done = by_hand("POST", f"/v1/payments/{self.payment_id}/refund", body)
        else:
            path = f"/v1/transfers/{self.at_gateway('transfers')[0]['id']}"
            done = (
                by_hand("PATCH", path, {"on_hold": False})
                if action == "release"
                else by_hand("POST", f"{path}/reversals", body)
            )
        assert done is not None
        self.marketplace.wait(seconds=3)
        return done


def _state_of(transfer):
    if transfer["status"] in ("processed", "partially_reversed"):
        return "on_hold" if transfer["on_hold"] else "released"
    return transfer["status"]
