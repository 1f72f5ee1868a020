import pytest

from splitroute_console.shown import words
from splitroute_console.shown.charts import chart_of
from splitroute_console.web import cookies, forms
from splitroute_console.web.api import Refused
from splitroute_console.web.visit import own_page


@pytest.mark.parametrize(
    ("typed", "paise"),
    [
        ("₹1,250.5", 125_050),
        (" ₹ 1,23,456.78 ", 12_345_678),
        ("1,234,567", 123_456_700),
        ("Rs. 19.99", 1999),
        ("rs500/-", 50_000),
        ("INR 0.07", 7),
        (".5", 50),
        ("12.", 1200),
        ("0", 0),
        ("१२५", 12_500),
        ("999999999999.99", 99_999_999_999_999),
    ],
)
def test_rupees_are_read_exactly(typed, paise):
    assert forms.paise(typed, "amount") == paise
    assert forms.paise(words.typed_rupees(paise), "amount") == paise


@pytest.mark.parametrize(
    "typed", ["", "₹", ".", "12,50", "1,2345", "1.005", "1.100", "-5", "1e3", "1 000", "$5", "9" * 13]
)
def test_a_doubtful_amount_is_refused(typed):
    with pytest.raises(Refused) as refused:
        forms.paise(typed, "amount")

    assert refused.value.field == "amount"


def test_times_are_typed_and_shown_in_ist():
    assert forms.moment("2030-01-31T19:30", "at") == "2030-01-31T19:30:00+05:30"
    assert words.when("2030-01-31T18:45:00Z") == "1 Feb 2030, 00:15 IST"
    assert (words.day("2030-01-31T18:45:00Z"), words.day("2030-01-31")) == ("1 Feb 2030", "31 Jan 2030")


@pytest.mark.parametrize(
    "typed",
    [
        "https://example.com/console/",
        "//example.com/console/",
        "/\\example.com",
        "/console/../..//example.com",
        "/console/%2e%2E/api",
        "/console/\\..\\x",
        "/console/\r\nSet-Cookie: a=b",
        "/consoled",
    ],
)
def test_the_way_back_never_leaves_the_console(typed):
    assert own_page(typed) == "/console/"


def test_a_cookie_packed_for_one_session_is_nothing_to_another():
    cookie = cookies.packed("one", ["good", "Saved"])

    assert cookies.unpacked("one", cookie, tuple[str, str]) == ("good", "Saved")
    assert cookies.unpacked("another", cookie, tuple[str, str]) is None


def test_a_chart_has_a_round_scale_and_shows_the_smallest_day():
    chart = chart_of([0, 1, 550_000], unit=100)

    assert chart.scale == (600_000, 300_000, 0)
    assert [bar.height for bar in chart.bars] == [0, 1, 91.67]
    assert chart_of([0, 0]).scale == (2, 1, 0)


def test_razorpays_complaints_are_put_in_words():
    assert words.complaint("kyc.pan: needs_clarification") == "PAN needs clarification"
    assert words.complaint("bank.ifsc is required") == "bank.ifsc is required"
