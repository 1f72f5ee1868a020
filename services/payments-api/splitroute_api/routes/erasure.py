"""Erasing a person's data. The books hold only ids, so they stay whole."""

from dataclasses import dataclass
from functools import partial
from typing import get_args

from splitroute_api import payee_names
from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.engine import Engine
from splitroute_api.finance.runner import balance_of
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_common.database import Database
from splitroute_common.rupees import rupees
from splitroute_schemas.commands import PayeeDetails, PutPayee, customer_key
from splitroute_schemas.events import PayeeAccount, PayeeKind
from splitroute_schemas.policy import PayeePolicy

ERASED = "erased"
TIMEOUT_S = 20

_ERASE_CUSTOMER = """
DELETE FROM personal_data
WHERE customer_id = $1 OR owner = ANY(ARRAY(SELECT key FROM orders WHERE customer_id = $1)) RETURNING reference
"""

# Commission and tax are also kept by restaurant, and never return to zero.
_UNSETTLED_ACCOUNTS = """
SELECT account FROM balances
WHERE account IN ('transfers_held', 'payables', 'cash_collected', 'payouts_in_transit') AND party = $1
GROUP BY account HAVING sum(debit_paise) <> sum(credit_paise)
"""

_OPEN_ORDER = """
SELECT key FROM orders WHERE {kind}_id = $1 AND order_status NOT IN ('delivered', 'canceled', 'failed') LIMIT 1
"""


@dataclass(frozen=True)
class ErasureRoutes:
    engine: Engine
    payees: Payees
    database: Database
    policy: PayeePolicy
    audit: Audit

    def add_to(self, router: Router) -> None:
        access = staff("personal-data:erase")
        router.add("POST", "/admin/customers/{id}/erase", self.erase_customer, access)
        for kind in get_args(PayeeKind):
            router.add("POST", f"/admin/{kind}s/{{id}}/erase", partial(self.erase_payee, kind), access)

    async def erase_customer(self, call: Call) -> bytes:
        customer_id, _ = fields.identifier(call.request.match_info["id"], "id"), await call.body(NO_FIELDS)
        await self.audit.record(call, "personal-data.erase", customer_key(customer_id))
        erased = await self.database.fetch(_ERASE_CUSTOMER, customer_id, timeout_s=TIMEOUT_S)
        return to_json({"erased_records": len(erased)})

    async def erase_payee(self, kind: PayeeKind, call: Call) -> bytes:
        key, _ = call.payee_key(kind), await call.body(NO_FIELDS)
        payee = await self.payees.latest(key)
        await self._require_settled(key, payee)
        before = {"approved": payee.approved, "open": payee.open}
        await self.audit.record(call, "personal-data.erase", key, before, dict.fromkeys(before, False))
        # Switched off first, so that nothing goes looking for the details that are about to go.
        details = PayeeDetails(
            name=ERASED,
            approved=False,
            open=False,
            business_type=payee.business_type,
            profile_ref="",
            problem="the payee's details were erased",
        )
        put = PutPayee(caller=self.engine.caller(), details=details, policy=self.policy, requested_by=call.principal.id)
        await payee_names.store(self.database, self.payees.learn(await self.engine.ask(key, put)))
        erased = await self.database.fetch("DELETE FROM personal_data WHERE owner = $1 RETURNING reference", key)
        return to_json({"erased_records": len(erased)})

    async def _require_settled(self, key: str, payee: PayeeAccount) -> None:
        obstacle = "a change of bank is under way" if payee.bank_change else ""
        for (order_id,) in await self.database.fetch(
            _OPEN_ORDER.format(kind=payee.kind), payee.id, timeout_s=TIMEOUT_S
        ):
            obstacle = f"order {order_id} is still open"
        if accounts := await self.database.fetch(_UNSETTLED_ACCOUNTS, key, timeout_s=TIMEOUT_S):
            obstacle = f"money is still held or owed, in {', '.join(sorted(row['account'] for row in accounts))}"
        balance = await balance_of(self.engine, key)  # the ledger may not have heard of the latest
        if balance.balance_paise:
            obstacle = obstacle or f"its balance is {rupees(balance.balance_paise)}"
        if run_id := next((payout.run_id for payout in balance.payouts if payout.status == "sending"), None):
            obstacle = f"its payout in {run_id} is still open"
        if obstacle:
            raise Refusal(409, "PAYEE_NOT_SETTLED", f"The payee cannot be erased yet: {obstacle}")
