"""Sessions with the mail server, kept open between mails: a new one costs more than the mail."""

import asyncio
import contextlib
import ssl

import aiosmtplib

from splitroute_notifier.settings import SmtpSettings

_PORTS = {"tls": 465, "starttls": 587, "none": 25}
# Both are low, since servers limit how long a session may idle and how many mails it may carry.
_IDLE_S = 4
_MAILS_MAX = 20
_QUIT_TIMEOUT_S = 2


class Session(aiosmtplib.SMTP):
    mails = 0


class Sessions:
    def __init__(self, settings: SmtpSettings, local_hostname: str) -> None:
        self._settings = settings
        self._local_hostname = local_hostname
        self._security = settings.security()
        self._tls = None if self._security == "none" else ssl.create_default_context(cafile=settings.smtp_ca_file)
        self._idle: dict[Session, asyncio.TimerHandle] = {}
        self._quitting: set[asyncio.Task[None]] = set()

    async def begin_mail(self, sender: str) -> Session:
        """A session in which the server has accepted the sender. The caller must `keep` it or close it.

        The server has nothing of a mail at that point, so one that has ended a kept session is simply called again.
        """
        if self._idle:
            session, timer = self._idle.popitem()
            timer.cancel()
            with contextlib.suppress(aiosmtplib.SMTPException):
                return await _begun(session, sender)
        return await _begun(self._new_session(), sender)

    def keep(self, session: Session) -> None:
        """Only after the server has taken a mail, when no answer is outstanding."""
        session.mails += 1
        if session.mails < _MAILS_MAX:
            self._idle[session] = asyncio.get_running_loop().call_later(_IDLE_S, self._end, session)
        else:
            self._end(session)

    async def close(self) -> None:
        for session in list(self._idle):
            self._end(session)
        await asyncio.gather(*self._quitting)

    def _end(self, session: Session) -> None:
        if timer := self._idle.pop(session, None):
            timer.cancel()
        self._quitting.add(quitting := asyncio.create_task(_quit(session)))
        quitting.add_done_callback(self._quitting.discard)

    def _new_session(self) -> Session:
        settings = self._settings
        return Session(
            hostname=settings.smtp_host,
            port=settings.smtp_port or _PORTS[self._security],
            username=settings.smtp_username or None,
            password=settings.smtp_password.get_secret_value() or None,
            local_hostname=self._local_hostname,
            use_tls=self._security == "tls",
            start_tls=self._security == "starttls",
            tls_context=self._tls,
            timeout=None,  # the whole attempt has one
        )


async def _begun(session: Session, sender: str) -> Session:
    try:
        if not session.mails:
            await session.connect()
        await session.mail(sender)
    except BaseException:
        session.close()
        raise
    return session


async def _quit(session: Session) -> None:
    with contextlib.closing(session), contextlib.suppress(aiosmtplib.SMTPException, OSError):
        await session.quit(timeout=_QUIT_TIMEOUT_S)
