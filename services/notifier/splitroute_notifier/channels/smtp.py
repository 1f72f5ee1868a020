"""Email, through the operator's mail server."""

import asyncio
import base64
import re
from email.header import Header
from email.utils import formataddr, formatdate, parseaddr

import aiosmtplib

from splitroute_notifier.channels.base import TIMEOUT_S, Letter, Refused, Skipped, TryLater
from splitroute_notifier.channels.smtp_sessions import Sessions
from splitroute_notifier.settings import SmtpSettings

# One plain address. A customer's is kept as it was typed, and must not name a second recipient or a header.
_ADDRESS = re.compile(r"[\w!#$%&'*+/=^`{|}~-]+(\.[\w!#$%&'*+/=^`{|}~-]+)*@[\w-]+(\.[\w-]+)+", re.ASCII)
_LOG_IN_FIRST = 530
# Every mail has this shape. The parts are in base64, which has no underscore, so neither can hold the boundary.
_MAIL = """\
From: {sender}
To: {address}
Subject: {subject}
Date: {date}
Message-ID: <{digest}@{domain}>
Auto-Submitted: auto-generated
MIME-Version: 1.0
Content-Type: multipart/alternative; boundary="=_part"

--=_part
Content-Type: text/plain; charset="utf-8"
Content-Transfer-Encoding: base64

{text}
--=_part
Content-Type: text/html; charset="utf-8"
Content-Transfer-Encoding: base64

{html}
--=_part--
"""


class Smtp:
    def __init__(self, settings: SmtpSettings) -> None:
        name, self._sender = parseaddr(settings.smtp_from)
        self._from, self._domain = formataddr((name, self._sender)), self._sender.rpartition("@")[2]
        self._sessions = Sessions(settings, self._domain)

    async def send(self, letter: Letter) -> None:
        if not _ADDRESS.fullmatch(letter.address):
            raise Skipped("the address is not valid")
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await self._hand_over(letter.address, self._mail(letter))
        except (aiosmtplib.SMTPRecipientRefused, aiosmtplib.SMTPDataError) as error:
            failure = Refused if error.code >= 500 and error.code != _LOG_IN_FIRST else TryLater
            raise failure(f"the mail server answered {error.code}") from None
        except aiosmtplib.SMTPResponseException as error:  # about our login or sender, which can be put right
            raise TryLater(f"the mail server answered {error.code}") from None
        except (aiosmtplib.SMTPException, OSError) as error:
            raise TryLater(f"the mail server could not be used ({type(error).__name__})") from None

    async def close(self) -> None:
        await self._sessions.close()

    async def _hand_over(self, address: str, mail: str) -> None:
        session = await self._sessions.begin_mail(self._sender)
        try:
            await session.rcpt(address)
            await session.data(mail)
        except BaseException:
            session.close()
            raise
        self._sessions.keep(session)

    def _mail(self, letter: Letter) -> str:
        """The `email` package would cost more to lay this out than it costs to send. aiosmtplib ends the lines."""
        # A reader would decode what looks like an encoded word, and with it any line break inside.
        subject = Header(letter.title.replace("=?", "= ?"), header_name="Subject")
        return _MAIL.format(
            sender=self._from,
            address=letter.address,
            subject=subject.encode(maxlinelen=76),
            date=formatdate(usegmt=True),
            digest=letter.digest,
            domain=self._domain,
            text=_in_base64(f"{letter.body}\n".replace("\n", "\r\n")),
            html=_in_base64(letter.html),
        )


def _in_base64(text: str) -> str:
    return base64.encodebytes(text.encode()).decode()
