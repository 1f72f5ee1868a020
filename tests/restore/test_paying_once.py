import asyncio

import pytest

from integration.client import payee_body
from integration.waiting import eventually
from restore.database import CLOSE, MEND, RESTORE, SWAP

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

DIRECT, IN_A_FILE, IN_A_LOST_FILE = "drivers/d1", "restaurants/r1", "restaurants/r2"
ERASED, LATE = "drivers/erased", "drivers/late"


class Finance:
    """Two people: one asks, and the other approves."""

    async def sign_in(self, cluster, client):
        self.asker = await cluster.staff(client, "finance")
        self.approver = await cluster.staff(client, "admin")
        return self

    async def ask_to_adjust(self, payee, paise):
        body = {"kind": "adjustment", "amount_paise": paise, "reason": "A bonus"}
        return (await self.asker.call("POST", f"{payee}/adjustments", body))["id"]

    async def ask_to_pay(self, payee, method):
        """Returns the run's path and the approval's id."""
        run = await self.asker.call("POST", "payout-runs", {"method": method, "payees": [payee]})
        path = f"payout-runs/{run['id']}"
        await self.reach(path, "previewed")
        return path, (await self.asker.call("POST", f"{path}/request"))["id"]

    async def approve(self, approval_id):
        await self.approver.call("POST", f"admin/approvals/{approval_id}/approve")
        await self.approver.get(f"admin/approvals/{approval_id}", lambda approval: approval["status"] == "done")

    async def reach(self, run, status):
        return await self.asker.get(run, lambda shown: shown["status"] == status)

    async def line(self, run):
        [line] = (await self.asker.call("GET", f"{run}/lines"))["lines"]
        return line


async def refusal(client, method, path, body=None):
    return (await client.request(method, path, json=body))[1]["errors"][0]["code"]


async def test_what_was_approved_after_the_backup_is_not_paid_again(cluster, client, operator):
    accounts = await asyncio.gather(*map(client.onboard, (DIRECT, IN_A_FILE, IN_A_LOST_FILE, ERASED)))
    await client.pay(await client.check_out("held"))
    await client.call("POST", "orders/held/accept")
    finance = await Finance().sign_in(cluster, client)
    for payee in (DIRECT, IN_A_FILE, IN_A_LOST_FILE):
        await finance.approve(await finance.ask_to_adjust(payee, 30_000))
    direct, direct_approval = await finance.ask_to_pay(DIRECT, "direct_transfer")
    file, file_approval = await finance.ask_to_pay(IN_A_FILE, "bank_file")
    bonus = await finance.ask_to_adjust(DIRECT, 70_000)  # so that there is a balance to pay a second time

    await operator.back_up()

    lost_file, lost_approval = await finance.ask_to_pay(IN_A_LOST_FILE, "bank_file")
    for approval_id in (direct_approval, file_approval, lost_approval, bonus):
        await finance.approve(approval_id)
    for run, status in ((direct, "finished"), (file, "awaiting_bank"), (lost_file, "awaiting_bank")):
        await finance.reach(run, status)
    references = [(await finance.line(run))["reference"] for run in (file, lost_file)]
    await finance.approver.call("POST", f"admin/{ERASED}/erase")
    await client.onboard(LATE)
    await asyncio.sleep(5)  # for the last webhooks and fees

    await operator.restore(RESTORE, SWAP)
    books = await operator.require_caught_up()
    assert (len(books["payouts"]), len(books["holds"])) == (3, 1)
    for approval_id in (direct_approval, file_approval, bonus):
        assert (await finance.asker.call("GET", f"admin/approvals/{approval_id}"))["status"] == "pending"
        await finance.approve(approval_id)
    await finance.reach(direct, "finished")
    await finance.reach(file, "awaiting_bank")

    assert (await client.call("GET", f"{DIRECT}/balance"))["balance_paise"] == 70_000
    assert await operator.derived() == books
    assert [t["amount"] for t in (await client.records())["transfers"] if t["recipient"] == accounts[0]] == [30_000]

    await operator.restore(RESTORE, CLOSE, SWAP)
    assert await operator.require_caught_up() == books
    await operator.follow(MEND, MEND)
    await eventually(lambda: finance.asker.request("GET", "admin/me"), lambda answer: answer[0] == 401)
    await finance.sign_in(cluster, client)

    assert await refusal(finance.approver, "POST", f"admin/approvals/{bonus}/approve") == "APPROVAL_CLOSED"
    assert await refusal(finance.asker, "POST", f"{file}/request") == "RUN_STARTED"
    assert (await finance.line(file))["reference"] == references[0]
    paid = {"utr": "HDFCN00000000001"}
    assert (
        await refusal(finance.asker, "POST", f"{lost_file}/lines/{references[1]}/confirm", paid) == "PAYOUT_NOT_FOUND"
    )
    for run in (file, lost_file):
        assert (await finance.reach(run, "awaiting_bank"))["downloads"] == 1
        await finance.asker.call("POST", f"{run}/lines/{(await finance.line(run))['reference']}/confirm", paid)
        await finance.reach(run, "finished")
    assert (await client.balances())["payouts_in_transit"] == 0

    assert ERASED not in await operator.fetch("SELECT owner FROM personal_data")
    assert await refusal(finance.approver, "GET", f"{LATE}/details") == "DETAILS_NOT_FOUND"
    assert (await client.call("PUT", LATE, payee_body(LATE)))["bank_change"] is None
    assert (await finance.approver.call("GET", f"{LATE}/details"))["name"] == payee_body(LATE)["name"]
