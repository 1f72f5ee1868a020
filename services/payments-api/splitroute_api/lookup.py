"""Finds a payee: in the directory, or from the engine while the directory may be behind."""

from collections import OrderedDict
from collections.abc import ItemsView

from splitroute_api.engine import Engine, accepted
from splitroute_api.refusal import Refusal
from splitroute_common.payees import PayeeDirectory
from splitroute_schemas.commands import Describe, Reply, ReportRestaurantClosed, Standing, StartCheckout, standing_of
from splitroute_schemas.events import PayeeAccount, PayeeKind, payee_key
from splitroute_schemas.refusals import RESTAURANT_NEEDED

# An entry goes when its checkout is opened, so this counts only the orders that have had none.
REMEMBERED_ORDERS_MAX = 10_000

_ATTEMPTS_MAX = 3


class Payees:
    def __init__(self, engine: Engine, directory: PayeeDirectory) -> None:
        self._engine = engine
        self._directory = directory
        self._restaurant_ids: OrderedDict[str, str] = OrderedDict()

    async def find(self, key: str, deadline: float | None = None) -> PayeeAccount:
        # Until it has caught up, the directory can hold a version that was replaced long ago.
        if self._directory.caught_up.is_set() and (account := self._directory.get(key)):
            return account
        return await self.latest(key, deadline)

    async def latest(self, key: str, deadline: float | None = None) -> PayeeAccount:
        """From the engine, for a change that must not rest on the directory's copy, which lags."""
        return self.learn(await self._engine.ask(key, Describe(caller=self._engine.caller()), deadline))

    def known(self, key: str) -> PayeeAccount | None:
        return self._directory.get(key)

    def every(self) -> ItemsView[str, PayeeAccount]:
        return self._whole_directory().every()

    def restaurant_ids_of(self, vendor_id: str) -> list[str]:
        return self._whole_directory().restaurant_ids_of(vendor_id)

    def exists(self, key: str) -> bool:
        """For checking many at once, without asking the engine about each."""
        return self._whole_directory().get(key) is not None

    async def standing(self, kind: PayeeKind, payee_id: str, deadline: float | None = None) -> Standing:
        return standing_of(await self.named(kind, payee_id, deadline))

    async def named(self, kind: PayeeKind, payee_id: str, deadline: float | None = None) -> PayeeAccount:
        """A payee that a command names, so an unknown one is a fault in that field."""
        try:
            return await self.find(payee_key(kind, payee_id), deadline)
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            message = f"There is no such {kind}: create it with PUT /api/v1/{kind}s/{{id}}"
            raise Refusal(422, "PAYEE_NOT_FOUND", message, f"{kind}_id") from None

    def learn(self, reply: Reply) -> PayeeAccount:
        if (account := accepted(reply).payee) is None:
            raise ValueError("the engine's reply about a payee holds no payee")
        self._directory.learn(account)
        return account

    def remember_restaurant(self, order_id: str, restaurant_id: str) -> None:
        """Saves checkout a round trip. The engine corrects an entry that is missing or out of date."""
        self._restaurant_ids[order_id] = restaurant_id
        if len(self._restaurant_ids) > REMEMBERED_ORDERS_MAX:
            self._restaurant_ids.popitem(last=False)

    async def ask_with_restaurant(self, order_id: str, command: StartCheckout | ReportRestaurantClosed) -> Reply:
        """Stamps the standing of the order's restaurant on the command. The engine says which, if we do not know."""
        restaurant_id, deadline = self._restaurant_ids.pop(order_id, None), self._engine.deadline()
        for _ in range(_ATTEMPTS_MAX):
            command.restaurant = await self.standing("restaurant", restaurant_id, deadline) if restaurant_id else None
            command.caller = self._engine.caller()
            reply = await self._engine.ask(order_id, command, deadline)
            if reply.code != RESTAURANT_NEEDED:
                return reply
            restaurant_id = reply.message
        raise Refusal(409, "ORDER_CHANGED", "The order's restaurant changed meanwhile. Repeat the request")

    def _whole_directory(self) -> PayeeDirectory:
        if not self._directory.caught_up.is_set():
            raise Refusal(503, "NOT_READY", "The payees are still being read: repeat the request")
        return self._directory
