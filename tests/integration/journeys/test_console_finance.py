"""The console's finance forms, on every real service."""

import asyncio
import csv
import io
import secrets

import aiohttp
import openpyxl
import pytest

from integration.client import REFERENCE
from integration.journeys.test_console import MARKUP, is_only_text
from integration.waiting import eventually


@pytest.fixture
async def own(client):
    """The id of a restaurant and a driver that no other journey meets."""
    own = secrets.token_hex(3)
    await asyncio.gather(client.onboard(f"restaurants/{own}"), client.onboard(f"drivers/{own}"))
    return own


@pytest.fixture
async def finance(visitor):
    return await visitor("finance")


async def test_a_previewed_refund_is_paid_once_and_a_charge_and_a_wasted_trip_follow(client, visitor, own, order_id):
    support, address = await visitor("support"), f"orders/{order_id}"
    await client.pay(await client.check_out(order_id, REFERENCE, own))
    await client.once_held(address)
    await support.open_when(address, "Refund a part")
    form = await support.open(f"{address}/amounts/refund_part")

    refused = await support.submit(form, "/refund_part", amount_paise="551", borne_by="pro_rata", reason=MARKUP)
    assert (refused.status, "What will happen" in refused.text) == (422, False)
    preview = await support.submit(refused, "/refund_part", amount_paise="Rs 110", borne_by="restaurant")
    assert "The restaurant will bear ₹110.00" in preview.text
    assert is_only_text(preview)
    assert (await support.submit(preview, "/refund_part", amount_paise="111")).status == 409
    assert (await client.call("GET", address))["partial_refunds"] == []
    assert "Done: refund a part" in (await support.submit(preview, "/refund_part")).text
    assert "done already" in (await support.submit(preview, "/refund_part")).text
    order = await client.get(address, lambda order: [r["status"] for r in order["refunds"]] == ["success"])
    assert [(part["amount_paise"], part["reason"]) for part in order["partial_refunds"]] == [(11_000, MARKUP)]

    await client.call("POST", f"{address}/accept")
    await client.call("POST", f"{address}/assign-driver", {"driver_id": own})
    form = await support.open(f"{address}/amounts/cancel")
    preview = await support.submit(form, "/cancel", charge_paise="40", reason="Too late")
    assert "₹40.00 will be kept as a charge" in preview.text
    assert "Done: cancel with a charge" in (await support.submit(preview, "/cancel")).text
    form = await support.open(f"{address}/amounts/compensate")
    typed = {"amount_paise": "25", "to": "driver", "borne_by": "platform", "reason": "A wasted trip"}
    preview = await support.submit(form, "/compensate", typed)
    assert f"₹25.00 will be added to the balance of drivers/{own}" in preview.text
    await support.submit(preview, "/compensate")

    await support.open_when(f"drivers/{own}", "Available to pay out₹25.00")
    await eventually(
        client.records,
        lambda now: (
            [r["amount"] for r in now["refunds"] if r["payment_id"] == order["razorpay_payment_id"]] == [11_000, 40_000]
        ),
    )


async def test_an_adjustment_is_paid_by_bank_file_and_shows_on_the_statement(cluster, client, visitor, finance, own):
    second, payee = await visitor("admin"), f"drivers/{own}"
    for side, amount in (("credit", "1,300"), ("debit", "65.5")):
        await finance.submit(await finance.open(payee), "/adjust", side=side, amount_paise=amount, reason=MARKUP)
        await second.submit(await second.open(payee), "/approve")
    frozen = await finance.submit(await finance.open_when(payee, "pay out₹1,234.50"), "/freeze", reason="A query")
    assert (await client.call("GET", f"{payee}/balance"))["frozen"]
    await finance.submit(frozen, "/freeze", reason="Answered")
    assert "Adjust the balance" not in (await (await visitor("support")).open(payee)).text

    # The form takes every payee, and so would pay other journeys' too.
    run = await (await cluster.staff(client, "finance")).call(
        "POST", "payout-runs", {"method": "bank_file", "payees": [payee]}
    )
    address = f"payouts/{run['id']}"
    await finance.submit(await finance.open_when(address, "Previewed"), "/request")
    await second.submit(await second.open(address), "/approve")
    page = await finance.open_when(address, "Awaiting the bank")
    file = await finance.submit(page, "/file", format="csv")
    [line] = csv.DictReader(file.html.splitlines())
    assert (line["Amount"], file.headers["Content-Disposition"]) == (
        "1234.50",
        f'attachment; filename="{run["id"]}.csv"',
    )

    upload = aiohttp.FormData({"csrf": finance.csrf})
    book = openpyxl.Workbook()
    for row in (["Ref No.", "UTR", "Amount"], [line["Reference"], "N1234567", 1234.5], ["R2", "#N/A"]):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    upload.add_field("file", saved.getvalue(), filename="a")
    tried = await finance.request("POST", f"{address}/answer", upload)
    assert (await client.call("GET", f"{payee}/balance"))["payouts"][0]["status"] == "sending"
    assert "No status was read" in tried.text
    recorded = (await finance.submit(tried, "/record")).text
    assert ("This is recorded" in recorded, "holds a formula's error" in recorded) == (True, True)
    assert is_only_text(await finance.open_when(f"{payee}/statement", "N1234567"))
    assert "1234.50" in (await finance.open(f"{payee}/statement?format=csv")).html

    form = await finance.open(f"{address}/lines/{line['Reference']}")
    assert (await finance.submit(form, line["Reference"])).status == 422
    assert "is returned" in (await finance.submit(form, line["Reference"], error="Account closed")).text
    assert (await client.call("GET", f"{payee}/balance"))["balance_paise"] == 123_450


async def test_a_rate_is_previewed_saved_followed_by_another_and_quoted(client, finance, own):
    address, book = f"rules/edit?kind=commission&restaurant={own}", f"rules/commission/restaurants/{own}"
    refused = await finance.submit(await finance.open(address), "/edit", percent="51")
    assert (refused.status, "Percent must be a number from 0 to 50" in refused.text) == (422, True)

    for count, typed in enumerate(({"percent": "12.5 %"}, {"percent": "20", "from": "2090-04-01"})):
        preview = await finance.submit(await finance.open(address), "/edit", typed)
        assert len((await client.call("GET", book))["rules"]) == count
        assert "Saved" in (await finance.submit(preview, "/edit", step="save")).text

    for at, commission in (("", "₹50.00"), ("2090-04-01", "₹80.00")):
        assert (
            f"Commission{commission}" in (await finance.open(f"rules/quote?food=400&restaurant_id={own}&at={at}")).text
        )
    assert (await finance.open("rules/quote?food=4,00")).status == 422


async def test_reports_name_a_bad_day_and_keep_pans_from_support(visitor, finance):
    support = await visitor("support")

    assert "From must not be after to" in (await finance.open("reports?from=2030-02-01&to=2030-01-01")).text
    assert ["TDS by PAN" in (await who.open("reports")).text for who in (finance, support)] == [True, False]
    assert [(await who.open("reports/tds?format=csv")).status for who in (finance, support)] == [200, 403]
    refused = await finance.submit(await finance.open("reports"), "/close", through="2099-01-01", understood="on")
    assert (refused.status, "a day that has ended" in refused.text) == (422, True)
