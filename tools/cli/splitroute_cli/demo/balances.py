"""What finance does with payees' balances: brings them in, corrects them, freezes them and pays them out."""

from splitroute_cli.demo.platform import Json
from splitroute_cli.demo.team import Scene, Team, expect
from splitroute_common.rupees import decimal_rupees, rupees

# They come from an earlier system with a balance, and take no order.
OWED, OWING = "restaurants/r6", "drivers/d6"
NEWCOMERS = {OWED: "Example Sweet Shop", OWING: "Example Rider Six"}

_OPENING_PAISE = {OWED: 42_000, OWING: -12_000}
_ADJUSTMENT_PAISE = -15_000
_BANK_FILE_PAISE = _OPENING_PAISE[OWED] + _ADJUSTMENT_PAISE
_DEPOSIT_PAISE = 30_000
_UTR = "N000000000000001"

# What these steps add to our bank account, unseen by Razorpay.
BANKED_DIRECTLY_PAISE = _DEPOSIT_PAISE - _BANK_FILE_PAISE


async def settle_with_newcomers(team: Team) -> list[Scene]:
    return [await step(team) for step in (_open, _adjust, _freeze, _pay_by_bank_file)]


async def deposit_cash(team: Team, driver: str) -> Scene:
    left_paise = (await team.clerk.call("GET", f"{driver}/balance"))["balance_paise"] + _DEPOSIT_PAISE
    body = {"kind": "cash_deposit", "amount_paise": _DEPOSIT_PAISE, "reason": "Receipt 881"}
    people = await team.approve(await team.clerk.call("POST", f"{driver}/adjustments", body))
    await _expect_balance(team, driver, left_paise)
    return "Cash deposit", f"{driver} paid in {rupees(_DEPOSIT_PAISE)}, and still owes {rupees(-left_paise)}; {people}"


async def pay_by_transfer(team: Team, payees: list[str]) -> Scene:
    run = await _preview(team, "direct_transfer", payees)
    people = await team.approve(await team.clerk.call("POST", f"payout-runs/{run['id']}/request"))
    run = await _once(team, run, "finished")
    expect("The lines that the payout run paid", run["by_status"].get("paid", {}).get("count"), run["line_count"])
    return "Payout by transfer", f"{rupees(run['total_paise'])} to {run['line_count']} payees; {people}"


async def _open(team: Team) -> Scene:
    rows = [{"id": payee, "amount": str(decimal_rupees(paise))} for payee, paise in _OPENING_PAISE.items()]
    people = await team.approve(await team.clerk.call("POST", "opening-balances", {"rows": rows}))
    for payee, paise in _OPENING_PAISE.items():
        await _expect_balance(team, payee, paise)
    owed, owing = rupees(_OPENING_PAISE[OWED]), rupees(-_OPENING_PAISE[OWING])
    return "Opening balances", f"{OWED} is owed {owed}, and {OWING} owes {owing}; {people}"


async def _adjust(team: Team) -> Scene:
    body = {"kind": "adjustment", "amount_paise": _ADJUSTMENT_PAISE, "reason": "Packaging supplied"}
    approval = await team.clerk.call("POST", f"{OWED}/adjustments", body)
    alone = await team.clerk.refusal("POST", f"admin/approvals/{approval['id']}/approve")
    expect("The answer to approving one's own request", alone, "SECOND_PERSON_NEEDED")
    people = await team.approve(approval)
    await _expect_balance(team, OWED, _BANK_FILE_PAISE)
    charged = f"{OWED} was charged {rupees(-_ADJUSTMENT_PAISE)} for packaging"
    return "Adjustment", f"{charged}; {people}. One person alone was refused"


async def _freeze(team: Team) -> Scene:
    await team.clerk.call("POST", f"{OWED}/freeze", {"reason": "A complaint is being looked into"})
    line = await _only_line(team, await _preview(team, "bank_file", [OWED]))
    expect("A frozen payee's line in a payout run", line["status"], "left_out")
    await team.clerk.call("POST", f"{OWED}/unfreeze", {"reason": "Cleared"})
    return "Freeze", f"Until {OWED} was unfrozen, a payout run left out its {rupees(line['amount_paise'])}"


async def _pay_by_bank_file(team: Team) -> Scene:
    run = await _preview(team, "bank_file", [OWED])
    path = f"payout-runs/{run['id']}"
    await team.approve(await team.clerk.call("POST", f"{path}/request"))
    await _once(team, run, "awaiting_bank")
    sent = [(row["Reference"], row["Amount"]) async for row in team.clerk.csv_rows(f"{path}/file")]
    expect("The bank file's amounts", [amount for _, amount in sent], [str(decimal_rupees(_BANK_FILE_PAISE))])

    [(reference, amount)] = sent
    banks_answer = {"reference": reference, "amount": amount, "status": "Success", "utr": _UTR}
    await team.clerk.call("POST", f"{path}/confirmations", {"rows": [banks_answer]})
    line = await _only_line(team, await _once(team, run, "finished"))
    expect("The line that the bank confirmed", (line["status"], line["utr"]), ("paid", _UTR))
    await _expect_balance(team, OWED, 0)
    paid = f"{rupees(line['amount_paise'])} to {OWED}"
    return "Payout by bank file", f"{paid}, confirmed by the bank's response with the UTR {line['utr']}"


async def _preview(team: Team, method: str, payees: list[str]) -> Json:
    run = await team.clerk.call("POST", "payout-runs", {"method": method, "payees": payees})
    return await _once(team, run, "previewed")


async def _once(team: Team, run: Json, status: str) -> Json:
    return await team.clerk.call("GET", f"payout-runs/{run['id']}", until=lambda now: now["status"] == status)


async def _only_line(team: Team, run: Json) -> Json:
    lines: list[Json] = (await team.clerk.call("GET", f"payout-runs/{run['id']}/lines"))["lines"]
    expect("The number of lines in the run", len(lines), 1)
    return lines[0]


async def _expect_balance(team: Team, payee: str, paise: int) -> None:
    """The engine and the ledger must both come to it."""
    for path in (f"{payee}/balance", payee):
        await team.clerk.call("GET", path, until=lambda shown: shown["balance_paise"] == paise)
