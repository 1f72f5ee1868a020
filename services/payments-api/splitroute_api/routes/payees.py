"""Restaurants and drivers, and their linked accounts."""

from dataclasses import dataclass
from functools import partial
from typing import get_args

from splitroute_api import payee_names
from splitroute_api.access.audit import Audit
from splitroute_api.access.parties import payee_for
from splitroute_api.access.rules import Person, key_or_staff, staff
from splitroute_api.approvals.bank_changes import BankChanges
from splitroute_api.bodies import admin
from splitroute_api.bodies.decoding import NO_FIELDS
from splitroute_api.bodies.payee import PAYEE, read_payee
from splitroute_api.dry_run import refuse_dry_run
from splitroute_api.engine import Engine
from splitroute_api.http.answers import timestamp, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.queries import DATABASE_FAILURES, PAYEE_BALANCE
from splitroute_api.refusal import Refusal
from splitroute_common.clock import in_utc
from splitroute_common.database import Database
from splitroute_common.personal import PersonalData, Profile
from splitroute_schemas.commands import PayeeDetails, PutPayee, RetryOnboarding
from splitroute_schemas.events import PayeeAccount, PayeeKind
from splitroute_schemas.policy import PayeePolicy

_OWNERS: dict[PayeeKind, Person] = {"restaurant": "vendor", "driver": "driver"}
_BALANCE = PAYEE_BALANCE.format(party="$1")
_BALANCE_WAIT_S = 0.5


@dataclass(frozen=True)
class PayeeRoutes:
    engine: Engine
    payees: Payees
    personal: PersonalData
    policy: PayeePolicy
    banks: BankChanges
    audit: Audit
    database: Database

    def add_to(self, router: Router) -> None:
        write = key_or_staff("payees:write")
        for kind in get_args(PayeeKind):
            router.add("PUT", f"/{kind}s/{{id}}", partial(self.put, kind), write)
            router.add("GET", f"/{kind}s/{{id}}", partial(self.get, kind), key_or_staff("payees:read", _OWNERS[kind]))
            router.add("POST", f"/{kind}s/{{id}}/retry-onboarding", partial(self.retry_onboarding, kind), write)
            for verb, approve in (("approve", True), ("decline", False)):
                route = partial(self.decide_bank_change, kind, approve=approve)
                router.add("POST", f"/{kind}s/{{id}}/bank-change/{verb}", route, staff("bank-changes:approve"))
        router.add("GET", "/drivers/{id}/may-go-online", self.may_go_online, key_or_staff("payees:read", "driver"))

    async def put(self, kind: PayeeKind, call: Call) -> bytes:
        key, body = call.payee_key(kind), await call.body(PAYEE)
        profile, details = read_payee(kind, body, partial(self.personal.reference, key))
        refuse_dry_run(call)
        if call.principal.kind == "staff":
            await self.audit.record(call, "payee.put", key, self._before(key), _audited(details))
        return await self.submit(call, profile, details)

    async def submit(self, call: Call, profile: Profile, details: PayeeDetails) -> bytes:
        key, requested_by = call.key, call.principal.id
        await self.personal.save(key, profile)  # first, so that the command's reference always leads somewhere
        command = PutPayee(caller=self.engine.caller(), details=details, policy=self.policy, requested_by=requested_by)
        payee = self.payees.learn(await self.engine.ask(key, command))
        await payee_names.store(self.database, payee)
        return _shown(payee)

    async def get(self, kind: PayeeKind, call: Call) -> bytes:
        """The balance is the ledger's, and null while that is away."""
        payee = await payee_for(call.principal, self.payees, call.payee_key(kind))
        try:
            balance_paise = (await self.database.fetch(_BALANCE, call.key, timeout_s=_BALANCE_WAIT_S))[0][0]
        except DATABASE_FAILURES:
            balance_paise = None
        return _shown(payee, balance_paise=balance_paise)

    async def retry_onboarding(self, kind: PayeeKind, call: Call) -> bytes:
        key = call.payee_key(kind)
        await call.body(NO_FIELDS)
        refuse_dry_run(call)
        if call.principal.kind == "staff":
            await self.audit.record(call, "payee.retry-onboarding", key, self._before(key))
        return _shown(self.payees.learn(await self.engine.ask(key, RetryOnboarding(caller=self.engine.caller()))))

    async def decide_bank_change(self, kind: PayeeKind, call: Call, *, approve: bool) -> bytes:
        key, body = call.payee_key(kind), await call.body(admin.BANK_DECISION)
        return _shown(await self.banks.decide(call, key, admin.bank_last4(body), approve=approve))

    async def may_go_online(self, call: Call) -> bytes:
        driver = await payee_for(call.principal, self.payees, call.payee_key("driver"))
        if driver.status != "active":
            raise Refusal(403, "bank_details_required", "Please fix your bank details in the app before going online")
        if not driver.approved:
            raise Refusal(409, "DRIVER_UNAVAILABLE", "The driver is not approved")
        return to_json({"id": driver.id, "may_go_online": True})

    def _before(self, key: str) -> dict[str, object] | None:
        known = self.payees.known(key)
        return _audited(known) | {"status": known.status} if known else None


def _audited(payee: PayeeAccount | PayeeDetails) -> dict[str, object]:
    """The trail is kept for ever, so it gets no name. A new `profile_ref` shows that the personal details changed."""
    names = ("vendor_id", "approved", "open", "business_type", "bank_last4", "profile_ref")
    return {name: getattr(payee, name) for name in names}


def _shown(payee: PayeeAccount, **more: object) -> bytes:
    return to_json(
        {
            "id": payee.id,
            "name": payee.name,
            "vendor_id": payee.vendor_id or None,
            "approved": payee.approved,
            "open": payee.open,
            "frozen": payee.frozen,
            **more,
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
            "updated_at": timestamp(in_utc(payee.updated_ms)),
        }
    )
