"""The agents' real calls, claims and reading of errors, over a network and in a process that both fail."""

from collections import deque

from simulation.clock import suspend
from splitroute_common.razorpay import caller, client
from splitroute_common.razorpay.errors import Deferred, OutcomeUnknown, RazorpayError
from splitroute_schemas.calls import CreditWallet
from splitroute_simulator import Request


class Agent:
    def __init__(self, world, make_handlers):
        self._world = world
        self._clock = world.clock
        self._make_handlers = make_handlers
        self._log = []
        self._taken = 0
        self._unfinished = {}
        self._saved_position = 0
        self._claims = {}
        self._queues = {}
        self._tasks = {}
        self._down_until_ms = 0

    def send(self, key, call):
        self._log.append((key, call))
        self._clock.after(self._world.hop_ms(), self._work)

    def checkpoint(self):
        self._saved_position = next(iter(self._unfinished), self._taken)

    def crash(self, down_ms):
        """Requests that are on their way still reach the gateway."""
        for task in self._tasks.values():
            task.kill()
        self._taken, self._unfinished, self._queues, self._tasks = self._saved_position, {}, {}, {}
        self._down_until_ms = max(self._down_until_ms, self._clock.now_ms + down_ms)
        self._clock.after(self._down_until_ms - self._clock.now_ms, self._work)

    def _work(self):
        while self._taken < len(self._log) and self._clock.now_ms >= self._down_until_ms:
            key, call = self._log[self._taken]
            self._unfinished[self._taken] = None
            self._queues.setdefault(key, deque()).append((self._taken, call))
            self._taken += 1
            if key not in self._tasks:
                self._tasks[key] = self._clock.spawn(self._work_through(key))

    async def _work_through(self, key):
        queue = self._queues[key]
        while queue:
            offset, call = queue.popleft()
            result = await self._carry_out(key, call)
            self._world.count(f"outcome {result.outcome}")
            self._world.deliver_result(key, result)
            del self._unfinished[offset]
        del self._queues[key], self._tasks[key]

    async def _carry_out(self, key, call):
        if not isinstance(call, CreditWallet):
            held_back = await caller.reason_not_to_call(
                key, call, self._claim, lambda: self._clock.now_ms, has_turn=True
            )
            if held_back:
                return held_back
        over_ms = self._clock.now_ms + call.dispatch.timeout_ms

        async def exchange(method, path, headers, body):
            return await self._exchange(key, Request(method, path, headers, body or b""), over_ms)

        razorpay = client.Razorpay(exchange, self._world.gateway.key_id, self._world.gateway.key_secret)
        try:
            return await self._make_handlers(razorpay)[type(call)](key, call)
        except RazorpayError as error:
            return caller.result_of(call, error.outcome, str(error))

    async def _claim(self, name, keep_until_ms):
        if self._claims.get(name, 0) > self._clock.now_ms:
            self._world.count("claim already taken")
            return False
        self._claims[name] = keep_until_ms
        await self._clock.sleep(self._world.hop_ms())
        return True

    async def _exchange(self, key, request, over_ms):
        world, clock = self._world, self._clock
        if world.gateway.is_unreachable():
            raise Deferred("could not connect to Razorpay", outage=True)
        on_the_way_ms = world.hop_ms()
        if request.method != "GET" and world.strikes("request arrives after its list lag"):
            world.suffered[key].add("late request")
            on_the_way_ms = world.timing.list_lag_ms * world.dice.uniform(1.3, 1.45) + world.timing.call_deadline_ms
            if not request.target.endswith("/transfers"):
                on_the_way_ms = world.timing.call_timeout_ms

        def send(wake):
            def arrive():
                response = world.gateway.handle(key, request)
                clock.after(response.delay_s * 1000 + world.hop_ms(), wake, response)

            clock.after(on_the_way_ms, arrive)
            clock.after(over_ms - clock.now_ms, wake)

        response = await suspend(send)
        if response is None:
            raise OutcomeUnknown("Razorpay did not answer in time", outage=True)
        return client.Answer(response.status, response.body)
