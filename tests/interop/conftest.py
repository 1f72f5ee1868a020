import pytest

from interop.registry import stand_in_registry


@pytest.fixture
def registry():
    with stand_in_registry() as server:
        yield server
