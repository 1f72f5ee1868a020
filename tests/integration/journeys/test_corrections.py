"""Support corrects a payee's details."""

import asyncpg
import pytest

from integration.client import Refused, payee_body

RIGHT_PAN = "BBBPB1111B"


@pytest.fixture
async def support(cluster, client):
    return await cluster.staff(client, "support", "support-corrections")


async def at_gateway(client, account_id):
    [account] = [account for account in (await client.records())["accounts"] if account["id"] == account_id]
    return account


async def test_an_account_refused_for_its_pan_is_fixed_and_the_pan_is_kept_out_of_the_trail(cluster, client, support):
    key = "drivers/queried"
    await client.simulator("POST", "objections", {"email": payee_body(key)["email"], "field": "kyc.pan"})
    await client.call("PUT", key, payee_body(key))
    queried = await client.get(key, lambda payee: payee["account"]["status"] == "action_required")
    assert queried["account"]["last_error"] == "kyc.pan: needs_clarification"
    with pytest.raises(Refused, match="409 ACCOUNT_CHANGE_REFUSED"):
        await support.call("PATCH", f"{key}/details", {"email": "other@example.com"})

    await support.call("PATCH", f"{key}/details", {"pan": RIGHT_PAN.lower()})

    payee = await client.get(key, lambda payee: payee["account"]["status"] == "active")
    assert (await at_gateway(client, payee["account"]["id"]))["stakeholders"][0]["kyc"] == {"pan": RIGHT_PAN}
    assert (await support.call("GET", f"{key}/details"))["pan"] == "••••111B"
    database = await asyncpg.connect(cluster.env["SPLITROUTE_DATABASE_URL"])
    trail = await database.fetch("SELECT actor, action, before::jsonb, after::jsonb FROM audit WHERE subject = $1", key)
    await database.close()
    assert [tuple(entry) for entry in trail if entry["action"] == "payee.correct"] == [
        ("support-corrections", "payee.correct", '{"status": "action_required"}', '{"fields": ["pan"]}')
    ]
    assert [child.name for child in cluster.services if RIGHT_PAN in child.log.read_text().upper()] == []


async def test_a_new_bank_waits_for_a_second_person_and_once_declined_does_not_come_back(cluster, client, support):
    key, finance = "drivers/rebanked", await cluster.staff(client, "finance", "finance-corrections")
    account_id, details = await client.onboard(key), f"{key}/details"

    asked = await finance.call("PATCH", details, {"bank": {"account_number": "000111110042"}})

    assert (asked["bank_change"], asked["account"]["bank_last4"]) == ("requested", "6789")
    with pytest.raises(Refused, match="403 SECOND_PERSON_NEEDED"):
        await finance.call("POST", f"{key}/bank-change/approve", {"bank_last4": "0042"})
    await finance.call("POST", f"{key}/bank-change/decline", {"bank_last4": "0042"})

    assert not (await support.call("GET", details))["bank"]["in_use"]
    renamed = await support.call("PATCH", details, {"name": "Another Name"})
    assert (renamed["name"], renamed["bank_change"]) == ("Another Name", None)
    with pytest.raises(Refused, match="422 MISSING_FIELD"):
        await support.call("PATCH", details, {"bank": {"ifsc": "HDFC0000002"}})
    assert (await at_gateway(client, account_id))["settlements"]["account_number"] == "000123456789"
