"""Alerts to the admins, on a clock that the test moves."""

import pytest

from splitroute_notifier.admins import Admins
from splitroute_notifier.channels.base import Refused, TryLater
from splitroute_notifier.fates import Fates
from splitroute_notifier.wording import Wording
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.news import Alert
from splitroute_schemas.policy import DAY_MS, MINUTE_MS


class Desk:
    def __init__(self):
        self.pushed, self.raised, self.failure = [], [], None
        self.admins = Admins(self._push, Wording(None), Fates(self), 5000)

    def add(self, numbers, name="refund_failed"):
        for number in numbers:
            self.admins.add(Alert(id=f"{name}{number}", name=name, key=str(number), at_ms=0, message="a@example.com"))

    async def at(self, now_ms):
        while await self.admins.push_next(now_ms):
            pass
        return len(self.pushed)

    def send(self, record):
        """The notifier reads its own alerts too."""
        if record.topic is topics.STRAYS:
            self.raised.append(Decoder(Alert).decode(record.value))
            self.admins.add(self.raised[-1])

    async def _push(self, letter):
        if self.failure:
            raise self.failure
        self.pushed.append(letter)


async def test_an_alert_is_pushed_once_and_without_its_message():
    desk = Desk()
    for now_ms in (0, 2 * MINUTE_MS):
        desk.add([7, 7])
        assert await desk.at(now_ms) == 1
    (letter,) = desk.pushed

    assert (letter.address, letter.title) == ("admin_message", "Alert: refund failed")
    assert letter.data == {"type": "order_request", "alert": "refund_failed", "order_id": "7"}
    assert "example.com" not in letter.body


async def test_a_storm_is_ten_pushes_and_then_a_summary():
    desk = Desk()
    for number in range(10_000):
        desk.add([number])
        await desk.at(number)
    desk.add([1], "order_stalled")

    assert (await desk.at(MINUTE_MS - 1), await desk.at(MINUTE_MS), desk.admins.waiting) == (10, 11, {})
    assert (desk.pushed[-1].title, desk.pushed[-1].body) == (
        "9,991 more alerts",
        "refund failed: 9,990, order stalled: 1",
    )


async def test_what_an_outage_held_back_is_pushed_after_it():
    desk = Desk()
    desk.add(range(3))
    desk.failure = TryLater("down")
    await desk.at(0)
    desk.failure = None

    assert (await desk.at(4999), await desk.at(5000), desk.raised) == (0, 3, [])


@pytest.mark.parametrize(("failure", "now_ms"), [(Refused("no"), 0), (TryLater("down"), DAY_MS)])
async def test_a_push_that_is_given_up_raises_one_alert_which_is_not_pushed(failure, now_ms):
    desk = Desk()
    desk.add(range(500))
    desk.failure = failure
    await desk.at(now_ms)

    assert ([alert.name for alert in desk.raised], desk.admins.waiting) == (["notification_failed"], {})
