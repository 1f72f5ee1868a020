"""Reading and changing the dated rules, and quoting a split under them."""

import secrets
from dataclasses import dataclass

import msgspec

from splitroute_api import dry_run, stamping
from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import key_or_staff
from splitroute_api.bodies import fields
from splitroute_api.bodies.fields import Id, Text64
from splitroute_api.bodies.order import OrderBody, PricedBody, discount_code, terms_of
from splitroute_api.bodies.percents import percent
from splitroute_api.engine import Engine
from splitroute_api.finance import rule_books
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.lookup import Payees
from splitroute_api.refusal import invalid
from splitroute_common.clock import now_ms
from splitroute_schemas.events import PayeeAccount
from splitroute_schemas.policy import OrderPolicy
from splitroute_schemas.rules import RuleBook

# What a quote names no restaurant for: one with a PAN, and with no rules or threshold of its own.
_ANY_RESTAURANT = PayeeAccount(
    kind="restaurant", id="any", version=0, name="", approved=True, open=True, status="active", updated_ms=0
)
QUOTED = ("amounts", "total_paise", "online_payable_paise", "platform_share_paise", "charges")
QUOTED_OF_SHARE = ("type", "amount_paise", "transfer_paise", "payable_paise")


class QuoteBody(PricedBody, kw_only=True):
    """An order's whole body is a quote's too."""

    restaurant_id: Id | None = None
    payment_method: str = "online"
    customer_id: Id = "any"
    at: Text64 | None = None


QUOTE = msgspec.json.Decoder(QuoteBody)


@dataclass(frozen=True)
class RuleRoutes:
    engine: Engine
    payees: Payees
    live: LiveEditor
    policy: OrderPolicy
    audit: Audit

    def add_to(self, router: Router) -> None:
        read, write = key_or_staff("settings:read"), key_or_staff("settings:write")
        router.add("GET", "/rules", self.every, read)
        for path in ("/rules/{kind}", "/rules/{kind}/restaurants/{id}", "/rules/{kind}/discounts/{code}"):
            router.add("GET", path, self.get, read)
            router.add("PUT", path, self.put, write)
        router.add("POST", "/quotes", self.quote, key_or_staff("orders:read"))

    async def every(self, _: Call) -> bytes:
        self.live.require_ready()
        return to_json({"books": [rule_books.shown(book) for book in self.live.every(RuleBook) if book.rules]})

    async def get(self, call: Call) -> bytes:
        return to_json(rule_books.shown(await self._book(call)))

    async def put(self, call: Call) -> bytes:
        body = await call.body(rule_books.BOOK)
        before = await self._book(call)
        after = rule_books.changed(before, body, now_ms())
        if not dry_run.is_dry_run(call) and after != before:
            await self.audit.record(call, "rules.change", after.key, *map(rule_books.shown, (before, after)))
            await self.live.change(after)
        return to_json(rule_books.shown(after))

    async def quote(self, call: Call) -> bytes:
        body, restaurant = await call.body(QUOTE), _ANY_RESTAURANT
        if restaurant_id := fields.optional_identifier(body.restaurant_id, "restaurant_id"):
            restaurant = await self.payees.named("restaurant", restaurant_id)
        given = {name: value for name, value in msgspec.structs.asdict(body).items() if name != "at"}
        given["restaurant_id"] = restaurant.id
        terms, at_ms = terms_of("quote", OrderBody(**given)), rule_books.moment_ms(body.at, "at", now_ms())
        command = stamping.placing(self.engine.caller(), terms, body, restaurant, self.live, self.policy, at_ms)
        # No order's id begins with a tilde.
        order = (await dry_run.foresee(self.engine, f"~{secrets.token_hex(4)}", command)).order or {}
        rates = {
            name.replace("_ppm", "_percent"): percent(value) if name.endswith("_ppm") else value
            for name, value in (order["rates"] or {}).items()
        }
        shares = [{name: share[name] for name in QUOTED_OF_SHARE} for share in order["shares"]]
        remitter = "platform" if command.policy.platform_remits_tax else "restaurant"
        quoted = {name: order[name] for name in QUOTED}
        return to_json(quoted | {"rates": rates or None, "tax_remitted_by": remitter, "shares": shares})

    async def _book(self, call: Call) -> RuleBook:
        path = call.request.match_info
        book = RuleBook(kind=fields.choice(path["kind"].replace("-", "_"), list(rule_books.PERCENT_MAX), "kind"))
        if "id" in path:
            book.scope = call.payee_key("restaurant")
            await self.payees.find(book.scope)  # a mistyped id would otherwise take a rule that is never used
        elif "code" in path:
            if book.kind != "discount_funding":
                raise invalid("kind", "must be discount_funding, since no other rule goes by a discount's code")
            book.scope = stamping.discount_scope(discount_code(path["code"], "code"))
        self.live.require_ready()
        return self.live.get(book)
