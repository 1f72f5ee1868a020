"""The headings that people give a payee's details. A column is named as the API names its field."""

from splitroute_common.tables.header import Column
from splitroute_schemas.events import PayeeKind

_CALLED = {
    "restaurant": ("restaurant", "store", "outlet", "payee"),
    "driver": ("driver", "rider", "delivery man", "delivery partner", "dm", "payee"),
}

_DETAILS = (
    Column("email", "email address, email id, mail, mail id, contact email"),
    Column("phone", "phone no, mobile, mobile no, mobile phone, mob, mob no, contact no, contact phone, telephone"),
    Column("pan", "pan no, pan card, pan card no, owner pan, personal pan"),
    Column("address.street", "street, address, street address, address 1, address line 1, street 1"),
    Column("address.street2", "street 2, address 2, address line 2"),
    Column("address.city", "city, town"),
    Column("address.state", "state"),
    Column("address.postal_code", "postal code, post code, pin, pin code, zip, zip code"),
    Column(
        "bank.account_number",
        "account no, acc no, acct no, a/c no, a/c, account, bank account, bank a/c, bank a/c no, bank acc no,"
        "beneficiary account no",
    ),
    Column("bank.ifsc", "ifsc, ifsc code, ifs code, bank ifsc code, branch ifsc"),
    Column(
        "bank.beneficiary_name",
        "beneficiary, beneficiary name, account holder, account holder name, account holder's name, a/c holder,"
        "a/c holder name, account name, holder name, name as per bank, name on account",
    ),
    Column("business.legal_name", "legal name, legal business name, business name, company name, registered name"),
    Column("business.type", "entity type, type of business, constitution"),
    Column("business.pan", "company pan, firm pan, business pan no"),
    Column("business.gstin", "gstin, gst, gst no, gstin no"),
    Column("contact_name", "contact person, owner, owner name"),
    Column("vendor_id"),
    Column("approved", "is approved"),
    Column("open", "is open"),
    Column("razorpay_account_id", "linked account id, razorpay account, razorpay linked account id"),
    Column("razorpay_product_id"),
)


def payee_columns(kind: PayeeKind) -> list[Column]:
    """A file of drivers whose heading is "Driver ID" cannot be taken for one of restaurants."""
    return [
        Column("id", ",".join(f"{word} id, {word} code" for word in _CALLED[kind]), required=True),
        Column("name", ",".join(f"{word}, {word} name, full name" for word in _CALLED[kind]), required=True),
        *_DETAILS,
    ]
