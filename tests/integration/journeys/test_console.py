"""The console's forms, on every real service."""

from urllib.parse import quote

import pytest

from integration.client import Client, order_body, payee_body

MARKUP = "<b id=x>\"bold'</b>{{7*7}}"


def is_only_text(page):
    """It also checks what the CSP would forbid."""
    inline = [tag for tag, given in page.tags if any(name == "style" or name[:2] == "on" for name in given)]
    inline += [tag for tag, given in page.tags if tag in ("b", "style") or (tag == "script" and "src" not in given)]
    return inline == [] and MARKUP in page.text


@pytest.fixture
async def admin(visitor):
    return await visitor("admin")


@pytest.fixture
async def staff(cluster, client):
    return await cluster.staff(client, "viewer")


async def test_an_order_is_canceled_and_its_failed_refund_is_worked_through(client, staff, visitor, admin, order_id):
    order_id += "#1"
    address = f"orders/{quote(order_id)}"
    await client.call("PUT", address, order_body() | {"number": MARKUP, "customer": {"phone": "9000054321"}})
    checkout = await client.call("POST", "payment/create-order", {"order_id": order_id})
    await admin.open_when(address, "has not paid the ₹550.00")
    stale = await admin.open(f"{address}/actions/cancel")
    await client.pay(checkout["razorpay_order_id"])
    await client.once_held(address)
    page = await admin.open_when(address, "Razorpay holds ₹455.00")
    assert "Cancel the order" not in (await (await visitor("viewer")).open(address)).text
    assert (await admin.submit(page, "/search", q="+91 90000 54321")).url == page.url

    preview = await admin.submit(stale, "/cancel", reason=MARKUP)
    assert (preview.status, "₹550.00 will be refunded" in preview.text) == (409, True)
    await client.simulator("POST", "faults", {"route": "POST /v1/payments/{id}/refund", "kind": "refuse"})
    await admin.submit(preview, "/cancel")  # with the reason that was typed before
    await client.get(address, lambda order: [t["status"] for t in order["transfers"]] == ["reversed"])
    page = await admin.open_when(address, "With support for")
    assert is_only_text(page)
    assert (await client.call("GET", address))["cancel_reason"] == MARKUP
    assert "not possible now" in (await admin.open(f"{address}/actions/cancel")).text

    by_hand = await admin.open(f"{address}/actions/refund_by_hand")
    mistyped = await admin.submit(by_hand, "/refund_by_hand", notes=MARKUP, amount_paise="5,50")
    assert (mistyped.status, "Type an amount in rupees" in mistyped.text) == (422, True)
    await admin.submit(mistyped, "/refund_by_hand", amount_paise="Rs. 550")
    [approval] = (await staff.call("GET", f"admin/approvals?subject={quote(order_id)}"))["approvals"]
    waiting = await admin.open("approvals")
    assert is_only_text(waiting)
    assert "Declined" in (await admin.submit(waiting, f"{approval['id']}/decline")).text

    [item] = (await staff.call("GET", f"operations/{address}"))["attention"]
    queue = await admin.open("attention?kind=refund_failed")
    unknown = await admin.submit(queue, f"/{item['id']}/assign", assignee="nobody-at-all")
    assert (unknown.status, 'value="nobody-at-all"' in unknown.html) == (422, True)
    await admin.submit(queue, f"/{item['id']}/assign")
    mine = await admin.open("attention?assignee=admin-console")
    assert "Retried 1" in (await admin.submit(mine, "attention/retry")).text
    await staff.get(f"operations/{address}", lambda page: any(line["kind"] == "webhook" for line in page["timeline"]))
    page = await admin.open_when(f"{address}?timeline=all", "₹550.00 was refunded to the customer")

    replay = next(given["href"] for _, given in page.tags if "replay?" in given.get("href", ""))
    assert "Replayed" in (await admin.submit(await admin.open(replay), "/replay")).text
    for each in ("orders", "search?q=c1", "restaurants/r1", f"audit?subject={quote(order_id)}"):
        assert is_only_text(await admin.open(each)), each


async def test_a_payee_is_corrected_rebanked_and_erased(client, staff, visitor, admin):
    key, finance = "drivers/console", await visitor("finance")
    await client.call("PUT", key, payee_body(key, pan="wrong") | {"name": MARKUP, "contact_name": "Example Rider"})
    page = await admin.open_when(key, "Account action required.")
    assert is_only_text(page)
    assert is_only_text(await admin.open("payees?status=action_required"))
    assert is_only_text(await admin.request("POST", f"{key}/retry", {"csrf": admin.csrf}, **{"X-Fragment": "1"}))
    [item] = (await staff.call("GET", f"operations/{key}"))["attention"]
    await admin.submit(await admin.open("attention?kind=account_action_required"), f"/{item['id']}/close", note=MARKUP)
    assert is_only_text(await admin.open("attention?closed=true"))

    form = await admin.open(f"{key}/correct")
    assert "000123456789" not in form.html
    assert "Nothing was changed" in (await admin.submit(form, "/correct")).text
    await admin.submit(form, "/correct", pan="AAAPA0000A", name="Example Rider")
    await client.get(key, lambda payee: payee["account"]["status"] == "active")

    await admin.submit(await admin.open(f"{key}/correct"), "/correct", {"bank.account_number": "0001 1111 0042"})
    assert "Approve" not in (await admin.open_when(key, "Withdraw")).text.replace("Approvals", "")
    assert "Declined" in (await finance.submit(await finance.open(key), "/decline")).text

    erasure = await admin.open(f"{key}/erase")
    assert "nothing was erased" in (await admin.submit(erasure, "/erase", id="another")).text
    assert "Records erased" in (await admin.submit(erasure, "/erase", id="console")).text
    assert (await client.call("GET", key))["name"] == "erased"


async def test_a_refused_table_of_slabs_keeps_what_was_typed_and_names_the_row(client, admin):
    typed = {"1.from_paise": "0", "1.to_paise": "₹1,250.5", "1.flat_paise": "9", "3.from_paise": "1,200"}
    refused = await admin.submit(
        await admin.open("settings/fees/edit?zone=Far+West"), "/edit", typed, **{"3.percent": "2%"}
    )

    assert "Row 3: “From” overlaps row 1: it must equal that slab's “Up to”" in refused.text
    assert [given["name"] for _, given in refused.tags if "aria-invalid" in given] == ["3.from_paise"]
    assert typed.items() <= refused.forms["/console/settings/fees/edit?zone=farwest"].items()

    await admin.submit(refused, "/edit", {"3.from_paise": "1250.50"})
    stored = (await client.call("GET", "settings/fee-slabs"))["zones"]["farwest"]
    assert [(slab["from_paise"], slab["flat_paise"]) for slab in stored] == [(0, 900), (125_050, None)]
    assert (await admin.submit(await admin.open("settings/fees/edit?zone=farwest"), "/edit")).status == 200
    assert (await client.call("GET", "settings/fee-slabs"))["zones"]["farwest"] == stored


async def test_settings_pauses_and_keys(client, admin):
    page, times = await admin.open("settings"), await client.call("GET", "settings/answer-times")
    assert "Saved" in (await admin.submit(page, "/answer-times")).text
    assert await client.call("GET", "settings/answer-times") == times
    await admin.submit(page, "/confirmation", mode="from", feature_enabled_from="1970-01-01T05:30")
    assert (await client.call("GET", "settings/confirmation"))["feature_enabled_from"].startswith("1970-01-01T00:00")

    paused = await admin.submit(await admin.open("lanes"), "/releases", reason=MARKUP)
    resumed = await admin.submit(paused, "/releases", reason="Checked")
    assert is_only_text(paused)
    assert ("Releases are paused" in paused.text, "Releases are running" in resumed.text) == (True, True)

    asked = await admin.submit(
        await admin.open("settings/razorpay"), "/razorpay", webhook_secret="a new webhook secret"
    )
    assert "a new webhook secret" not in asked.html
    assert "Declined" in (await admin.submit(asked, "/decline")).text

    made = await admin.submit(await admin.open("keys"), "/keys", {"name": MARKUP, "scope.books:read": "on"})
    key = made.html.split("data-copy>")[1].split("<")[0]
    holder, listed = Client(client.http, client.api_url, "", key), await admin.open("keys")
    assert (is_only_text(listed), key in listed.html) == (True, False)
    assert (await holder.request("GET", "alerts"))[0] == 200
    await admin.submit(listed, "/revoke")
    assert (await holder.request("GET", "alerts"))[0] == 401


@pytest.mark.parametrize(
    "address",
    ["orders/%2E%2E", "orders/a%2F..%2F..%2Fadmin%2Fme", "orders/%FF", "orders?cursor=x", "payees?status=x", "no/such"],
)
async def test_an_address_that_names_nothing_gets_a_page_that_says_so(admin, address):
    page = await admin.open(address)

    assert page.status in (404, 422)
    assert "Go to the overview" in page.text
