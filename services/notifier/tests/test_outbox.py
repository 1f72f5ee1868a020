"""What an outbox keeps, and for how long."""

import pytest

from splitroute_common.durable.job import VALUE_BYTES_MAX
from splitroute_notifier import outbox
from splitroute_notifier.notice import Notice
from splitroute_notifier.outbox import Message, Outbox
from splitroute_schemas.events import PaymentEvent
from splitroute_schemas.policy import DAY_MS
from splitroute_schemas.state import pack, unpack


def holding(*sequences, snapshot=""):
    box = Outbox()
    for sequence in sequences:
        box = outbox.queued(box, PaymentEvent(key="1", sequence=sequence, name="paid", at_ms=0, snapshot=snapshot), 100)
    return box


def sequences(notices):
    return [notice.event.sequence for notice in notices]


def test_a_repeat_is_dropped_even_after_the_first_was_sent():
    assert sequences(holding(1, 2, 1, 2, 3).webhooks) == [1, 2, 3]
    (notice,) = holding(1).webhooks
    sent = outbox.without(holding(1), notice)
    assert outbox.queued(sent, notice.event, 200).webhooks == []
    assert sent.due_ms == 100 + 30 * DAY_MS


def test_a_postponed_notice_leaves_the_others_due():
    box = holding(1, 2)
    box = outbox.postponed(box, box.webhooks[0], 100, 5000)
    assert ([notice.due_ms for notice in box.webhooks], box.due_ms) == ([5100, 100], 100)


def test_a_notice_is_tried_for_about_three_days():
    box = holding(1)
    while not outbox.is_last_try(box.webhooks[0]):
        box = outbox.postponed(box, box.webhooks[0], box.due_ms, 5000)
    assert box.due_ms / DAY_MS == pytest.approx(3, abs=0.2)
    assert outbox.due_with_tries_left(box, box.due_ms) == []


def test_an_outbox_too_large_to_save_gives_up_its_oldest_notices():
    assert outbox.trimmed(holding(1, 2)) == (holding(1, 2), pack(holding(1, 2)), [])
    kept, packed, dropped = outbox.trimmed(holding(1, 2, 3, 4, snapshot="x" * 400_000))
    assert (sequences(dropped), sequences(kept.webhooks), kept.last_sequence) == ([1, 2], [3, 4], 4)
    assert packed == pack(kept)
    assert len(packed) <= outbox.BYTES_MAX < VALUE_BYTES_MAX


def test_an_outbox_saved_with_webhooks_alone_is_read():
    saved = {"last_sequence": 1, "notices": [{"event": holding(1).webhooks[0].event, "due_ms": 100}]}
    assert unpack(pack(saved), Outbox).webhooks == holding(1).webhooks


def test_a_message_is_tried_until_it_expires_and_no_longer():
    notice = Notice(name="order_unanswered", to="restaurants/r1", occurrence="1", at_ms=0)
    box, tries_s = Outbox(messages=[Message(notice=notice, channel="push", due_ms=0)]), []
    for _ in range(5):
        box = outbox.postponed(box, box.messages[0], box.due_ms, 5000)
        tries_s.append(box.due_ms // 1000)
    assert tries_s == [5, 20, 50, 110, 120]
