"""Joins the parts. One seed decides everything that happens in a world."""

import math
import random
from collections import Counter, defaultdict

from simulation.agent import Agent
from simulation.clock import MINUTE, Clock, suspend
from simulation.engine import Engine
from simulation.gateway import Gateway
from simulation.ledger import Ledger
from simulation.platform import Platform
from splitroute_engine.turn import Answer
from splitroute_refunds.refunds import RefundCalls
from splitroute_schemas.calls import REFUND_CALLS, Call
from splitroute_schemas.events import PayeeAccount, PaymentEvent
from splitroute_schemas.policy import Timing
from splitroute_transfers.accounts import AccountCalls
from splitroute_transfers.money import MoneyCalls


class World:
    def __init__(self, seed, *, narrate=False):
        self.seed = seed
        self.dice = random.Random(seed)
        self.clock = Clock()
        self.timing = Timing()
        self.rates = {}
        self.counts = Counter()
        self.suffered = defaultdict(set)
        self.story = [] if narrate else None
        self.payees_rest_from_ms = math.inf
        self._on_next_call = []
        self.platform = platform = Platform(self)
        self.engine = Engine(self)
        self.ledger = Ledger(self)
        self.gateway = Gateway(self)
        self.transfer_agent = Agent(
            self,
            lambda razorpay: (
                MoneyCalls(razorpay, platform.payee).handlers() | AccountCalls(razorpay, platform.profile).handlers()
            ),
        )
        self.refund_agent = Agent(self, lambda razorpay: RefundCalls(razorpay, platform.credit).handlers())

    def hop_ms(self):
        return 5 + 45 * self.dice.random()

    def strikes(self, fault):
        rate = self.rates.get(fault)
        if rate and self.dice.random() < rate:
            self.count(f"fault {fault}")
            return True
        return False

    def count(self, what):
        self.counts[what] += 1

    def tell(self, key, source, what):
        if self.story is not None:
            self.story.append((self.clock.now_ms, key, source, what))

    async def next_call(self):
        """Waits until the engine sends a call, but not for long."""

        def arrange(wake):
            self._on_next_call[:] = [wake]
            self.clock.after(5 * MINUTE, wake)

        await suspend(arrange)

    def route(self, key, output):
        """Takes one of the engine's outputs to where its topic would."""
        if isinstance(output, PaymentEvent):
            if self.ledger.record(output):
                self.tell(key, "event", output)
                self.platform.noticed(output)
        elif isinstance(output, Answer):
            self.platform.answered(output)
        elif isinstance(output, Call):
            self.tell(key, "call", output)
            if self._on_next_call:
                self._on_next_call.pop()()
            (self.refund_agent if isinstance(output, REFUND_CALLS) else self.transfer_agent).send(key, output)
        elif isinstance(output, PayeeAccount):
            self.platform.learn(key, output)
        else:
            self.ledger.keep_stray(output)

    def deliver_result(self, key, result):
        if self.strikes("result lost"):
            return
        late = self.strikes("result delayed")
        self.clock.after(self.dice.uniform(0, 10 * MINUTE) if late else 0, self.engine.send, key, result)
        if self.strikes("result repeated"):
            self.clock.after(self.dice.uniform(0, 10 * MINUTE), self.engine.send, key, result)
