"""How a linked account gets from `needs_clarification` to `activated`, and how it is shown on the way."""

from splitroute_simulator import shapes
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
    status: ActivationStatus = "activated" if world.switches.bank_check_passes else "needs_clarification"
    set_status(world, world.state.accounts[account_id], status)


def set_status(world: World, account: Account, status: ActivationStatus, *, webhook: bool = True) -> None:
    world.cancel("finish_review", account.id)
    product = ensure_product(world, account)
    product.activation_status = status
    product.bank_check_failed = status == "needs_clarification"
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
    return [
        {"field_reference": field, "resolution_url": url, "reason_code": reason, "status": "required"}
        for field, url, reason in wanted
    ]
