"""Email, through the operator's mail server."""

import asyncio
import contextlib
import re
import ssl
from email.header import Header
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.policy import compat32
from email.utils import formataddr, formatdate, parseaddr

import aiosmtplib

from splitroute_notifier.channels.base import TIMEOUT_S, Letter, Refused, Skipped, TryLater
from splitroute_notifier.settings import SmtpSettings

# One plain address. A customer's is kept as it was typed, and must not name a second recipient or a header.
_ADDRESS = re.compile(r"[\w!#$%&'*+/=^`{|}~-]+(\.[\w!#$%&'*+/=^`{|}~-]+)*@[\w-]+(\.[\w-]+)+", re.ASCII)
_PORTS = {"tls": 465, "starttls": 587, "none": 25}
_LOG_IN_FIRST = 530
_QUIT_TIMEOUT_S = 2
_ON_THE_WIRE = compat32.clone(linesep="\r\n")
# The parts are in base64, which has no underscore.
_BOUNDARY = "=_part"


class Smtp:
    def __init__(self, settings: SmtpSettings) -> None:
        self._settings = settings
        self._security = settings.security()
        self._tls = None if self._security == "none" else ssl.create_default_context(cafile=settings.smtp_ca_file)
        name, self._sender = parseaddr(settings.smtp_from)
        self._from, self._domain = formataddr((name, self._sender)), self._sender.rpartition("@")[2]

    async def send(self, letter: Letter) -> None:
        if not _ADDRESS.fullmatch(letter.address):
            raise Skipped("the address is not valid")
        settings = self._settings
        client = aiosmtplib.SMTP(
            hostname=settings.smtp_host,
            port=settings.smtp_port or _PORTS[self._security],
            username=settings.smtp_username or None,
            password=settings.smtp_password.get_secret_value() or None,
            local_hostname=self._domain,
            use_tls=self._security == "tls",
            start_tls=self._security == "starttls",
            tls_context=self._tls,
        )
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await client.connect()
                await client.sendmail(self._sender, [letter.address], self._mail(letter))
            with contextlib.suppress(aiosmtplib.SMTPException, OSError):  # the mail is already taken
                await client.quit(timeout=_QUIT_TIMEOUT_S)
        except aiosmtplib.SMTPRecipientsRefused as error:
            raise _about_this_mail(error.recipients[0].code) from None
        except aiosmtplib.SMTPDataError as error:
            raise _about_this_mail(error.code) from None
        except aiosmtplib.SMTPResponseException as error:  # about our login or sender, which can be put right
            raise TryLater(f"the mail server answered {error.code}") from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise TryLater(f"the mail server could not be used ({type(error).__name__})") from None
        finally:
            client.close()

    def _mail(self, letter: Letter) -> bytes:
        """Not an `EmailMessage`, which parses every header that it is given, at several times the cost."""
        parts = [
            MIMEText(f"{letter.body}\n".replace("\n", "\r\n"), "plain", "utf-8"),
            MIMEText(letter.html, "html", "utf-8"),
        ]
        mail = MIMEMultipart("alternative", _BOUNDARY, parts)
        mail["From"], mail["To"] = self._from, letter.address
        # A reader would decode what looks like an encoded word, and with it any line break inside.
        subject = Header(letter.title.replace("=?", "= ?"), header_name="Subject")
        mail["Subject"] = subject.encode(maxlinelen=76)
        mail["Date"] = formatdate(usegmt=True)
        mail["Message-ID"] = f"<{letter.digest}@{self._domain}>"
        mail["Auto-Submitted"] = "auto-generated"
        return mail.as_bytes(policy=_ON_THE_WIRE)


def _about_this_mail(code: int) -> Exception:
    failure = Refused if code >= 500 and code != _LOG_IN_FIRST else TryLater
    return failure(f"the mail server answered {code}")
