"""What the engine keeps about an order or payee, and for how long."""

import copy
from pathlib import Path

import msgspec
import pytest

from rules.marketplace import refused
from splitroute_engine import decide as engine
from splitroute_engine.order.state import Order
from splitroute_engine.payee.state import Payee
from splitroute_schemas import commands
from splitroute_schemas.state import pack, unpack

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def wait_days(marketplace):
    marketplace.world.payees_rest_from_ms = marketplace.clock.now_ms
    return lambda days: marketplace.wait(days=days)


def test_the_same_state_and_input_always_give_the_same_decision(marketplace, monkeypatch):
    decide, decisions = engine.decide, []

    def remember(key, saved, given, now_ms):
        arguments = key, saved, unpack(pack(given), type(given)), now_ms
        decisions.append((arguments, decide(key, saved, given, now_ms)))
        assert given == arguments[2]
        return copy.deepcopy(decisions[-1][1])  # its messages are stamped on their way out

    monkeypatch.setattr(engine, "decide", remember)
    marketplace.payee("drivers/d3").put()
    for steps in ("pay accept assign reassign deliver", "pay assign reject", "pay"):
        marketplace.play(steps, wallet=10_000)
    marketplace.wait(hours=1)

    assert len(decisions) > 50
    assert [decide(*arguments) for arguments, _ in reversed(decisions)] == [made for _, made in reversed(decisions)]


@pytest.mark.parametrize("steps", ["pay accept assign deliver", "pay reject", "check_out cancel"])
def test_a_settled_order_is_deleted_after_200_days(marketplace, wait_days, steps):
    order = marketplace.play(steps)
    wait_days(199.9)
    assert order.saved_state()

    wait_days(0.2)
    assert not order.saved_state()
    with refused("ORDER_NOT_FOUND"):
        order.ask(commands.Describe)


def test_an_order_with_a_hold_is_never_deleted(marketplace, wait_days):
    order = marketplace.play("pay accept assign pick_up")
    wait_days(1000)

    assert order.saved_state()


@pytest.mark.parametrize(
    ("steps", "changes", "restaurant", "driver"),
    [
        pytest.param("pay accept assign deliver", {"wallet": 10_000}, 10_000, 0, id="a payee is owed"),
        pytest.param("accept assign deliver", {"payment_method": "cash_on_delivery"}, 45_500, -50_000, id="cash held"),
    ],
)
def test_a_debt_outlives_its_order_in_the_payees_balance(marketplace, wait_days, steps, changes, restaurant, driver):
    order = marketplace.play(steps, **changes)
    wait_days(1000)

    assert not order.saved_state()
    assert (marketplace.restaurant.balance, marketplace.driver.balance) == (restaurant, driver)


def test_a_disputed_order_is_never_deleted_since_a_loss_can_be_appealed(marketplace, wait_days):
    order = marketplace.play("pay accept assign deliver dispute")
    order.dispute_becomes("lost")
    wait_days(1000)

    assert order.saved_state()


def test_a_state_that_outgrows_its_limit_raises_so_that_its_input_is_parked(marketplace):
    order = marketplace.play("pay")
    saved = order.saved_state()

    with pytest.raises(engine.StateTooLarge):
        order.ask(commands.Cancel, by="admin", reason="x" * engine.STATE_BYTES_MAX)
    assert order.saved_state() == saved


@pytest.mark.parametrize(("name", "state_type"), [("order", Order), ("payee", Payee)])
def test_a_state_stored_by_the_first_release_opens_whole(name, state_type):
    """Every field in these files is set, to an arbitrary value. Never make them anew: a rename must fail here."""
    stored = bytes.fromhex((STORED / f"{name}.hex").read_text())
    then, now = (dict(fields(msgspec.msgpack.decode(data))) for data in (stored, pack(unpack(stored, state_type))))

    assert {path: now.get(path, "lost") for path in then} == then


def fields(value, path=""):
    if isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields(inner, f"{path}/{name}")
    else:
        yield path, value
