import base64
import hmac
import os

import pytest

from splitroute_common.keyring import Keyring
from splitroute_common.settings import CannotStart, EncryptionSettings, load
from splitroute_ingress.limiter import ADDRESSES_MAX, RefusalLimiter
from splitroute_ingress.settings import SecretSettings
from splitroute_ingress.signature import Verifier
from splitroute_schemas.access import RetiredSecret, WebhookSecret

BODY = b'{"event":"order.paid"}'
SECRET = "example_webhook_secret"
SIGNATURE = "7fb2445f1dbb6795c659da9b4d51247263ca91e246b4e1ea35440ba1cfd7f4b1"
HOUR_MS = 3_600_000
NEW_YEAR_MS = 1_767_225_600_000  # 2026, in UTC


@pytest.fixture
def verifier(monkeypatch):
    def make(secret=SECRET, **others):
        for name in [name for name in os.environ if name.startswith("RAZORPAY_WEBHOOK_SECRET")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("RAZORPAY_WEBHOOK_SECRET", secret)
        for suffix, value in others.items():
            monkeypatch.setenv(f"RAZORPAY_WEBHOOK_SECRET_{suffix.upper()}", value)
        return Verifier(load(SecretSettings))

    return make


def test_only_the_exact_bytes_are_accepted(verifier):
    assert verifier().accepts(BODY, SIGNATURE, 0)
    assert not verifier().accepts(BODY + b" ", SIGNATURE, 0)


@pytest.mark.parametrize("signature", ["", SIGNATURE[:-1], "é" * 64, "\udcff", hmac.digest(b"", BODY, "sha256").hex()])
def test_a_wrong_signature_is_refused(verifier, signature):
    assert not verifier().accepts(BODY, signature, NEW_YEAR_MS)


@pytest.mark.parametrize(
    ("settings", "hours"),
    [
        ({"changed_at": "2026-01-01T00:00:00"}, 24),
        ({"changed_at": "2026-01-01T05:30:00+05:30"}, 24),
        ({"changed_at": "2026-01-01T00:00:00Z", "overlap_hours": "360"}, 360),
    ],
)
def test_the_previous_secret_lasts_for_the_overlap(verifier, settings, hours):
    rotated = verifier("new", previous=SECRET, **settings)
    end_ms = NEW_YEAR_MS + hours * HOUR_MS

    assert rotated.accepts(BODY, SIGNATURE, end_ms - 1)
    assert not rotated.accepts(BODY, SIGNATURE, end_ms)
    assert rotated.accepts(BODY, hmac.digest(b"new", BODY, "sha256").hex(), end_ms)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"secret": ""}, "^RAZORPAY_WEBHOOK_SECRET is not set"),
        ({"previous": "old"}, "^set both"),
        ({"changed_at": "2026-01-01"}, "^set both"),
        ({"previous": "old", "changed_at": "yesterday"}, "^RAZORPAY_WEBHOOK_SECRET_CHANGED_AT: "),
    ],
)
def test_incomplete_secrets_stop_the_start(verifier, settings, message):
    with pytest.raises(CannotStart, match=message):
        verifier(**settings)


def test_refusals_are_counted_by_address_and_minute():
    limiter = RefusalLimiter()

    assert [limiter.count("a", now_s) for now_s in (0, 30, 59, 60, 61)] == [1, 2, 3, 1, 2]
    assert limiter.count("b", 61) == 1


def test_the_oldest_address_is_forgotten_when_there_are_too_many():
    limiter = RefusalLimiter()
    for address in range(ADDRESSES_MAX + 1):
        limiter.count(str(address), 0)

    assert limiter.count("1", 1) == 2
    assert limiter.count("0", 1) == 1


def test_each_replaced_secret_holds_for_a_day_from_its_own_replacement(verifier):
    def accepted(hours):
        signatures = {
            secret: hmac.digest(secret.encode(), BODY, "sha256").hex() for secret in (SECRET, "second", "third")
        }
        return [secret for secret, signature in signatures.items() if live.accepts(BODY, signature, hours * HOUR_MS)]

    keyring, live = Keyring(EncryptionSettings(encryption_keys=base64.b64encode(bytes(32)).decode())), verifier()
    second, third = (keyring.seal(secret, "webhook-secret") for secret in (b"second", b"third"))
    retired = [
        RetiredSecret(sealed=second, approval_id="a1", retired_ms=2 * HOUR_MS),
        RetiredSecret(sealed=b"", approval_id="", retired_ms=0),
    ]
    live.learn(keyring, WebhookSecret(sealed=third, retired=retired))

    assert [accepted(hours) for hours in (23, 24, 26)] == [[SECRET, "second", "third"], ["second", "third"], ["third"]]
