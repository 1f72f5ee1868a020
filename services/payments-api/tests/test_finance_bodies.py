"""Rule books and banks' answers, as people write them."""

import json
import tracemalloc
from datetime import datetime

import pytest

from splitroute_api.bodies.decoding import decode, decode_rows
from splitroute_api.finance import opening, rule_books
from splitroute_api.finance.bank_answers import AnswerRow, BankAnswer, answer_of
from splitroute_api.http.answers import to_json
from splitroute_api.refusal import Refusal
from splitroute_schemas.rules import Rule, RuleBook


def ms(written):
    return round(datetime.fromisoformat(f"{written}+05:30").timestamp() * 1000)


NOW = ms("2030-01-15T12:00:00.123")
IN_FORCE = RuleBook(kind="commission", rules=[Rule(from_ms=ms("2030-01-01T00:00"), rate_ppm=150_000)])
KEPT = {"from": "2030-01-01", "percent": 15}


def put(rules, book=IN_FORCE, now_ms=NOW):
    return rule_books.changed(book, decode(json.dumps({"rules": rules}).encode(), rule_books.BOOK), now_ms)


def test_days_are_in_ist_and_the_last_is_included():
    book = put([{"from": "2030-04-01 18:30", "percent": 12.3456}, KEPT | {"to": "2030-03-31"}])

    assert [(rule.from_ms, rule.to_ms, rule.rate_ppm) for rule in book.rules] == [
        (ms("2030-01-01T00:00"), ms("2030-04-01T00:00"), 150_000),
        (ms("2030-04-01T18:30"), 0, 123_456),
    ]


def test_a_change_can_be_repeated_and_what_is_shown_can_be_put_back():
    change = [KEPT | {"to": "now"}, {"percent": 18}]
    book = put(change)

    assert [rule.from_ms for rule in book.rules] == [ms("2030-01-01T00:00"), NOW]
    assert put(change, book, NOW + 5000) == book
    assert put(json.loads(to_json(rule_books.shown(book)))["rules"], book, NOW + 5000) == book


@pytest.mark.parametrize(
    ("rules", "code", "words"),
    [
        ([KEPT, {"from": "2030-02-01", "percent": 1}], "RULES_OVERLAP", ("rules[0]", "rules[1]", "1 Feb 2030")),
        ([KEPT | {"percent": 16}], "RULE_IN_THE_PAST", ("rules[0]",)),
        ([KEPT | {"to": "2030-01-10"}], "RULE_IN_THE_PAST", ("rules[0]",)),
        ([KEPT, {"from": "2029-01-01", "to": "2029-02-01", "percent": 1}], "RULE_IN_THE_PAST", ("rules[1]",)),
        ([{"percent": 18}], "RULE_IN_THE_PAST", ("left out",)),
        ([KEPT | {"percent": 50.0001}], "INVALID_FIELD", ("0 to 50",)),
        ([KEPT | {"percent": 0.00001}], "INVALID_FIELD", ("4 decimal",)),
        ([KEPT | {"to": "01/02/2030"}], "INVALID_FIELD", ("rules[0].to",)),
        ([KEPT | {"to": "2029-12-31"}], "INVALID_FIELD", ("after from",)),
        ([KEPT | {"threshold_paise": 1}], "INVALID_FIELD", ("only for tds",)),
    ],
)
def test_a_bad_book_is_refused_with_its_cause(rules, code, words):
    with pytest.raises(Refusal) as refused:
        put(rules)

    assert (refused.value.code, [word for word in words if word not in refused.value.message]) == (code, [])


@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        (
            {"status": " Processed ", "utr": "hdfcn-5203 0013", "amount": "-1,000"},
            BankAnswer("HDFCN52030013", "", 100_000),
        ),
        ({"utr": "503112345678"}, BankAnswer(utr="503112345678")),
        ({"status": "Returned", "utr": "N1234567"}, BankAnswer("N1234567", "returned")),
        ({"status": "IN_PROGRESS", "utr": "N1234567"}, BankAnswer()),
    ],
)
def test_a_banks_answer_is_understood(cells, answer):
    assert answer_of(AnswerRow(**cells)) == answer


@pytest.mark.parametrize(
    ("cells", "field"),
    [
        ({"status": "Not processed", "utr": "N1234567"}, "status"),
        ({"status": "Paid"}, "utr"),
        ({"reason": "Account closed"}, "utr"),
        ({"reason": "Account closed", "utr": "N1234567"}, "status"),
        ({"utr": "5.03112E+11"}, "utr"),
        ({"utr": "000000"}, "utr"),
        ({"utr": "N1234567", "amount": "lots"}, "amount"),
    ],
)
def test_a_doubtful_answer_is_never_guessed(cells, field):
    with pytest.raises(Refusal) as refused:
        answer_of(AnswerRow(**cells))

    assert refused.value.field == field


@pytest.mark.parametrize(
    ("row", "count", "refusal"),
    [
        (b"{}", 300_000, ("INVALID_FIELD", "rows")),
        (b"{}", 1001, ("INVALID_FIELD", "rows")),
        (b"[]", 300_000, ("INVALID_FIELD", "rows[0]")),
        (b"[", 300_000, ("INVALID_JSON", "")),
        (b'{"id": "\xff"}' + b" " * 100, 1000, ("INVALID_JSON", "")),
    ],
    ids=["far too many", "one too many", "no objects", "broken", "not UTF-8"],
)
def test_a_bad_file_is_refused_without_becoming_objects(row, count, refusal):
    raw = b'{"rows": [%b]}' % b",".join([row] * count)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal) as refused:
            decode_rows(raw, opening.IMPORT, 1000, "split the file")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (refused.value.code, refused.value.field) == refusal
    assert peak_bytes < 2**20


def test_a_file_may_be_full_and_have_braces_in_its_cells():
    raw = json.dumps({"rows": [{"id": "{"}] * 10 + [{"id": "x" * 100}] * 990}).encode()
    assert len(decode_rows(raw, opening.IMPORT, 1000, "split the file").rows) == 1000
