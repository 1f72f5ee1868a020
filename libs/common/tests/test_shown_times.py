import pytest

from splitroute_common.shown_times import duration


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0, "0 s"), (119.9, "119 s"), (120, "2 min"), (47 * 3600, "47 h"), (48 * 3600, "2 d")]
)
def test_an_age_is_in_the_largest_unit_of_which_there_are_two(seconds, shown):
    assert duration(seconds) == shown
