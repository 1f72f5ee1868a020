"""What the public topics promise. The reference and the AsyncAPI file are generated from this."""

from typing import NamedTuple

from splitroute_schemas import topics
from splitroute_schemas.events import CommandResult, PayeeAccount, PaymentEvent, PlatformCommand, WalletCredit
from splitroute_schemas.record import Record
from splitroute_schemas.topics import Topic


class Contract(NamedTuple):
    topic: Topic
    record: type[Record]
    key: str
    order: str
    repeats: str


PUBLIC = (
    Contract(
        topics.PAYMENT_EVENTS,
        PaymentEvent,
        key="The order's id, the payee as `restaurants/ID` or `drivers/ID`, or a settlement as `settlements/ID`",
        order="Each key's events first appear in the order of `sequence`",
        repeats="After a crash a run of events can come again. Drop any whose `sequence` you have passed for its `key`",
    ),
    Contract(
        topics.PAYEE_ACCOUNTS,
        PayeeAccount,
        key="`restaurants/ID` or `drivers/ID`",
        order="An older `version` can follow a newer one after a crash",
        repeats="Keep the highest `version` for each key",
    ),
    Contract(
        topics.WALLET_CREDITS,
        WalletCredit,
        key="The order's id",
        order="None is needed: each credit stands alone",
        repeats="Credit once for each `credit_id`, and confirm it every time that it comes",
    ),
    Contract(
        topics.PLATFORM_COMMANDS,
        PlatformCommand,
        key="The order's id. Any other key is refused",
        order="An order's commands are applied in the order written, if all your producers use one partitioner",
        repeats="Safe to send again: a command with one of the order's last 200 ids is dropped",
    ),
    Contract(
        topics.COMMAND_RESULTS,
        CommandResult,
        key="The order's id",
        order="`waiting` comes before that command's final result. Results of different commands may pass one another",
        repeats="A result can come twice. Match it by `id`",
    ),
)

MEANINGS = {
    "PaymentEvent": {
        "key": "The same as the record's key",
        "sequence": "Counts this key's events from 1, without gaps",
        "name": "What happened, such as `transfer_released`. Expect names that you do not know",
        "at_ms": "When it was decided",
        "amount_paise": "The amount concerned, or 0",
        "reference": "The Razorpay id concerned, or empty",
        "alert": "Whether it calls for a person. If so, `details` has a `message`",
        "details": "More about it, depending on `name`. It has `payment_status` when that has changed",
        "postings": "What it changed in the books. They sum to zero",
        "snapshot": "The order, or the payee without its name, as JSON. Empty except on the last event of an input",
    },
    "Posting": {
        "account": "An account of the books, such as `transfers_held`",
        "party": "The payee concerned, as `restaurants/ID` or `drivers/ID`, or empty",
        "amount_paise": "A debit if positive, a credit if negative",
    },
    "PayeeAccount": {
        "kind": "What the payee is",
        "id": "The platform's id for it",
        "version": "Rises with each change",
        "name": "Its name, as the platform gave it",
        "vendor_id": "The `vendor_id` that the platform gave, or empty",
        "approved": "Whether the platform has approved it",
        "open": "Whether it is taking orders",
        "status": "The state of its linked account. Transfers need an `active` one",
        "kyc_status": "How far its identity check has come",
        "banking_status": "Its bank account's check: `pending`, `active` or `failed`",
        "razorpay_account_id": "Its linked account, or empty",
        "business_type": "Its kind of business, in Razorpay's terms",
        "bank_last4": "The last four digits of its bank account",
        "bank_change": "Empty, `requested` or `approved`. Until it is empty again, the payee's releases wait",
        "last_error": "Why onboarding last stopped, or empty",
        "profile_ref": "Names its details, which are kept encrypted. Of no use outside splitroute",
        "bank_ref": "Names its bank details in the same way",
        "adopt_account_id": "The existing linked account that the platform asked us to take over, or empty",
        "adopt_product_id": "That account's Route product, or empty",
        "frozen": "Whether it has been frozen. While it is, its releases wait",
        "in_debt": "Whether it owes the platform a rupee or more",
        "has_pan": "Whether its PAN is on record",
        "past_tds_threshold_in": "The last tax year in which it passed the threshold for TDS, or 0",
        "updated_ms": "When it last changed",
    },
    "WalletCredit": {
        "credit_id": "Identifies the credit, and is the same on a repeat",
        "order_id": "The order that it refunds",
        "customer_id": "Whose wallet to credit",
        "wallet": "Which of the customer's wallets",
        "amount_paise": "How much",
        "transaction_type": "A label for the wallet's statement",
    },
    "PlatformCommand": {
        "id": "Yours, 1 to 128 printable characters. Give a corrected command a new one",
        "order_id": "The same as the record's key",
        "action": "What to do, such as `place` or `delivered`",
        "body": "The JSON that the HTTP route of that action takes",
    },
    "CommandResult": {
        "id": "The command's id, or empty if it could not be read",
        "order_id": "The command's order",
        "outcome": "What became of it. `waiting` is followed by one of the others",
        "code": "Why it was refused or waits, as over HTTP",
        "message": "The same, for a person",
        "field": "The field at fault, or empty",
    },
}
