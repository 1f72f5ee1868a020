import pytest

from splitroute_common.rupees import ist, rupees


@pytest.mark.parametrize(
    ("paise", "written"),
    [
        (0, "₹0.00"),
        (-50, "-₹0.50"),
        (99_999, "₹999.99"),
        (100_000, "₹1,000.00"),
        (12_345_678, "₹1,23,456.78"),
        (-123_456_789_001, "-₹1,23,45,67,890.01"),
    ],
)
def test_rupees_are_grouped_in_lakhs_and_crores(paise, written):
    assert rupees(paise) == written


def test_the_indian_day_starts_before_the_universal_one():
    assert ist(18 * 3_600_000 + 30 * 60_000 + 7000) == "2 Jan 1970, 00:00 IST"
    assert ist(7000, seconds=True) == "1 Jan 1970, 05:30:07 IST"
