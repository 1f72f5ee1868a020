"""Changes to a linked account or its stakeholder, which are taken only between reviews."""

import msgspec

from splitroute_simulator import onboarding, shapes
from splitroute_simulator.api.accounts import (
    FORM_LOCKED,
    NewAccount,
    NewStakeholder,
    check_stakeholder,
    checked_details,
    find_account,
)
from splitroute_simulator.api.call import BodyT, Call
from splitroute_simulator.entities import Account
from splitroute_simulator.protocol import ID_NOT_FOUND, Json, Refusal
from splitroute_simulator.world import World


def update_account(world: World, call: Call) -> Json:
    account = _editable(world, call)
    held = account.details | {"notes": account.notes}
    body = _amended(held, call, NewAccount, fixed=("type", "email", "business_type"))
    account.details, account.notes = checked_details(body), body.notes
    onboarding.review_if_complete(world, account)
    return onboarding.account_shape(world, account)


def fetch_stakeholder(world: World, call: Call) -> Json:
    stakeholder = find_account(world, call.ids[0]).stakeholder
    if stakeholder is None or stakeholder["id"] != call.ids[1]:
        raise Refusal(ID_NOT_FOUND)
    return stakeholder


def update_stakeholder(world: World, call: Call) -> Json:
    stakeholder, account = fetch_stakeholder(world, call), _editable(world, call)
    held = {name: stakeholder[name] for name in NewStakeholder.__struct_fields__ if stakeholder.get(name)}
    body = _amended(held, call, NewStakeholder, fixed=("email",))
    check_stakeholder(body)
    account.stakeholder = amended = {**stakeholder, **msgspec.to_builtins(body), "notes": shapes.notes(body.notes)}
    onboarding.review_if_complete(world, account)
    return amended


def _editable(world: World, call: Call) -> Account:
    account = find_account(world, call.ids[0])
    if account.activation_status in ("under_review", "activated", "suspended"):
        raise Refusal(FORM_LOCKED)
    return account


def _amended(held: Json, call: Call, body_type: type[BodyT], fixed: tuple[str, ...]) -> BodyT:
    """What is held with the call's changes, which must still be a body that could have created it."""
    changes = call.parse(Json)
    for name in fixed:
        if name in changes:
            raise Refusal(f"{name} is/are not required and should not be sent", field=name)
    return msgspec.structs.replace(call, body=msgspec.json.encode(_merged(held, changes))).parse(body_type)


def _merged(held: Json, changes: Json) -> Json:
    merged = held | changes
    for name, value in changes.items():
        if isinstance(value, dict) and isinstance(held.get(name), dict):
            merged[name] = _merged(held[name], value)
    return merged
