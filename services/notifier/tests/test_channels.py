"""Each channel against its provider's local stand-in."""

import os
import ssl
from asyncio import get_running_loop
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import aiohttp
import pytest
from aiosmtpd.smtp import SMTP, AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from splitroute_common.clock import now_ms
from splitroute_common.settings import CannotStart, load
from splitroute_notifier.channels import sms
from splitroute_notifier.channels.base import Letter, Refused, Skipped, TryLater
from splitroute_notifier.channels.fcm import Fcm
from splitroute_notifier.channels.smtp import Smtp
from splitroute_notifier.settings import SmsSettings, SmtpSettings
from splitroute_notifier.wording import Wording
from splitroute_simulator.providers.inbox import Inbox
from splitroute_simulator.providers.mail import Mailbox

ADDRESSES = {"push": "device-1", "email": "customer@example.com", "sms": "9000000001"}


@pytest.fixture
async def send(providers, stand_ins):
    async with aiohttp.ClientSession() as http:
        fcm = Fcm(http, stand_ins[0].service_account, os.environ["SPLITROUTE_FCM_BASE_URL"])
        smtp = Smtp(load(SmtpSettings))
        channels = {"push": fcm.to_device, "topic": fcm.to_topic, "email": smtp.send}
        channels["sms"] = sms.Exotel(http, load(SmsSettings)).send
        yield lambda channel, **changes: channels[channel](letter(channel, **changes))
        await smtp.close()


def letter(channel, values=None, **changes):
    values = {"number": "7", "canceled_by": "the customer", "reason": "late"} | (values or {})
    words = Wording(None).words("stop_work", channel, values)._asdict()
    plain = Letter(
        identity="1", name="stop_work", address=ADDRESSES.get(channel), expires_ms=now_ms() + 60_000, **words
    )
    return replace(plain, **changes)


@pytest.mark.parametrize("channel", ADDRESSES)
async def test_a_repeat_carries_the_same_id_and_another_notice_does_not(providers, send, channel):
    for identity in "112":
        await send(channel, identity=identity)
    first, repeat, other = providers.inbox.received

    assert first["body"] == "Stop work on order 7. It was canceled by the customer: late"
    assert first["to"].endswith(ADDRESSES[channel])
    assert first["id"] == repeat["id"] != other["id"]


@pytest.mark.parametrize("channel", ADDRESSES)
async def test_a_provider_that_is_down_is_tried_later(providers, send, channel):
    setattr(providers.inbox.conditions, channel, "down")
    with pytest.raises(TryLater):
        await send(channel)


@pytest.mark.parametrize(
    ("channel", "address", "failure", "reason"),
    [
        ("push", "unregistered-1", Refused, "FCM answered UNREGISTERED"),
        ("push", "not a token", Refused, "FCM answered INVALID_ARGUMENT"),
        ("email", "unknown@example.com", Refused, "the mail server answered 550"),
        ("email", "a@example.com\r\nBcc: b@example.com", Skipped, "the address is not valid"),
        ("email", "a@example.com, b@example.com", Skipped, "the address is not valid"),
        ("sms", "9000000001,9000000002", Skipped, "the number is not an Indian mobile's"),
    ],
)
async def test_a_bad_address_is_final_and_is_not_quoted(providers, send, channel, address, failure, reason):
    with pytest.raises(failure) as caught:
        await send(channel, address=address)

    assert (str(caught.value), list(providers.inbox.received)) == (reason, [])


async def test_one_access_token_serves_until_google_refuses_it(providers, send):
    await send("push")
    await send("topic", address="drivers", body="अ" * 2000)
    assert len(providers.fcm.expiry_by_token) == 1

    providers.fcm.expiry_by_token.clear()
    with pytest.raises(TryLater):
        await send("push")
    await send("push")
    assert [each["to"] for each in providers.inbox.received] == ["device-1", "/topics/drivers", "device-1"]


async def test_an_sms_that_may_have_gone_is_not_sent_again(providers, send, monkeypatch):
    monkeypatch.setattr(sms, "_TIMEOUT", aiohttp.ClientTimeout(total=0.2))
    providers.inbox.conditions.sms = "hanging"
    with pytest.raises(Refused, match="may have sent it"):
        await send("sms")


@pytest.mark.parametrize(
    "number", ["7\r\nBcc: b@example.com", "7\u2028Bcc: b", "=?utf-8?q?7=0D=0ABcc:_b@example.com?="]
)
async def test_what_people_type_stays_text(providers, send, number):
    for channel in ("email", "sms"):
        await send(channel, values={"number": number, "reason": "<b>{{ 7 * 7 }}</b>\n.\nदेर"})
    mail, text = providers.inbox.received

    assert (mail["to"], "Bcc" in mail["headers"]) == (ADDRESSES["email"], False)
    assert len(mail["title"].splitlines()) == 1
    assert mail["title"].endswith("is canceled")
    assert "&lt;b&gt;{{ 7 * 7 }}&lt;/b&gt; . देर" in mail["html"]
    assert text["body"].endswith(": <b>{{ 7 * 7 }}</b> . देर")


@pytest.mark.parametrize(
    ("host", "port", "security"),
    [
        ("mail.example.com", None, "starttls"),
        ("10.0.0.5", 25, "starttls"),
        ("mail.example.com", 465, "tls"),
        ("LocalHost", 25, "none"),
        ("::1", None, "none"),
    ],
)
def test_mail_is_encrypted_unless_the_server_is_on_loopback(host, port, security):
    assert SmtpSettings(smtp_host=host, smtp_port=port, smtp_from="a@example.com").security() == security


async def test_starttls_needs_a_trusted_certificate_and_never_falls_back(providers, tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "server.pem").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    tls, inbox = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Inbox()
    tls.load_cert_chain(file)

    def session():
        def check(*given):
            return AuthResult(success=given[-1].password == b"right", handled=False)

        return SMTP(Mailbox(inbox), hostname="localhost", tls_context=tls, auth_required=True, authenticator=check)

    async with await get_running_loop().create_server(session, "127.0.0.1", 0) as server:
        good = {"smtp_host": "localhost", "smtp_port": server.sockets[0].getsockname()[1], "smtp_ca_file": file}
        good |= {"smtp_security": "starttls", "smtp_username": "notifier", "smtp_password": "right"}
        without_tls = {"smtp_port": int(os.environ["SPLITROUTE_SMTP_PORT"]), "smtp_username": ""}
        for wrong in ({"smtp_ca_file": None}, {"smtp_password": "wrong"}, without_tls):
            with pytest.raises(TryLater):
                await Smtp(SmtpSettings(**good | wrong)).send(letter("email"))
        smtp = Smtp(SmtpSettings(**good))
        await smtp.send(letter("email"))
        await smtp.close()

    assert (len(inbox.received), len(providers.inbox.received)) == (1, 0)


@pytest.mark.parametrize(
    ("kind", "name", "value", "message"),
    [
        (SmtpSettings, "SMTP_HOST", "localhost", "SPLITROUTE_SMTP_FROM must be too"),
        (SmtpSettings, "SMTP_FROM", "orders", "SPLITROUTE_SMTP_FROM: must be like"),
        (SmsSettings, "SMS_ACCOUNT_SID", "a", "SPLITROUTE_SMS_ENTITY_ID"),
        (SmsSettings, "SMS_TEMPLATE_IDS", "refund_snet=1", "refund_snet is not a notice"),
        (SmsSettings, "SMS_TEMPLATE_IDS", "Refund_Sent", "refund_sent needs its DLT template's id"),
    ],
)
def test_a_half_configured_channel_stops_the_start(monkeypatch, kind, name, value, message):
    monkeypatch.setenv(f"SPLITROUTE_{name}", value)
    with pytest.raises(CannotStart, match=message):
        load(kind)


@pytest.mark.parametrize("private_key", [None, "not a key"])
def test_a_wrong_key_file_stops_the_start(tmp_path, private_key):
    fields = '"project_id": "p", "private_key_id": "k", "client_email": "e", "token_uri": "u"'
    (tmp_path / "key.json").write_text(f'{{{fields}, "private_key": "{private_key}"}}' if private_key else "{}")
    with pytest.raises(CannotStart, match=r"key\.json is not a service account's key file"):
        Fcm(None, tmp_path / "key.json", "")
