import pytest

PRODUCT = {"product_name": "route", "tnc_accepted": True}


def test_four_calls_then_a_review_activate_an_account(merchant):
    _, product = merchant.request_product()
    requested = merchant.get(product)

    assert requested["activation_status"] == "needs_clarification"
    assert [item["reason_code"] for item in requested["requirements"]] == ["field_missing"] * 3
    assert merchant.refusal("PATCH", product, merchant.bank_body(ifsc_code="HDFC1")) == "Invalid IFSC Code"
    assert merchant.call("PATCH", product, merchant.bank_body())["activation_status"] == "under_review"
    assert "locked" in merchant.refusal("PATCH", product, merchant.bank_body())
    merchant.wait()
    assert merchant.events() == ["product.route.under_review", "product.route.activated"]
    assert merchant.records()["accounts"][0]["settlements"] == merchant.bank_body()["settlements"]


def test_a_repeated_email_names_the_account_without_its_prefix(merchant):
    account_id, _ = merchant.request_product("kitchen@example.com")

    description = merchant.refusal("POST", "/v2/accounts", merchant.account_body("Kitchen@example.com"))

    assert description == f"Merchant email already exists for account - {account_id[4:]}"


@pytest.mark.parametrize(
    ("changes", "description"),
    [
        ({"legal_info": {"pan": "AAAPA0000A"}}, "The company pan field is invalid for business type: individual"),
        ({"business_type": "guild"}, "Invalid business type: guild"),
        ({"contact_name": "Owner & Co"}, "The name may only contain alphabets, digits and spaces"),
        ({"reference_id": "7"}, "The code must be at least 3 characters."),
        ({"profile": {"category": "food", "subcategory": "catering"}}, "The profile.addresses field is required."),
    ],
)
def test_refused_accounts(merchant, changes, description):
    assert merchant.refusal("POST", "/v2/accounts", merchant.account_body(**changes)) == description


def test_an_individual_needs_one_stakeholder_with_a_personal_pan(merchant):
    account = f"/v2/accounts/{merchant.call('POST', '/v2/accounts', merchant.account_body())['id']}"
    product = f"{account}/products/{merchant.call('POST', f'{account}/products', PRODUCT)['id']}"
    waiting = merchant.call("PATCH", product, merchant.bank_body())

    assert [item["field_reference"] for item in waiting["requirements"]] == ["name", "kyc.pan"]
    assert "pan" in merchant.refusal("POST", f"{account}/stakeholders", merchant.stakeholder_body("AAACA0000A"))
    merchant.call("POST", f"{account}/stakeholders", merchant.stakeholder_body())
    assert "more than one" in merchant.refusal("POST", f"{account}/stakeholders", merchant.stakeholder_body())
    assert merchant.get(f"{account}/stakeholders")["count"] == 1
    assert merchant.get(product)["activation_status"] == "under_review"


def test_a_failed_bank_check_asks_for_the_bank_again(merchant):
    merchant.switch(bank_check_passes=False)
    _, product = merchant.request_product()
    merchant.call("PATCH", product, merchant.bank_body())
    merchant.wait()

    assert {item["reason_code"] for item in merchant.get(product)["requirements"]} == {"needs_clarification"}
    merchant.switch(bank_check_passes=True)
    merchant.call("PATCH", product, merchant.bank_body(account_number="333344445555"))
    merchant.wait()
    assert merchant.get(product)["activation_status"] == "activated"


def test_a_silent_suspension_outlasts_a_review_in_progress(merchant):
    account_id, product = merchant.request_product()
    merchant.call("PATCH", product, merchant.bank_body())
    merchant.razorpay.set_activation(account_id, "suspended", merchant.now, webhook=False)
    merchant.wait()

    assert merchant.get(f"/v2/accounts/{account_id}")["status"] == "suspended"
    assert merchant.events() == ["product.route.under_review"]


def test_the_stricter_onboarding_switches(merchant, restaurant):
    products = f"/v2/accounts/{restaurant}/products"
    product = f"{products}/{merchant.call('POST', products, PRODUCT)['id']}"
    merchant.switch(repeated_product_request="refuse", active_bank_editable=False, account_echo_differs=True)

    assert "already been requested" in merchant.refusal("POST", products, PRODUCT)
    assert "locked" in merchant.refusal("PATCH", product, merchant.bank_body(account_number="333344445555"))
    echo = merchant.get(f"/v2/accounts/{restaurant}")
    assert (echo["phone"], echo["business_type"]) == ("+919000000001", "not_yet_registered")


def test_an_objection_stands_until_its_own_field_changes(merchant):
    merchant.razorpay.object_to("Kitchen@example.com", "kyc.pan", merchant.now)
    account_id, product = merchant.request_product("kitchen@example.com")
    account = f"/v2/accounts/{account_id}"
    stakeholder = f"{account}/stakeholders/{merchant.records()['accounts'][0]['stakeholders'][0]['id']}"
    merchant.call("PATCH", product, merchant.bank_body())
    assert "locked" in merchant.refusal("PATCH", account, {"contact_name": "Another Name"})
    merchant.wait()

    merchant.call("PATCH", stakeholder, {"name": "Another Name"})
    merchant.call("PATCH", product, merchant.bank_body())
    assert [item["field_reference"] for item in merchant.get(product)["requirements"]] == ["kyc.pan"]

    assert "pan" in merchant.refusal("PATCH", stakeholder, {"kyc": {"pan": "AAACA0000A"}})
    assert merchant.call("PATCH", stakeholder, {"kyc": {"pan": "BBBPB1111B"}})["name"] == "Another Name"
    merchant.wait()
    assert merchant.get(product)["activation_status"] == "activated"
    assert "locked" in merchant.refusal("PATCH", stakeholder, {"name": "A Third Name"})


def test_an_update_keeps_what_it_does_not_name_and_cannot_change_the_email_or_type(merchant):
    account = f"/v2/accounts/{merchant.request_product()[0]}"
    expected = merchant.get(account)
    expected["profile"]["addresses"]["registered"]["city"] = "Mysuru"

    for name, value in (("email", "other@example.com"), ("business_type", "llp")):
        assert merchant.refusal("PATCH", account, {name: value}) == f"{name} is/are not required and should not be sent"
    assert "between 4 and 200" in merchant.refusal("PATCH", account, {"legal_business_name": "A"})
    assert merchant.call("PATCH", account, {"profile": {"addresses": {"registered": {"city": "Mysuru"}}}}) == expected
