import csv
import io
import json
import zipfile
from datetime import date

import openpyxl
import pytest

from splitroute_cli.payee_import.check import Checker
from splitroute_cli.payee_import.columns import payee_columns
from splitroute_common.tables import reader

HEADER = ["ID", "Name", "Email", "Phone", "PAN", "Street", "City", "State", "PIN", "Account No", "IFSC", "Beneficiary"]
BODY = {
    "name": "Café, Example",
    "email": "r1@example.com",
    "phone": "9000000000",
    "pan": "AAAPA0000A",
    "address": {"street": "1 Example Road", "city": "Bengaluru", "state": "Karnataka", "postal_code": "560001"},
    "bank": {"account_number": "000123456781", "ifsc": "HDFC0000001", "beneficiary_name": "Example Owner"},
}


def row(number=1, **changes):
    cells = [f"r{number}", BODY["name"], f"r{number}@example.com", BODY["phone"], BODY["pan"]]
    cells += [*BODY["address"].values(), f"00012345678{number}", "HDFC0000001", "Example Owner"]
    return [changes.get(heading.split()[0].lower(), cell) for heading, cell in zip(HEADER, cells, strict=True)]


def as_csv(*rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for cells in rows:
            sheet.append(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def refusal(status, code):
    return status, {"errors": [{"code": code, "message": "No"}]}


@pytest.fixture
def run(cli, tmp_path):
    def run(content, *options):
        (tmp_path / "payees").write_bytes(content)
        return cli("payees", "import", tmp_path / "payees", "--type", "restaurants", *options)

    return run


@pytest.fixture
def dry(run):
    return lambda content, *options: json.loads(run(content, "--dry-run", "--json", *options).stdout)


SYNONYMS = [" restaurant_id", "RESTAURANT NAME *", "E-mail ID", "Mobile No.", "PAN Number", "Address", "Town", "state"]
SYNONYMS += ["Pin Code", "Bank A/C No. (as text)", "IFSC Code", "Account Holder's Name"]
SAVED = {
    "comma": as_csv(HEADER, row()),
    "semicolon and BOM": b"\xef\xbb\xbf" + as_csv(HEADER, row(), delimiter=";"),
    "tab and CR": as_csv(HEADER, row(), delimiter="\t", lineterminator="\r"),
    "title and empty rows": as_csv(["Restaurants; March"], [], HEADER, [""] * 12, row(), [], HEADER),
    "synonyms": as_csv(SYNONYMS, row()),
    "stray spaces and columns": as_csv(["", *HEADER, "Notes"], ["", *(f" {cell}\xa0" for cell in row()), "a\nb"]),
    "kept as text": as_csv(HEADER, row(account='="000123456781"', pin="'560001", phone="9000000000.0")),
    "placeholder": as_csv([*HEADER, "Vendor ID"], [*row(), "N/A"]),
    "workbook": as_xlsx(Notes=[["Name"]], Kitchens=[["March"], [], HEADER, row(phone=9000000000, pin=560001.0)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_gives_the_same_body_however_it_was_saved(tmp_path, form):
    (tmp_path / "payees").write_bytes(SAVED[form])

    with reader.read_table(tmp_path / "payees", payee_columns("restaurant")) as table:
        [entry] = Checker("restaurant").check(table.rows)

    assert (entry.id, entry.reason, json.loads(entry.body)) == ("r1", "", BODY)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (as_csv(HEADER, row(account="1.23E+12")), "lost digits"),
        (as_csv(HEADER, row(account="1,23e+12")), "lost digits"),
        (as_csv(HEADER, row(account="12345E-11")), "lost digits"),
        (as_csv(HEADER, row(account="1E12")), "lost digits"),
        (as_csv(HEADER, row(account="123456789012.0")), "leading zeros"),
        (as_csv(HEADER, row(account="XXXXXX6789")), "must be the whole number"),
        (as_xlsx(S=[HEADER, row(account=123456789012)]), "leading zeros"),
        (as_xlsx(S=[HEADER, row(account=1234567890123456)]), "lost digits"),
        (as_xlsx(S=[HEADER, row(id=date(2030, 1, 2))]), "id was stored as a date"),
        (as_csv(HEADER, row(id="7.0")), "id ends in .0"),
        (as_csv(HEADER, row(id="")), "id is missing"),
        (as_csv(HEADER, row(id="a/b")), "id must be 1 to 64"),
        (as_csv(HEADER, row(phone="9.0E+09")), "phone must be"),
        (as_csv(HEADER, row(ifsc="HDFC1")), "bank.ifsc must be"),
        (as_csv(HEADER, row(name="#REF!")), "name holds a formula's error"),
        (as_csv(HEADER, row(name="x" * 201)), "at most 200"),
        (as_csv([*HEADER, "Approved"], [*row(), "maybe"]), "yes or no"),
        (as_csv(HEADER, [*row(), "more"]), "more cells than the header"),
        (as_csv(HEADER) + b'r1,"Open\n' + as_csv(row(2, name="Two"), row(3, name="Three")), "lines 2 to 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_refused_with_its_number_and_reason(dry, content, reason):
    [refused] = dry(content)["rows"]

    assert (refused["row"], refused["outcome"]) == (2, "refused")
    assert reason in refused["reason"]


def test_duplicates_are_named_and_rows_that_disagree_are_all_held_back(dry):
    rows = row(1), row(2), row(1, pan="aaapa 0000a"), row(2, account="999999999"), row(3, account="000123456781")

    assert [(r["outcome"], r["reason"] or r["warning"]) for r in dry(as_csv(HEADER, *rows))["rows"]] == [
        ("ready", None),
        ("refused", "row 5 has the same id, and the rows with that id differ: keep one"),
        ("duplicate", "it repeats row 2"),
        ("refused", "row 3 has the same id, and the rows with that id differ: keep one"),
        ("ready", "row 2 has the same bank account"),
    ]


def test_a_long_number_that_looks_rounded_is_pointed_out(dry):
    assert "rounded" in dry(as_csv(HEADER, row(account="12345678901234500")))["rows"][0]["warning"]


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        (as_csv(HEADER, row()).decode().encode("cp1252"), "--encoding cp1252", "--encoding=cp1252"),
        (as_csv(HEADER, row()).decode().encode("utf-16"), "--encoding utf-16", "--encoding=utf-16"),
        (as_csv(["Driver ID", *HEADER[1:]], row()), "a column for id", "--column=id=driver id"),
        (as_csv([*HEADER, "Mobile"], [*row(), "1"]), "could each be phone", "--column=phone=Phone"),
        (as_xlsx(North=[HEADER, row()], South=[HEADER]), "North, South", "--sheet=north"),
        (b"", "is empty", None),
        (as_csv(HEADER), "no rows", None),
        (b"\xd0\xcf\x11\xe0 and so on", "old XLS", None),
        (as_xlsx(S=[HEADER, row()])[:2000], "damaged", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why_and_what_would_help(dry, content, message, remedy):
    assert message in dry(content)["error"]["message"]
    if remedy:
        assert [(r["name"], r["outcome"]) for r in dry(content, remedy)["rows"]] == [(BODY["name"], "ready")]


def test_rows_past_a_workbooks_stated_size_are_read(dry):
    with zipfile.ZipFile(io.BytesIO(as_xlsx(S=[HEADER, row(1), row(2)]))) as saved:
        parts = {name: saved.read(name).replace(b'ref="A1:L3"', b'ref="A1:B2"') for name in saved.namelist()}
    assert b'ref="A1:B2"' in parts["xl/worksheets/sheet2.xml"]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as understated:
        for name, part in parts.items():
            understated.writestr(name, part)

    assert dry(file.getvalue())["counts"]["ready"] == 2


@pytest.mark.parametrize("limit", ["rows", "file_bytes"])
def test_nothing_is_put_from_a_file_past_a_limit(run, scripted_api, monkeypatch, limit):
    monkeypatch.setattr(reader, "LIMITS", reader.Limits(**{limit: 1}))

    result = run(as_csv(HEADER, row(1), row(2)))

    assert (result.exit_code, scripted_api.requests) == (1, [])
    assert "split it" in result.stderr


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_no_account_number_pan_or_escape_is_printed_even_from_the_wrong_column(run, options):
    shifted = row(2, id="000123456782", name="aaapa0000a", ifsc="000123456782")

    result = run(as_csv(HEADER, row(), shifted, row(3, id="\x1b[2J[red]")), "--dry-run", *options)

    assert result.exit_code == 1
    assert "[2J[red]" in result.output
    assert not any(text in result.output.upper() for text in ("00012345678", "AAAPA0000A", "\x1b"))


def test_a_row_that_the_api_refuses_stops_no_other(run, scripted_api):
    def answer(method, path):
        if method == "GET":
            return refusal(404, "PAYEE_NOT_FOUND")
        return refusal(409, "ACCOUNT_CHANGE_REFUSED") if path.endswith("r1") else (200, {"data": {"bank_change": None}})

    scripted_api.answer = answer
    result = run(as_csv(HEADER, row(1), row(2)), "--json")

    assert (result.exit_code, [r["outcome"] for r in json.loads(result.stdout)["rows"]]) == (1, ["refused", "created"])


@pytest.mark.parametrize(
    ("answer", "calls", "code"),
    [
        (refusal(503, "OVERLOADED"), 5, "OVERLOADED"),
        (refusal(401, "UNAUTHORIZED"), 1, "UNAUTHORIZED"),
        ((502, b"<html>"), 1, "API_AWAY"),
    ],
)
def test_the_import_stops_when_no_row_could_go_ahead(run, scripted_api, answer, calls, code):
    scripted_api.answer = lambda *_: answer

    result = run(as_csv(HEADER, *map(row, range(9))), "--json", "--concurrency=1")

    report = json.loads(result.stdout)
    assert (result.exit_code, report["error"]["code"], report["counts"]["not_sent"]) == (1, code, 9)
    assert len(scripted_api.requests) == calls
