"""The delivery platform: it sends commands as the API would stamp them, and keeps the customers' wallets."""

import itertools
import json
from collections import defaultdict

from simulation.clock import SECOND, suspend
from splitroute_common.personal import Address, Bank, Profile
from splitroute_schemas import commands
from splitroute_schemas.commands import Caller, PayeeDetails, standing_of
from splitroute_schemas.policy import Gate


class Platform:
    def __init__(self, world):
        self.gate = Gate()
        self.payees = {}
        self.profiles = {}
        self.without_pan = set()
        self.credits = {}
        self.confirms_by_callback = False
        self.confirms_credits = True
        self.results = defaultdict(list)
        self._world = world
        self._clock = world.clock
        self._numbers = itertools.count(1)
        self._waiting = {}
        self._watchers = defaultdict(list)

    async def ask(self, key, command_type, **fields):
        """Repeats the command, as a caller does after a 503, until it is decided."""
        wait_ms = SECOND
        while True:
            caller = Caller(request_id=str(next(self._numbers)), expires_ms=self._clock.now_ms + 10 * SECOND)
            reply = await suspend(lambda wake, c=caller: self._send(key, command_type(caller=c, **fields), wake))
            if reply is not None and reply.code != "GATEWAY_UNAVAILABLE":
                self._world.count(f"refusal {reply.code}" if reply.code else "command applied")
                return reply
            await self._clock.sleep(wait_ms)
            wait_ms = min(2 * wait_ms, 60 * SECOND)

    def post(self, key, command_type, **fields):
        """Over Kafka. Returns the list that its results will be added to."""
        command = command_type(caller=Caller(command_id=f"k{next(self._numbers)}"), **fields)
        self._world.engine.send(key, command)
        if self._world.strikes("Kafka command repeated"):
            self._clock.after(self._world.dice.uniform(0, 600 * SECOND), self._world.engine.send, key, command)
        return self.results[command.caller.command_id]

    def answered(self, answer):
        if answer.caller.command_id:
            self.results[answer.caller.command_id].append("waiting" if answer.waiting else answer.reply.code)
        elif (wake := self._waiting.pop(answer.caller.request_id, None)) and not self._world.strikes("reply lost"):
            wake(answer.reply)

    async def until(self, key, names, patience_ms):
        """Waits for an event of one of those names, and says whether one has come."""

        def happened():
            return any(event.name in names for event in self._world.ledger.events[key])

        def watch(wake):
            self._watchers[key].append((names, wake))
            self._clock.after(patience_ms, wake)

        if not happened():
            await suspend(watch)
        return happened()

    def noticed(self, event):
        for names, wake in self._watchers.get(event.key, ()):
            if event.name in names:
                wake()

    def learn(self, key, account):
        if key not in self.payees or self.payees[key].version < account.version:
            self.payees[key] = account

    def standing(self, key):
        return standing_of(self.payees[key])

    def details(self, key, account_number="000123456789", **changes):
        kind = "proprietorship" if key.startswith("restaurants") else "individual"
        reference = f"{key} {account_number}"
        self.profiles[reference] = Profile(
            name="Example Payee",
            email=f"{key.replace('/', '.')}@example.com",
            phone="9000000000",
            pan="AAAPA0000A",
            address=Address(street="1 Example Road", city="Bengaluru", state="Karnataka", postal_code="560001"),
            bank=Bank(account_number=account_number, ifsc="HDFC0000001", beneficiary_name="Example Payee"),
            legal_business_name="Example Payee",
            business_type=kind,
            contact_name="Example Payee",
        )
        bank = {"bank_ref": reference, "bank_last4": account_number[-4:]}
        who = {"name": "Example Payee", "business_type": kind, "has_pan": key not in self.without_pan}
        return PayeeDetails(**who | {"profile_ref": reference} | bank | changes)

    async def profile(self, reference):
        return self.profiles[reference]

    async def payee(self, key):
        return self.payees.get(key)

    async def credit(self, credit):
        """Credits a wallet once for each id, as the platform is asked to."""
        if self.credits.setdefault(credit.credit_id, credit) != credit:
            raise AssertionError(f"{credit.credit_id} was asked for twice, with different content")
        if self.confirms_credits and not self.confirms_by_callback:
            self._clock.spawn(self.ask(credit.order_id, commands.ConfirmWalletCredit, credit_id=credit.credit_id))
        return self.confirms_credits and self.confirms_by_callback

    def view(self, key):
        """The order or payee as the ledger last saw it."""
        snapshot = next((e.snapshot for e in reversed(self._world.ledger.events[key]) if e.snapshot), None)
        return snapshot and json.loads(snapshot)

    def _send(self, key, command, wake):
        self._waiting[command.caller.request_id] = wake
        if self._world.strikes("command reaches Kafka after it has expired"):
            self._clock.after(11 * SECOND, self._world.engine.send, key, command)
        else:
            self._world.engine.send(key, command)
        self._clock.after(4 * SECOND, wake)
