import pytest

from splitroute_cli.demo.report import rupees


@pytest.mark.parametrize(
    ("paise", "text"),
    [
        (0, "₹0.00"),
        (5, "₹0.05"),
        (-5, "-₹0.05"),
        (99_999, "₹999.99"),
        (100_000, "₹1,000.00"),
        (9_999_900, "₹99,999.00"),
        (12_345_678, "₹1,23,456.78"),
        (-1_000_000_000, "-₹1,00,00,000.00"),
    ],
)
def test_rupees_are_grouped_as_in_india(paise, text):
    assert rupees(paise) == text
