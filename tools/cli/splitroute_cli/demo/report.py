"""What the demo prints."""

from rich import box
from rich.console import Console
from rich.table import Table

from splitroute_cli.demo.check import Comparison
from splitroute_cli.demo.exports import Figures
from splitroute_cli.demo.platform import Json
from splitroute_cli.demo.team import Scene
from splitroute_common.rupees import rupees


def print_report(console: Console, example: Json, trial_balance: Json, comparisons: list[Comparison]) -> None:
    timeline = _table(f"Order {example['id']}, step by step", "Event", "Share", "Amount", "Payment status")
    for event in example["timeline"]:
        details, amount = event["details"], rupees(event["amount_paise"]) if event["amount_paise"] else ""
        timeline.add_row(event["name"], details.get("transfer_type"), amount, details.get("payment_status"))
    console.print(timeline)

    books = _table("Trial balance", "Account", "Debits", "Credits", "Balance")
    for line in trial_balance["accounts"]:
        books.add_row(line["account"], *(rupees(line[f"{side}_paise"]) for side in ("debit", "credit", "balance")))
    debits, credits = trial_balance["debit_paise"], trial_balance["credit_paise"]
    books.add_section()
    books.add_row("Total", rupees(debits), rupees(credits), rupees(debits - credits))
    console.print(books)

    check = _table("Against the gateway", "", "splitroute", "Razorpay", "")
    for what, ours, theirs in comparisons:
        check.add_row(what, rupees(ours), rupees(theirs), "[green]agrees" if ours == theirs else "[red]DIFFERS")
    console.print(check)


def print_scenes(console: Console, title: str, scenes: list[Scene]) -> None:
    told = Table("Feature", "What happened", title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for scene in scenes:
        told.add_row(*scene)
    console.print(told)


def print_figures(console: Console, title: str, headings: tuple[str, ...], figures: Figures) -> None:
    table = _table(title, *headings)
    for label, amounts in figures.items():
        table.add_row(label, *map(rupees, amounts))
    console.print(table)


def print_statement(console: Console, payee: str, statement: list[Json]) -> None:
    lines = _table(f"Statement of {payee}", "", "Gross", "Net", "Released", "Paid out", "Balance")
    for row in statement:
        amounts = (row[f"{name}_paise"] for name in ("gross", "net", "released", "paid_out"))
        what = row["id"] if row["kind"] == "order" else row["kind"]
        lines.add_row(what, *(rupees(paise) if paise else "" for paise in amounts), rupees(row["balance_paise"]))
    console.print(lines)


def _table(title: str, first: str, *others: str) -> Table:
    table = Table(first, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for heading in others:
        table.add_column(heading, justify="right")
    return table
