"""The finance routes' answers as lines for a person to read."""

from collections.abc import Iterable, Iterator

from splitroute_cli.output import counted, table
from splitroute_cli.views import Json, section, words
from splitroute_common.rupees import rupees
from splitroute_common.shown_times import when

_NEXT_STEPS = {
    "previewed": "Nothing is reserved yet. To go on: splitroute payouts request {id}",
    "awaiting_approval": "A second person must run: splitroute approvals approve {approval[id]}",
    "awaiting_bank": "Give the bank the file from `splitroute payouts file {id}`, once, and then confirm its answer.",
}


def asked(approval: Json) -> list[str]:
    return [approval["summary"], f"A second person must run: splitroute approvals approve {approval['id']}"]


def foreseen(answer: Json) -> Iterator[str]:
    yield "Nothing was changed."
    yield from section(
        "Would happen", table((), ((words(e["name"]), rupees(e["amount_paise"])) for e in answer["events"]))
    )
    postings = ((p["account"], p["party"], rupees(p["amount_paise"])) for p in answer["postings"])
    yield from section("Would be posted (a debit is positive)", table((), postings))


def quote(quoted: Json) -> Iterator[str]:
    yield f"The customer pays {rupees(quoted['total_paise'])}, of which {rupees(quoted['online_payable_paise'])} online"
    paise = ("amount_paise", "transfer_paise", "payable_paise")
    shares = [(share["type"], *(rupees(share[name]) for name in paise)) for share in quoted["shares"]]
    shares.append(("platform", rupees(quoted["platform_share_paise"]), "", ""))
    yield from section("Split", table(("Share", "Amount", "By transfer", "Payable"), shares))
    charges = {"gst_on_food": quoted["amounts"]["tax"], "platform_discount": quoted["amounts"]["platform_discount"]}
    rows = ((words(name), rupees(paise)) for name, paise in (charges | (quoted["charges"] or {})).items() if paise)
    yield from section("Commission and tax", table((), rows))


def rule_books(books: Iterable[Json]) -> Iterator[str]:
    rows = (
        (
            book["kind"],
            book["scope"] or "everyone else",
            when(rule["from"]),
            when(rule["to"]),
            f"{rule['percent']}%",
            _terms(rule),
        )
        for book in books
        for rule in book["rules"]
    )
    return table(("Kind", "For", "From", "Until", "Rate", ""), rows, empty="No rules.")


def balance(shown: Json) -> Iterator[str]:
    yield f"{shown['payee']}, {shown['name']}{': frozen' if shown['frozen'] else ''}"
    amounts = {"balance": "balance", "cash held": "cash_held", "waiting": "waiting", "can be paid now": "available"}
    yield from table((), ((label, rupees(shown[f"{name}_paise"])) for label, name in amounts.items()))
    yield from section("In the way", table((), ((words(m), why) for m, why in shown["obstacles"].items() if why)))
    payouts = (
        (p["run_id"], words(p["method"]), rupees(p["amount_paise"]), p["status"], p["error"] or p["utr"])
        for p in shown["payouts"]
    )
    yield from section("Latest payouts", table((), payouts))


def run(shown: Json) -> Iterator[str]:
    what = words(shown.get("method", "opening_balances"))
    size = f"{rupees(shown['total_paise'])} in {counted(shown['line_count'], 'line')}"
    yield f"{shown['id']}, {what}: {words(shown['status'])}, {size}"
    totals = (
        (words(name), f"{t['count']:,}", rupees(t["amount_paise"])) for name, t in sorted(shown["by_status"].items())
    )
    yield from section("In all", table((), totals))
    lines = (
        (
            line["reference"],
            line["payee"],
            line["name"],
            rupees(line["amount_paise"]),
            words(line["status"]),
            line["reason"] or line["utr"] or line["razorpay_transfer_id"],
        )
        for line in shown["lines"]
    )
    yield from section("Lines", table((), lines))
    if shown["more"]:
        yield f"  These are the first {len(shown['lines']):,}: --limit shows more."
    if shown["line_count"] and "method" in shown and (next_step := _NEXT_STEPS.get(shown["status"])):
        yield from ("", next_step.format_map(shown))


def settlements(found: Iterable[Json]) -> Iterator[str]:
    rows = (
        (
            each["id"],
            each["linked_account_id"] or "the platform",
            rupees(each["amount_paise"]),
            each["status"],
            each["utr"],
            when(each["created_at"]),
        )
        for each in found
    )
    return table(("Id", "To", "Amount", "Status", "UTR", "Made"), rows)


def settlement(shown: Json) -> Iterator[str]:
    """Razorpay gives amounts only for the rows of the platform's own."""
    yield from settlements([shown])
    amounts = () if shown["linked_account_id"] else ("fee", "net")
    rows = (
        (row["entity_id"], row["order_id"] or row["payee"], *(rupees(row[f"{name}_paise"]) for name in amounts))
        for row in shown["rows"]
    )
    yield from section("What it pays", table(("Razorpay id", "For", *map(str.title, amounts)), rows))
    if shown["more"]:
        yield f"  These are the first {len(shown['rows']):,}: --limit shows more."


def problems(rows: Iterable[Json]) -> Iterator[str]:
    return (f"Row {row['row']}: {row['problem']}" for row in rows if row["problem"])


def _terms(rule: Json) -> str:
    if "no_pan_percent" in rule:
        return f"{rule['no_pan_percent']}% with no PAN; threshold {rupees(rule['threshold_paise'])}"
    return f"remitted by the {rule['remitted_by']}" if "remitted_by" in rule else ""
