import pytest

from rules.marketplace import Marketplace


@pytest.fixture
def marketplace():
    """Whatever a test does, each event's postings must balance, and a repeated event must be identical."""
    marketplace = Marketplace()
    yield marketplace
    events = [event for history in marketplace.world.ledger.events.values() for event in history]
    assert [event for event in events if sum(line.amount_paise for line in event.postings)] == []
    assert marketplace.world.ledger.conflicts == []
