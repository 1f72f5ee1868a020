"""What a payee is owed or owes: its orders' accruals, netted, with whatever is put right by hand."""

from collections.abc import Iterable

from splitroute_engine.accounts import BANK, CASH_COLLECTED, PAYABLES, TDS_PAYABLE, Entry, add_up, lines
from splitroute_engine.order.split import GATEWAY_MINIMUM_PAISE
from splitroute_engine.payee.state import Adjustment, Payee, TaxYear
from splitroute_engine.repeats import digest_of, earlier
from splitroute_engine.turn import Refusal, Turn
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.finance import AdjustBalance, FreezePayee
from splitroute_schemas.messages import Accrual, DebtAnswer, DebtQuery

_ADJUSTMENTS_KEPT = 50
_TAX_YEARS_KEPT = 3


def post(event: PaymentEvent, payee: Payee, entries: Iterable[Entry]) -> None:
    """The balance moves only with postings, so that it always agrees with the books."""
    totals = add_up(entries)
    payee.dues.payable -= totals.get((PAYABLES, payee.key), 0)
    payee.dues.cash += totals.get((CASH_COLLECTED, payee.key), 0)
    event.postings = lines(totals)


def accrue(turn: Turn[Payee], accrual: Accrual) -> None:
    """The order has made the postings."""
    dues, change = turn.state.dues, accrual.change
    dues.payable += change.payable
    dues.cash += change.cash
    dues.waiting += change.waiting
    dues.returning += change.returning
    if change.gross or change.tds_deferred:
        _count_towards_threshold(turn, accrual)


def answer_about_debt(turn: Turn[Payee], query: DebtQuery) -> None:
    payee = turn.state
    amount = min(query.amount_paise, payee.debt_paise)
    amount = amount if amount >= GATEWAY_MINIMUM_PAISE else 0
    payee.dues.returning += amount
    turn.outputs.append(DebtAnswer(sender=payee.key, to=query.sender, amount_paise=amount))


def net_cash(turn: Turn[Payee]) -> None:
    """Cash that a payee holds pays what it is owed. Otherwise both accounts would grow for ever."""
    payee, dues = turn.state, turn.state.dues
    amount = dues.cash if dues.cash < 0 else min(dues.cash, max(0, dues.payable - dues.waiting))
    if amount:
        post(
            turn.emit("cash_netted", abs(amount)), payee, [((PAYABLES, payee.key), (CASH_COLLECTED, payee.key), amount)]
        )


def adjust(turn: Turn[Payee], command: AdjustBalance) -> None:
    payee, amount = turn.state, command.amount_paise
    digest = digest_of(command.kind, amount, command.reason)
    if earlier(payee.adjustments, command.idempotency_key, digest):
        return
    if command.kind == "opening_balance" and payee.opening_paise is not None:
        if payee.opening_paise == amount:
            return
        message = f"the opening balance is already {payee.opening_paise} paise: correct it with an adjustment"
        raise Refusal("OPENING_BALANCE_EXISTS", message, "amount_paise")
    if command.requested_by.casefold() == command.approved_by.casefold():
        raise Refusal("SECOND_PERSON_NEEDED", "whoever asked for an adjustment cannot approve it")
    if command.requested_ms <= payee.adjustments_forgotten_ms:
        raise Refusal("REQUEST_TOO_OLD", "this may have been booked already: check the statement, and ask again if not")
    if command.kind == "opening_balance":
        payee.opening_paise = amount
    made = Adjustment(idempotency_key=command.idempotency_key, digest=digest, requested_ms=command.requested_ms)
    payee.adjustments.append(made)
    if len(payee.adjustments) > _ADJUSTMENTS_KEPT:
        payee.adjustments_forgotten_ms = max(payee.adjustments_forgotten_ms, payee.adjustments.pop(0).requested_ms)
    name, debit, credit = {
        "opening_balance": ("opening_balance_booked", ("opening_balances", ""), PAYABLES),
        "cash_deposit": ("cash_deposited", BANK, CASH_COLLECTED),
        "adjustment": ("balance_adjusted", ("adjustments", ""), PAYABLES),
    }[command.kind]
    event = turn.emit(name, amount, reason=command.reason, by=command.requested_by, approved_by=command.approved_by)
    post(event, payee, [(debit, (credit, payee.key), amount)])


def freeze(turn: Turn[Payee], command: FreezePayee) -> None:
    if turn.state.frozen != command.frozen:
        turn.state.frozen = command.frozen
        turn.emit("payee_frozen" if command.frozen else "payee_unfrozen", reason=command.reason, admin=command.admin)


def _count_towards_threshold(turn: Turn[Payee], accrual: Accrual) -> None:
    """Once a year's sales pass the threshold, TDS is due on all of them. Those that had it withheld count too."""
    payee = turn.state
    year = payee.tax_years.setdefault(accrual.tax_year, TaxYear())
    year.gross_paise += accrual.change.gross
    year.deferred_paise += accrual.change.tds_deferred
    if accrual.tds_threshold_paise and year.gross_paise > accrual.tds_threshold_paise:
        payee.past_tds_threshold_in = max(payee.past_tds_threshold_in, accrual.tax_year)
        due, year.deferred_paise = year.deferred_paise, 0
        if due:
            event = turn.emit("tds_caught_up", due, tax_year=str(accrual.tax_year))
            post(event, payee, [((PAYABLES, payee.key), (TDS_PAYABLE, payee.key), due)])
    payee.tax_years = dict(sorted(payee.tax_years.items())[-_TAX_YEARS_KEPT:])
