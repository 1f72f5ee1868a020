"""Razorpay's onboarding calls. Each recognises the traces of an earlier attempt whose answer was lost."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from splitroute_common.personal import Profile
from splitroute_common.razorpay.caller import Handler, result_of
from splitroute_common.razorpay.client import Razorpay
from splitroute_common.razorpay.entities import PAYEE_NOTE, Account, Collection, Entity, Product
from splitroute_common.razorpay.errors import Deferred, Refused
from splitroute_schemas import calls
from splitroute_schemas.calls import Call, CallResult
from splitroute_schemas.facts import AccountFact

_EMAIL_TAKEN = re.compile(r"email already exists for account\W+(?:acc_)?(\w{14})", re.IGNORECASE)
_LOCKED = "locked for editing"
_IN_REVIEW = "Razorpay takes no change until its review has ended"
_CORRECTABLE = ("phone", "legal_business_name", "contact_name", "profile", "legal_info", "name", "kyc")
_CATEGORIES = {"restaurants": ("food", "restaurant"), "drivers": ("logistics", "courier")}


class _Configuration(msgspec.Struct):
    settlements: dict[str, Any] | list[Any] | None = None


class _ConfiguredProduct(Product):
    active_configuration: _Configuration | list[Any] | None = None


class AccountCalls:
    def __init__(self, razorpay: Razorpay, profile: Callable[[str], Awaitable[Profile]]) -> None:
        self._razorpay = razorpay
        self._profile = profile

    def handlers(self) -> dict[type[Call], Handler]:
        return {
            calls.CreateAccount: self.create_account,
            calls.CreateStakeholder: self.create_stakeholder,
            calls.CorrectKyc: self.correct_kyc,
            calls.RequestProduct: self.request_product,
            calls.SetBank: self.set_bank,
            calls.FetchAccount: self.fetch_account,
        }

    async def create_account(self, payee_key: str, call: calls.CreateAccount) -> CallResult:
        body = _account_body(payee_key, await self._profile(call.profile_ref))
        try:
            account = await self._razorpay.post("/v2/accounts", body, Account)
        except Refused as refusal:
            taken = _EMAIL_TAKEN.search(str(refusal))
            if taken is None:
                raise
            account = await self._razorpay.get(f"/v2/accounts/acc_{taken[1]}", Account)
            if account.note(PAYEE_NOTE) != payee_key:
                raise Refused("email: another Razorpay account already uses this address") from refusal
        return result_of(call, accounts=[account.fact()])

    async def create_stakeholder(self, _: str, call: calls.CreateStakeholder) -> CallResult:
        profile, path = await self._profile(call.profile_ref), f"/v2/accounts/{call.account_id}/stakeholders"
        try:
            stakeholder = await self._razorpay.post(path, _stakeholder_body(profile), Entity)
        except Refused as refusal:
            if not refusal.says("cannot be more than one"):
                raise
            existing = await self._razorpay.get(path, Collection[Entity])
            if not existing.items:
                raise Deferred("Razorpay does not list the account's stakeholder yet") from refusal
            stakeholder = existing.items[0]
        return result_of(call, accounts=[AccountFact(id=call.account_id, stakeholder_id=stakeholder.id)])

    async def correct_kyc(self, payee_key: str, call: calls.CorrectKyc) -> CallResult:
        """Sends only what Razorpay does not hold, so a repeat changes nothing and a review cannot lock it out."""
        profile, path = await self._profile(call.profile_ref), f"/v2/accounts/{call.account_id}"
        product_path = f"{path}/products/{call.product_id}"
        try:
            await self._amend(path, _account_body(payee_key, profile))
            await self._amend(f"{path}/stakeholders/{call.stakeholder_id}", _stakeholder_body(profile))
        except Refused as refusal:
            if not (refusal.says(_LOCKED) and call.product_id):
                raise
            product = await self._razorpay.get(product_path, Product)
            if product.activation_status not in ("under_review", "activated"):
                raise
            return result_of(call, "blocked", _IN_REVIEW, accounts=[product.fact()])
        facts = [(await self._razorpay.get(product_path, Product)).fact()] if call.product_id else []
        return result_of(call, accounts=facts)

    async def _amend(self, path: str, ours: dict[str, Any]) -> None:
        held = await self._razorpay.get(path, dict[str, Any])
        if isinstance(phone := held.get("phone"), str):
            held["phone"] = phone.removeprefix("+91")
        if changes := {
            name: ours[name] for name in _CORRECTABLE if name in ours and _differs(ours[name], held.get(name))
        }:
            await self._razorpay.patch(path, changes, Entity)

    async def request_product(self, _: str, call: calls.RequestProduct) -> CallResult:
        body = {"product_name": "route", "tnc_accepted": True}
        product = await self._razorpay.post(f"/v2/accounts/{call.account_id}/products", body, Product)
        return result_of(call, accounts=[product.fact()])

    async def set_bank(self, _: str, call: calls.SetBank) -> CallResult:
        bank = (await self._profile(call.profile_ref)).bank
        path = f"/v2/accounts/{call.account_id}/products/{call.product_id}"
        ours = {"account_number": bank.account_number, "ifsc_code": bank.ifsc}
        body = {"settlements": ours | {"beneficiary_name": bank.beneficiary_name}, "tnc_accepted": True}
        try:
            product = await self._razorpay.patch(path, body, _ConfiguredProduct)
        except Refused as refusal:
            if not refusal.says(_LOCKED):
                raise
            product = await self._razorpay.get(path, _ConfiguredProduct)
            held = getattr(product.active_configuration, "settlements", None)
            if not isinstance(held, dict) or any(held.get(name) != value for name, value in ours.items()):
                if product.activation_status != "under_review":
                    raise
                return result_of(call, "blocked", _IN_REVIEW, accounts=[product.fact()])
        return result_of(call, accounts=[product.fact()])

    async def fetch_account(self, _: str, call: calls.FetchAccount) -> CallResult:
        path = f"/v2/accounts/{call.account_id}"
        fact = (await self._razorpay.get(path, Account)).fact()
        if call.product_id:
            product = (await self._razorpay.get(f"{path}/products/{call.product_id}", Product)).fact()
            fact = msgspec.structs.replace(product, id=fact.id, suspended=fact.suspended)
        return result_of(call, accounts=[fact])


def _differs(ours: object, held: object) -> bool:
    """Razorpay adds fields of its own, and gives some digits back as numbers."""
    if isinstance(ours, dict):
        return not isinstance(held, dict) or any(_differs(value, held.get(name)) for name, value in ours.items())
    return ours != str(held)


def _stakeholder_body(profile: Profile) -> dict[str, Any]:
    kyc = {"kyc": {"pan": profile.pan}} if profile.pan else {}
    return {"name": profile.contact_name, "email": profile.email, **kyc}


def _account_body(payee_key: str, profile: Profile) -> dict[str, Any]:
    category, subcategory = _CATEGORIES[payee_key.partition("/")[0]]
    address = profile.address
    registered = {
        "street1": address.street,
        "street2": address.city,  # required, and the platform keeps one line
        "city": address.city,
        "state": address.state.upper(),
        "postal_code": address.postal_code,
        "country": "IN",
    }
    # A person's PAN is refused here: it belongs on the stakeholder.
    legal_info = {name: value for name, value in (("pan", profile.business_pan), ("gst", profile.gstin)) if value}
    return {
        "type": "route",
        "email": profile.email,
        "phone": profile.phone,
        "legal_business_name": profile.legal_business_name,
        "business_type": profile.business_type,
        "contact_name": profile.contact_name,
        "profile": {"category": category, "subcategory": subcategory, "addresses": {"registered": registered}},
        "notes": {PAYEE_NOTE: payee_key},
        **({"legal_info": legal_info} if legal_info else {}),
    }
