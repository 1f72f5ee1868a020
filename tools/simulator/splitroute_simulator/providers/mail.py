"""What the SMTP server does with a mail."""

import email
import email.policy

from aiosmtpd.smtp import SMTP, Envelope, Session

from splitroute_simulator.providers.inbox import Inbox


class Mailbox:
    """An address that starts with `unknown` has no mailbox."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox

    async def handle_RCPT(self, _: SMTP, __: Session, envelope: Envelope, address: str, ___: list[str]) -> str:
        if not await self._inbox.is_up("email"):
            return "451 4.3.0 Try again later"
        if address.startswith("unknown"):
            return f"550 5.1.1 <{address}> has no mailbox here"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _: SMTP, __: Session, envelope: Envelope) -> str:
        mail = email.message_from_bytes(envelope.original_content or b"", policy=email.policy.default)
        if not (mail["From"] and mail["Date"]):
            return "550 5.6.0 A mail needs From and Date"
        text, html = (part.get_content() if (part := mail.get_body((kind,))) else "" for kind in ("plain", "html"))
        more = {"id": str(mail["Message-ID"]), "html": html, "headers": mail.keys()}
        for address in envelope.rcpt_tos:
            self._inbox.take("email", address, str(mail["Subject"]), text.strip(), **more)
        return "250 OK"
