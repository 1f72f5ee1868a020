"""What the finance commands send."""

import errno
import json

import pytest

from splitroute_cli.finance.saving import new_private_file
from splitroute_cli.reporting import Failure

CHECKED = {"line_count": 1, "skipped_count": 0, "owed_paise": 1, "owing_paise": 0, "problems": []}


def test_a_new_rate_ends_the_current_one_and_keeps_the_past(cli, scripted_api):
    past = {"from": "2020-01-01T00:00:00+05:30", "to": "2021-01-01T00:00:00+05:30", "percent": 10}
    current, later = (
        {"from": past["to"], "to": "2095-01-01", "percent": 12.5},
        {"from": "2095-01-02", "to": None, "percent": 9},
    )
    book = {"kind": "commission", "scope": None, "rules": [past, current, later]}
    scripted_api.answer = lambda *_: (200, {"data": book})

    cli("rules", "set", "commission", "18", "--from", "2090-04-01", "--json")

    ended = current | {"to": "2090-04-01T00:00:00+05:30"}
    assert scripted_api.requests[1][2] == {"rules": [past, ended, {"from": "2090-04-01", "percent": "18"}]}


def test_no_opening_balance_is_asked_for_while_a_row_cannot_be_read(cli, scripted_api, tmp_path):
    (file := tmp_path / "open.csv").write_text('Driver ID,Balance (₹)\n7,"1,200"\n8,1,300\nTotal,2500\n')
    scripted_api.answer = lambda *_: (200, {"data": CHECKED})

    result = cli("opening-balances", "import", file, "--type", "driver", "--json")

    [(_, path, body)] = scripted_api.requests
    assert (path.endswith("dry_run=true"), body["rows"]) == (
        True,
        [{"kind": "driver", "row": 2, "id": "7", "amount": "1,200"}],
    )
    assert (result.exit_code, [problem["row"] for problem in json.loads(result.stdout)["problems"]]) == (1, [3])


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("opening-balances import", "id,Amount (paise)\ndrivers/7,120000", "must hold rupees"),
        ("opening-balances import", "id,Amount,Dr/Cr\ndrivers/7,1200,Dr", "negative"),
        ("payouts confirm run_1", "Reference,UTR,Bank Remarks\nR1,N1234567,Returned", "status=Bank Remarks"),
        ("payouts confirm run_1", "Customer Ref,Txn Stage,UTR\nR1,Rejected,N1234567", "--column 'status=Txn Stage'"),
        ("payouts confirm run_1", "Ref,Name,Stage,UTR\nR1,A,Rejected,N1234567", "may be 'Name' or 'Stage'"),
    ],
)
def test_a_heading_that_changes_the_meaning_is_not_passed_over(cli, scripted_api, tmp_path, command, content, cause):
    (file := tmp_path / "file.csv").write_text(content)

    assert (cause in cli(*command.split(), file).stderr, scripted_api.requests) == (True, [])


def test_a_row_is_not_confirmed_while_another_with_its_reference_cannot_be_read(cli, scripted_api, tmp_path):
    (file := tmp_path / "file.csv").write_text("Ref,Status,UTR\nR1,Paid,N1234567\nR1,Returned,N1234567,closed")

    result = cli("payouts", "confirm", "run_1", file)

    assert (result.exit_code, "also on row 3" in result.stdout, scripted_api.requests) == (1, True, [])


def test_a_download_overwrites_nothing_and_leaves_nothing_if_it_fails(cli, scripted_api, tmp_path):
    (file := tmp_path / "bank.csv").write_text("earlier")
    scripted_api.answer = lambda *_: (409, {"errors": [{"code": "NO", "message": "No"}]})

    assert cli("payouts", "file", "run_1", "--output", file).exit_code == 1
    assert (file.read_text(), scripted_api.requests) == ("earlier", [])
    assert cli("payouts", "file", "run_1", "--output", tmp_path / "new.csv").exit_code == 1
    assert not (tmp_path / "new.csv").exists()


def test_an_approver_sees_amounts_in_rupees(cli, scripted_api):
    approval = {"id": "apr_1", "subject": "drivers/7", "summary": "Adjust", "status": "pending", "error": None}
    approval |= {"requested_by": "finance", "requested_at": "2030-04-02T05:00:00Z", "decided_by": None}
    scripted_api.answer = lambda *_: (200, {"data": approval | {"details": {"amount_paise": 250_000}}})

    assert cli("approvals", "show", "apr_1").stdout.splitlines()[-1].split() == ["amount", "₹2,500.00"]


def test_a_full_disk_is_named_and_leaves_no_part_of_a_file(tmp_path):
    with pytest.raises(Failure, match="No space left"), new_private_file(tmp_path / "bank.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert list(tmp_path.iterdir()) == []
