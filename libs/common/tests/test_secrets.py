"""Settings, keys, logs and error texts keep what is secret to themselves."""

import base64
import io
import json
import logging

import pytest
import structlog
from cryptography.exceptions import InvalidTag

from splitroute_common import logs
from splitroute_common.keyring import Keyring, UnknownKey
from splitroute_common.razorpay.text import safe_text
from splitroute_common.settings import (
    CannotStart,
    DatabaseSettings,
    EncryptionSettings,
    KafkaSettings,
    RazorpaySettings,
    load,
)

OLD, NEW = (base64.b64encode(bytes([n]) * 32).decode() for n in (1, 2))


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (DatabaseSettings, "SPLITROUTE_DATABASE_URL"),
        (EncryptionSettings, "SPLITROUTE_ENCRYPTION_KEYS"),
        (KafkaSettings, "SPLITROUTE_PARTITIONS"),
        (RazorpaySettings, "RAZORPAY_BASE_URL"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(monkeypatch, settings, name):
    monkeypatch.setenv(name, "hunter2")
    with pytest.raises(CannotStart, match=f"(^| ){name}: ") as refused:
        load(settings)
    assert "hunter2" not in str(refused.value)
    assert refused.value.__suppress_context__


def test_every_missing_setting_is_named(monkeypatch):
    monkeypatch.delenv("RAZORPAY_KEY_ID", raising=False)
    monkeypatch.setenv("RAZORPAY_KEY_SECRET", "")
    with pytest.raises(CannotStart, match="RAZORPAY_KEY_ID is not set; RAZORPAY_KEY_SECRET is not set"):
        load(RazorpaySettings)


def test_a_new_key_seals_while_the_old_one_still_opens():
    old, both, new = (Keyring(EncryptionSettings(encryption_keys=keys)) for keys in (OLD, f"{NEW}, {OLD}", NEW))
    sealed = old.seal(b"secret", "owner")
    assert b"secret" not in sealed
    assert both.open(sealed, "owner") == new.open(both.seal(b"secret", "owner"), "owner") == b"secret"
    assert both.digest("owner", b"secret") == old.digest("owner", b"secret") != old.digest("other", b"secret")
    with pytest.raises(UnknownKey):
        new.open(sealed, "owner")
    with pytest.raises(InvalidTag):
        both.open(sealed, "other")


def test_logs_are_json_lines_and_libraries_are_thinned_out(monkeypatch):
    file, before = io.BytesIO(), structlog.get_config()
    monkeypatch.setattr(logs, "log", structlog.get_logger())
    monkeypatch.setattr(logging.root, "handlers", [])
    try:
        logs.configure("toy", "debug", file)
        logs.log.info("decided", **logs.about("drivers/7"))
        logging.getLogger("aiokafka").info("a record's contents")
        for _ in range(100):
            logging.getLogger("aiokafka").error("no broker")
    finally:
        structlog.configure(**before)
    ours, library = map(json.loads, file.getvalue().splitlines())
    assert ours.items() >= {"service": "toy", "event": "decided", "payee": "drivers/7", "level": "info"}.items()
    assert (library["event"], library["library"]) == ("no broker", "aiokafka")


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("Email owner@example.com exists", "Email ….com exists"),
        ("PAN ABCPE1234F, GSTIN 29ABCPE1234F1Z5", "PAN …234F, GSTIN …F1Z5"),
        ("Account 123456789012 holds 50000", "Account …9012 holds 50000"),
        ("<h1>Bad\r\n\0gateway</h1>", "Bad gateway"),
        ("x" * 5000, "x" * 255),
    ],
    ids=["email", "tax ids", "bank number", "markup", "length"],
)
def test_an_error_text_is_made_safe(text, safe):
    assert safe_text(text) == safe
