"""How a linked account gets from `needs_clarification` to `activated`, and how it is shown on the way."""

from splitroute_simulator import objections, shapes
from splitroute_simulator.entities import Account, ActivationStatus, Product
from splitroute_simulator.protocol import Json
from splitroute_simulator.world import World

BANK_FIELDS = ("account_number", "ifsc_code", "beneficiary_name")


def ensure_product(world: World, account: Account) -> Product:
    if account.product is None:
        account.product = Product(id=world.new_id("acc_prd_"), terms_id=world.new_id("tnc_"), requested_at=world.now)
    return account.product


def review_if_complete(world: World, account: Account) -> None:
    product = account.product
    if product and product.activation_status != "suspended" and not _requirements(account, product):
        set_status(world, account, "under_review")
        world.schedule("finish_review", account.id, world.switches.activation_delay_s)


def finish_review(world: World, account_id: str) -> None:
    account = world.state.accounts[account_id]
    objections.raise_waiting(world, account)
    passes = world.switches.bank_check_passes and not objections.standing(account)
    set_status(world, account, "activated" if passes else "needs_clarification")


def object_to(world: World, email: str, field: objections.KycField) -> None:
    """An account that is active is queried at once. Any other, even one not yet opened, at its next review."""
    world.state.objections_by_email.setdefault(email.lower(), []).append(field)
    account_id = world.state.account_id_by_email.get(email.lower())
    if account_id and world.state.accounts[account_id].activation_status == "activated":
        finish_review(world, account_id)


def set_status(world: World, account: Account, status: ActivationStatus, *, webhook: bool = True) -> None:
    world.cancel("finish_review", account.id)
    product = ensure_product(world, account)
    product.activation_status = status
    product.bank_check_failed = status == "needs_clarification" and not objections.standing(account)
    if not webhook or status == "requested":
        return
    if status == "suspended":
        entity = account_shape(world, account) | {"id": account.id.removeprefix("acc_")}
        world.emit_payload("account.suspended", account.id, {"account": {"entity": entity}})
        return
    requirements = _requirements(account, product)
    merchant_product = {
        "entity": {"id": product.id, "merchant_id": account.id, "activation_status": status},
        "data": {"requirements": requirements} if requirements else [],
    }
    world.emit_payload(f"product.route.{status}", account.id, {"merchant_product": merchant_product})


def account_shape(world: World, account: Account) -> Json:
    shape = {
        "id": account.id,
        "status": "suspended" if account.activation_status == "suspended" else "created",
        **account.details,
        "notes": shapes.notes(account.notes),
        "created_at": int(account.created_at),
    }
    if world.switches.account_echo_differs:
        shape["phone"] = "+91" + str(account.details["phone"])[-10:]
        if shape["business_type"] == "individual":
            shape["business_type"] = "not_yet_registered"
    return shape


def product_shape(account: Account, product: Product) -> Json:
    return {
        "id": product.id,
        "account_id": account.id,
        "product_name": "route",
        "activation_status": product.activation_status,
        "requested_at": int(product.requested_at),
        "requested_configuration": [],
        "active_configuration": {"settlements": dict.fromkeys(BANK_FIELDS) | product.settlements},
        "tnc": {"id": product.terms_id, "accepted": True, "accepted_at": int(product.requested_at)},
        "requirements": _requirements(account, product),
    }


def _requirements(account: Account, product: Product) -> list[Json]:
    if product.activation_status != "needs_clarification":
        return []
    product_url = f"/accounts/{account.id}/products/{product.id}"
    stakeholders_url = f"/accounts/{account.id}/stakeholders"
    bank_reason = "needs_clarification" if product.bank_check_failed else "field_missing"
    wanted = [
        (f"settlements.{field}", product_url, bank_reason)
        for field in BANK_FIELDS
        if product.bank_check_failed or field not in product.settlements
    ]
    if account.stakeholder is None:
        wanted.append(("name", stakeholders_url, "field_missing"))
    if account.details["business_type"] == "individual" and not (account.stakeholder or {}).get("kyc"):
        wanted.append(("kyc.pan", stakeholders_url, "field_missing"))
    for field in objections.standing(account):
        url = stakeholders_url if field in objections.STAKEHOLDER_FIELDS else f"/accounts/{account.id}"
        wanted.append((field, product_url if field.startswith("settlements.") else url, "needs_clarification"))
    return [
        {"field_reference": field, "resolution_url": url, "reason_code": reason, "status": "required"}
        for field, url, reason in wanted
    ]
