"""Where the money is. Every figure comes from the books."""

from grafana_foundation_sdk.models.common import GraphDrawStyle
from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.parts import RUPEES, Panel, bars, board, figure, graph, rupees, series, shared
from splitroute_ledger.gauges import HOLD_AGES


def build() -> Dashboard:
    about = "Captured, held, released, refunded and owed, as the books have it"
    return board("money", about, "24h", {"Now": _now(), "Flow": _flow(), "On its way": _on_its_way()})


def _now() -> list[Panel]:
    def today(flow: str, about: str) -> Panel:
        query = rupees("books_flow_today_paise", f'flow="{flow}"')
        return figure(f"{flow.title()} today", f"{about}, since midnight in India", RUPEES, query)

    def owed(side: str) -> str:
        return rupees("books_owed_paise", f'side="{side}"')

    return [
        today("captured", "Orders' payments, including those that must be returned"),
        today("released", "Transfers taken off hold"),
        today("refunded", "Online payments returned by Razorpay, by hand or to the cash wallet"),
        figure("On hold", "Transfers not yet released or reversed", RUPEES, _balance("transfers_held")),
        figure("Owed to payees", "Payables less cash collected, where that is positive", RUPEES, owed("to_payees")),
        figure("Owed by payees", "Cash collected and debts, beyond each payee's payables", RUPEES, owed("by_payees")),
    ]


def _flow() -> list[Panel]:
    total = series("books_flow_paise")
    step = f"(max by (flow) ({total}) - max by (flow) ({total} offset $__interval)) / 100"
    return [
        graph("Moved", "In each bar's interval", RUPEES, {"{{flow}}": step})
        .draw_style(GraphDrawStyle.BARS)
        .fill_opacity(60)
        .interval("2m")
        .max_data_points(100),
        graph(
            "Moved today", "Since midnight in India", RUPEES, {"{{flow}}": rupees("books_flow_today_paise", by="flow")}
        ),
    ]


def _on_its_way() -> list[Panel]:
    balances = {
        "on hold": _balance("transfers_held"),
        "refunds in transit": _balance("refunds_in_transit"),
        "payouts in transit": "0 - " + _balance("payouts_in_transit"),  # a credit
        "disputed": _balance("disputes_open"),
    }
    nothing = "0 * max(" + series("reading_fresh", 'reading="books"') + " == 1)"
    items = shared("attention_open", by="name")
    return [
        bars(
            "Holds by age",
            "A scheduled order's hold ages from the time that the order is due",
            RUPEES,
            {age: rupees("books_held_paise", f'age="{age}"') for age in HOLD_AGES},  # one query each keeps their order
        ),
        graph(
            "Oldest wait",
            "Of holds, refunds, wallet credits and payouts",
            "s",
            {"{{kind}}": shared("books_oldest_wait_seconds", by="kind")},
        ),
        graph("Balances on their way", "Money that has not come to rest", RUPEES, balances),
        graph("Owed", "Each payee is netted first", RUPEES, {"{{side}}": rupees("books_owed_paise", by="side")}),
        graph(
            "Waiting", "How many have begun and not ended", "short", {"{{kind}}": shared("books_waiting", by="kind")}
        ),
        graph(
            "Needs a person",
            "Open items in the attention queue. Each name has a runbook",
            "short",
            {"{{name}}": f'{items} or on () label_replace({nothing}, "name", "none", "", "")'},
        ),
    ]


def _balance(account: str) -> str:
    return rupees("books_balance_paise", f'account="{account}"')
