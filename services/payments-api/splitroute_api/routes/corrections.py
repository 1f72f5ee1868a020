"""Staff read a payee's stored details, and correct those that Razorpay or our own checks have refused."""

from dataclasses import dataclass
from functools import partial
from typing import get_args

from msgspec.structs import replace

from splitroute_api.access.audit import Audit
from splitroute_api.access.rules import staff
from splitroute_api.bodies.correction import CORRECTION, masked, merged
from splitroute_api.bodies.payee import read_payee
from splitroute_api.http.answers import to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.refusal import Refusal
from splitroute_api.routes.payees import PayeeRoutes
from splitroute_common.personal import Bank, Profile
from splitroute_schemas.events import PayeeAccount, PayeeKind

_BANK_FIELDS = tuple(f"bank.{name}" for name in Bank.__struct_fields__)


@dataclass(frozen=True)
class CorrectionRoutes:
    payee_routes: PayeeRoutes
    audit: Audit

    def add_to(self, router: Router) -> None:
        for kind in get_args(PayeeKind):
            router.add("GET", f"/{kind}s/{{id}}/details", partial(self.get, kind), staff("payees:read"))
            router.add("PATCH", f"/{kind}s/{{id}}/details", partial(self.correct, kind), staff("payees:write"))

    async def get(self, kind: PayeeKind, call: Call) -> bytes:
        key = call.payee_key(kind)
        account, profile = await self._stored(key)
        shown = masked(profile)
        shown["bank"]["in_use"] = self._bank_is_in_use(key, account, profile)
        return to_json(shown | {"adopted": bool(account.adopt_account_id)})

    async def correct(self, kind: PayeeKind, call: Call) -> bytes:
        key, corrections = call.payee_key(kind), (await call.body(CORRECTION)).given()
        if not corrections:
            raise Refusal(422, "MISSING_FIELD", "Send at least one field to correct")
        account, stored = await self._stored(key)
        body = merged(account, stored, corrections)
        profile, details = read_payee(kind, body, partial(self.payee_routes.personal.reference, key))
        if account.razorpay_account_id:
            _refuse_fixed_fields(stored, profile)
        if not self._bank_is_in_use(key, account, stored):
            # The stored bank is waiting or was declined. It must not be asked for again unseen, whole or in part.
            missing = [field for field in _BANK_FIELDS if field not in corrections]
            if len(missing) == len(_BANK_FIELDS):
                details = replace(details, bank_ref="", bank_last4="")  # so that the engine keeps the one in use
            elif missing:
                message = f"{missing[0]} is required, since the stored bank is not the one in use"
                raise Refusal(422, "MISSING_FIELD", message, missing[0])
        before, after = {"status": account.status}, {"fields": sorted(corrections)}
        await self.audit.record(call, "payee.correct", key, before, after)
        return await self.payee_routes.submit(call, profile, details)

    async def _stored(self, key: str) -> tuple[PayeeAccount, Profile]:
        account = await self.payee_routes.payees.latest(key)
        profile = await self.payee_routes.personal.load(account.profile_ref, Profile)
        if profile is None:
            raise Refusal(404, "DETAILS_NOT_FOUND", "The payee's details are no longer stored: put the payee again")
        return account, profile

    def _bank_is_in_use(self, key: str, account: PayeeAccount, profile: Profile) -> bool:
        if not account.bank_ref:  # it has no bank, or has not been published since an upgrade
            return account.bank_last4 == profile.bank.account_number[-4:]
        return account.bank_ref == self.payee_routes.personal.reference(key, profile.bank)


def _refuse_fixed_fields(stored: Profile, profile: Profile) -> None:
    for field, before, after in (
        ("email", stored.email, profile.email),
        ("business.type", stored.business_type, profile.business_type),
    ):
        if after != before:
            raise Refusal(409, "ACCOUNT_CHANGE_REFUSED", f"Razorpay cannot change an account's {field}", field)
