import base64

import msgspec
import pytest

from splitroute_api.settings import ApiSettings
from splitroute_common.settings import CannotStart, load
from splitroute_schemas.policy import OrderPolicy, PayeePolicy, Timing

POLICY_SETTINGS = {
    "SPLITROUTE_RESTAURANT_TRANSFER_SOURCE": ("Payment", "restaurant_transfer_source", "payment"),
    "SPLITROUTE_PLATFORM_REMITS_TAX": ("false", "platform_remits_tax", False),
    "RAZORPAY_REFUND_SPEED": ("NORMAL", "refund_speed", "normal"),
    "SPLITROUTE_UNPAID_EXPIRY_MINUTES": ("0.5", "unpaid_expiry_ms", 30_000),
    "SPLITROUTE_CAPTURE_POLL_MINUTES": ("2", "capture_poll_ms", 120_000),
    "SPLITROUTE_ANSWER_WARNING_MINUTES": ("0.01", "answer_warning_ms", 600),
    "SPLITROUTE_ANSWER_TIMEOUT_MINUTES": ("7", "answer_timeout_ms", 420_000),
    "SPLITROUTE_SCHEDULE_LEAD_MINUTES": ("0", "schedule_lead_ms", 0),
    "SPLITROUTE_CAPTURE_AUTHORIZED": ("false", "capture_authorized", False),
    "RAZORPAY_WALLET_FALLBACK_ENABLED": ("false", "wallet_fallback", False),
    "RAZORPAY_WALLET_FALLBACK_ALLOWED_DESCRIPTIONS": ("closed", "wallet_fallback_descriptions", ["closed"]),
    "SPLITROUTE_RECOVER_DEBTS": ("false", "recovers_debts", False),
    "SPLITROUTE_DISPUTES_BORNE_BY": ("Pro_Rata", "disputes_borne_by", "pro_rata"),
    "SPLITROUTE_BANK_CHANGE_WAIT_HOURS": ("0.5", "bank_change_wait_ms", 1_800_000),
    "SPLITROUTE_ACCOUNT_COOLING_HOURS": ("0.25", "cooling_ms", 900_000),
    "SPLITROUTE_CALL_DEADLINE_SECONDS": ("3", "call_deadline_ms", 3000),
    "SPLITROUTE_CALL_TIMEOUT_SECONDS": ("1.5", "call_timeout_ms", 1500),
    "SPLITROUTE_LIST_LAG_SECONDS": ("0", "list_lag_ms", 0),
    "SPLITROUTE_FIRST_RETRY_SECONDS": ("0.2", "first_retry_ms", 200),
    "SPLITROUTE_FIRST_POLL_SECONDS": ("0.1", "first_poll_ms", 100),
}


@pytest.fixture(autouse=True)
def required(monkeypatch):
    monkeypatch.setenv("SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS", "unused")
    monkeypatch.setenv("SPLITROUTE_DATABASE_URL", "postgresql://unused")
    monkeypatch.setenv("SPLITROUTE_ENCRYPTION_KEYS", base64.b64encode(bytes(32)).decode())
    monkeypatch.setenv("RAZORPAY_KEY_ID", "rzp_test_example")
    monkeypatch.setenv("RAZORPAY_KEY_SECRET", "secret")


def test_the_defaults_are_the_records():
    settings = load(ApiSettings)

    assert settings.order_policy() == OrderPolicy(timing=Timing())
    assert settings.payee_policy() == PayeePolicy(timing=Timing())


def test_every_field_of_a_policy_has_a_setting(monkeypatch):
    for name, (text, _, _) in POLICY_SETTINGS.items():
        monkeypatch.setenv(name, text)

    settings = load(ApiSettings)

    stamped = msgspec.to_builtins(settings.order_policy()) | msgspec.to_builtins(settings.payee_policy())
    stamped |= stamped.pop("timing")
    del stamped["rules_version"], stamped["rates"]  # rates come from the dated rules
    assert stamped == {field: value for _, field, value in POLICY_SETTINGS.values()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("SPLITROUTE_JWT_SECRET", "short"),
        ("SPLITROUTE_JWT_SECRET", "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA\n-----END PUBLIC KEY-----"),
        ("SPLITROUTE_JWT_PUBLIC_KEY", "not a key"),
        ("SPLITROUTE_CORS_ORIGINS", "*"),
        ("SPLITROUTE_TRUSTED_PROXIES", "proxy"),
        ("SPLITROUTE_OIDC_ISSUER", "http://id.example.com"),
        ("SPLITROUTE_OIDC_CLIENT_ID", "without an issuer"),
        ("SPLITROUTE_API_KEY", " , "),
        ("RAZORPAY_REFUND_SPEED", "instant"),
        ("SPLITROUTE_ACCOUNT_COOLING_HOURS", "-1"),
        ("SPLITROUTE_ANSWER_TIMEOUT_MINUTES", "0"),
        ("SPLITROUTE_LIST_LAG_SECONDS", "nan"),
        ("RAZORPAY_WALLET_FALLBACK_ALLOWED_DESCRIPTIONS", '["closed", 1]'),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, text):
    monkeypatch.setenv(name, text)

    with pytest.raises(CannotStart, match=name):
        load(ApiSettings)


@pytest.mark.parametrize(
    ("text", "descriptions"),
    [
        ("account closed, sorry | | too old|", ["account closed, sorry", "too old"]),
        (' ["a|b", " ", ""]', ["a|b"]),
        (" | ", []),
        ("[]", []),
    ],
)
def test_a_blank_description_never_allows_the_wallet_fallback(monkeypatch, text, descriptions):
    monkeypatch.setenv("RAZORPAY_WALLET_FALLBACK_ALLOWED_DESCRIPTIONS", text)

    assert load(ApiSettings).order_policy().wallet_fallback_descriptions == descriptions
