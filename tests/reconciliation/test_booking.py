"""The engine's books for a settlement."""

from splitroute_engine.decide import decide
from splitroute_schemas.commands import Caller, Describe
from splitroute_schemas.events import is_payee_key, key_field
from splitroute_schemas.settlements import BookSettlement

KEY = "settlements/setl_1"


def told(read_ms, **changes):
    fields = {"is_processed": True, "amount_paise": 9000, "own_paise": 7000, "refund_fees_paise": 590}
    return BookSettlement(read_ms=read_ms, **fields | {"adjustments_paise": -100} | changes)


def booked(*words):
    state, events = b"", []
    for word in words:
        decision = decide(KEY, state, word, 1)
        state, events = decision.state, events + decision.outputs
    return [(e.sequence, e.name, {line.account: line.amount_paise for line in e.postings}) for e in events]


def test_a_repeat_or_a_stale_word_posts_nothing_and_a_failure_undoes_it_all():
    posted = {"bank": 7000, "gateway_fees": 590, "gateway_adjustments": 100, "gateway_balance": -7690}
    assert booked(told(1), told(1), told(2), told(4, is_processed=False), told(3)) == [
        (1, "settlement_booked", posted),
        (2, "settlement_undone", {account: -paise for account, paise in posted.items()}),
    ]


def test_a_correction_posts_the_difference():
    assert booked(told(1), told(2, own_paise=7500))[1] == (
        2,
        "settlement_corrected",
        {"bank": 500, "gateway_balance": -500},
    )


def test_a_settlement_is_neither_an_order_nor_a_payee():
    assert [key_field(key) for key in ("settlements", "drivers/d1", KEY)] == ["order_id", "payee", "settlement"]
    assert not is_payee_key(KEY)
    assert decide(KEY, decide(KEY, b"", told(1), 1).state, Describe(caller=Caller()), 2).outputs == []
