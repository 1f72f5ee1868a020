"""Templates, built in and overridden."""

import pytest

from splitroute_common.settings import CannotStart
from splitroute_notifier.kinds import KINDS
from splitroute_notifier.wording import Wording

VALUES = {"number": "7", "name": "Example Customer", "amount": "₹1,000.00", "restaurant": "R" * 50}


def test_every_notice_has_a_title_and_a_body():
    wording = Wording(None)
    for name, kind in KINDS.items():
        assert all(wording.words(name, "email", dict.fromkeys(kind.values, "x")))


def test_an_sms_is_plain_and_fits_its_registered_blanks():
    body = Wording(None).words("payment_received", "sms", VALUES).body

    assert body == f"We received Rs.1,000.00 for order 7 from {'R' * 30}."


def test_an_override_replaces_only_its_own_template(tmp_path):
    (tmp_path / "payment_received.txt").write_text("धन्यवाद {{ name }}\r\n\r\n{{ amount }}", encoding="utf-8-sig")
    (tmp_path / "payment_received.sms").write_text("Paid {{ amount }} - EXAMPL\n")
    (tmp_path / "..data").mkdir()
    wording = Wording(tmp_path)

    assert wording.words("payment_received", "push", VALUES)[:2] == ("धन्यवाद Example Customer", "₹1,000.00")
    assert wording.words("payment_received", "sms", VALUES).body == "Paid Rs.1,000.00 - EXAMPL"
    assert wording.words("payment_failed", "push", VALUES).title == "Payment failed for order 7"


@pytest.mark.parametrize(
    ("file", "text", "problem"),
    [
        ("payment_recieved.txt", "Title\nBody", "is misnamed"),
        ("order_available.sms", "Body", "is misnamed"),
        ("payment_received.txt", "Title\n{{ amount", "is broken at line 2"),
        ("payment_received.txt", "Title\n{% if not name %}{{ driver_share }}{% endif %}", "it uses driver_share"),
        ("payment_received.txt", "Title\n{{ amount.__class__ }}", "unsafe"),
        ("payment_received.txt", "Title only", "a title line and then a body"),
        ("email.html", "{{ body | loud }}", "No filter named 'loud'"),
    ],
)
def test_a_bad_override_stops_the_start_and_is_named(tmp_path, file, text, problem):
    (tmp_path / file).write_text(text)
    with pytest.raises(CannotStart, match=f"{file} .*{problem}"):
        Wording(tmp_path)
