"""During an upgrade, the engine and the ledger write JSON with fields that this release of the API lacks."""

import json
from types import SimpleNamespace

import msgspec
import pytest

from splitroute_api import dry_run
from splitroute_api.operations.timeline import stored_activity
from splitroute_schemas.commands import Amounts, Caller, Describe, Reply
from splitroute_schemas.narrowing import known_part
from splitroute_schemas.operations import Activity


def test_a_timeline_leaves_out_new_fields_and_new_kinds():
    entry = {"key": "o1", "id": "1", "at_ms": 5, "kind": "call", "name": "CreateRefund"}

    stored = stored_activity(json.dumps([entry | {"took_ms": 7}, entry | {"kind": "inspection"}]))

    assert stored == [Activity(**entry)]


async def test_a_dry_run_leaves_out_new_fields_at_any_depth():
    event = {"key": "o1", "sequence": 1, "name": "order_canceled", "at_ms": 5, "trace": "abc"}

    async def ask(*_):
        return Reply(data=json.dumps([{"events": [event], "calls": [["CreateRefund", 100]], "notices": []}]).encode())

    foreseen = await dry_run.foresee(SimpleNamespace(ask=ask, caller=Caller), "o1", Describe(caller=Caller()))

    assert (foreseen.events[0].name, foreseen.calls) == ("order_canceled", [("CreateRefund", 100)])


def test_a_known_field_of_the_wrong_type_is_still_an_error():
    assert known_part(b'{"food": 100, "surge": 5}', Amounts) == Amounts(food=100)
    with pytest.raises(msgspec.ValidationError):
        known_part(b'{"food": "100", "surge": 5}', Amounts)
