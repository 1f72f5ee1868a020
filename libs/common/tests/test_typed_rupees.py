import pytest

from splitroute_common.typed_rupees import paise_of

TYPED = {
    123_450: ("1234.5", "1,234.50", "₹ 1,234.50", "Rs.1234.50/-", "1234.50 INR", "1 234,50", "1.234,50", "+1234.5000"),
    12_345_600: ("1,23,456", "123,456", "123456.", "१,२३,४५६"),
    -5029: ("-50.29", "(50.29)", "50.29-", "\u221250.29", "-₹50.29", "₹-50.29"),
    50: (".5", "0,50"),
}


@pytest.mark.parametrize(("typed", "paise"), [(typed, paise) for paise, forms in TYPED.items() for typed in forms])
def test_an_amount_is_read_exactly(typed, paise):
    assert paise_of(typed) == paise


@pytest.mark.parametrize(
    "typed", ["", "-", ".", "1.234", "1.5 Cr", "1e5", "1,2,3", "12,3456", "$5", "--5", "9" * 65, "5%"]
)
def test_a_doubtful_amount_is_refused(typed):
    with pytest.raises(ValueError, match=r"rupees|minus"):
        paise_of(typed)
