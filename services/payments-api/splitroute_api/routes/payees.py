"""Restaurants and drivers, and their linked accounts."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from splitroute_api.access.rules import key_or_staff, staff
from splitroute_api.bodies import admin
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.bodies.payee import PAYEE, read_payee
from splitroute_api.engine import Engine
from splitroute_api.http.answers import timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.refusal import Refusal
from splitroute_common.personal import PersonalData, Profile
from splitroute_schemas.commands import PayeeDetails, PutPayee, RetryOnboarding
from splitroute_schemas.events import PayeeAccount, PayeeKind
from splitroute_schemas.policy import PayeePolicy


@dataclass(frozen=True)
class PayeeRoutes:
    engine: Engine
    payees: Payees
    personal: PersonalData
    policy: PayeePolicy

    def add_to(self, router: Router) -> None:
        read, write = key_or_staff("payees:read"), key_or_staff("payees:write")
        for kind in get_args(PayeeKind):
            router.add("PUT", f"/{kind}s/{{id}}", partial(self.put, kind), write)
            router.add("GET", f"/{kind}s/{{id}}", partial(self.get, kind), read)
            router.add("POST", f"/{kind}s/{{id}}/retry-onboarding", partial(self.retry_onboarding, kind), write)
            for verb, approve in (("approve", True), ("decline", False)):
                route = partial(self.decide_bank_change, kind, approve=approve)
                router.add("POST", f"/{kind}s/{{id}}/bank-change/{verb}", route, staff("bank-changes:approve"))
        router.add("GET", "/drivers/{id}/may-go-online", self.may_go_online, read)

    async def put(self, kind: PayeeKind, call: Call) -> bytes:
        key, body = call.payee_key(kind), await call.body(PAYEE)
        return await self.submit(call, *read_payee(kind, body, partial(self.personal.reference, key)))

    async def submit(self, call: Call, profile: Profile, details: PayeeDetails) -> bytes:
        key, requested_by = call.key, call.principal.id
        await self.personal.save(key, profile)  # first, so that the command's reference always leads somewhere
        command = PutPayee(caller=self.engine.caller(), details=details, policy=self.policy, requested_by=requested_by)
        return _shown(self.payees.learn(await self.engine.ask(key, command)))

    async def get(self, kind: PayeeKind, call: Call) -> bytes:
        return _shown(await self.payees.find(call.payee_key(kind)))

    async def retry_onboarding(self, kind: PayeeKind, call: Call) -> bytes:
        key = call.payee_key(kind)
        await call.body(NO_FIELDS)
        return _shown(self.payees.learn(await self.engine.ask(key, RetryOnboarding(caller=self.engine.caller()))))

    async def decide_bank_change(self, kind: PayeeKind, call: Call, *, approve: bool) -> bytes:
        key, body = call.payee_key(kind), await call.body(admin.BANK_DECISION)
        command = admin.bank_decision(body, self.engine.caller(), call.principal.id, approve=approve)
        return _shown(self.payees.learn(await self.engine.ask(key, command)))

    async def may_go_online(self, call: Call) -> bytes:
        driver = await self.payees.find(call.payee_key("driver"))
        if driver.status != "active":
            raise Refusal(403, "bank_details_required", "Please fix your bank details in the app before going online")
        if not driver.approved:
            raise Refusal(409, "DRIVER_UNAVAILABLE", "The driver is not approved")
        return to_json({"id": driver.id, "may_go_online": True})


def _shown(payee: PayeeAccount) -> bytes:
    return to_json(
        {
            "id": payee.id,
            "name": payee.name,
            "vendor_id": payee.vendor_id or None,
            "approved": payee.approved,
            "open": payee.open,
            "account": {
                "id": payee.razorpay_account_id or None,
                "status": payee.status,
                "kyc_status": payee.kyc_status or None,
                "banking_status": payee.banking_status or None,
                "business_type": payee.business_type or None,
                "bank_last4": payee.bank_last4 or None,
                "last_error": payee.last_error or None,
            },
            "bank_change": payee.bank_change or None,
            "updated_at": timestamp(datetime.fromtimestamp(payee.updated_ms / 1000, UTC)),
        }
    )
