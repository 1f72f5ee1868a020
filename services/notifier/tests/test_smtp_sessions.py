"""Mail sessions that are kept open, against a server that ends them at awkward moments."""

from asyncio import get_running_loop

import pytest
from aiosmtpd.smtp import SMTP

from splitroute_notifier.channels.base import Letter, Refused, TryLater
from splitroute_notifier.channels.smtp import Smtp
from splitroute_notifier.settings import SmtpSettings


class Server:
    """`at_mail` and `at_data` each act once: a reply to give, or "hang up"."""

    def __init__(self):
        self.sessions, self.taken = [], []
        self.at_mail = self.at_data = None

    def session(self):
        self.sessions.append(SMTP(self, hostname="localhost"))
        return self.sessions[-1]

    async def handle_MAIL(self, server, _, envelope, address, __):
        trouble, self.at_mail = self.at_mail, None
        envelope.mail_from = address
        return answer(server, trouble)

    async def handle_DATA(self, server, _, envelope):
        trouble, self.at_data = self.at_data, None
        self.taken += envelope.rcpt_tos
        return answer(server, trouble)

    async def send(self, number):
        words = {"name": "stop_work", "title": "Title", "body": "Body"}
        await self.smtp.send(Letter(identity="1", address=f"{number}@example.com", expires_ms=0, **words))


def answer(server, trouble):
    if trouble == "hang up":
        server.transport.abort()
        return "250 OK"
    return trouble or "250 OK"


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr("splitroute_notifier.channels.smtp_sessions._IDLE_S", 3600)
    server = Server()
    async with await get_running_loop().create_server(server.session, "127.0.0.1", 0) as listener:
        port = listener.sockets[0].getsockname()[1]
        server.smtp = Smtp(SmtpSettings(smtp_host="127.0.0.1", smtp_port=port, smtp_from="orders@example.com"))
        yield server
        await server.smtp.close()


async def test_a_session_carries_twenty_mails(server):
    for number in range(21):
        await server.send(number)

    assert (server.taken, len(server.sessions)) == ([f"{number}@example.com" for number in range(21)], 2)


@pytest.mark.parametrize("trouble", ["closed while idle", "hang up", "421 Too many mails", "552 Too many mails"])
async def test_a_kept_session_that_ends_before_the_mail_is_replaced_at_once(server, trouble):
    await server.send(1)
    if trouble == "closed while idle":
        server.sessions[0].transport.close()
    else:
        server.at_mail = trouble
    await server.send(2)

    assert (server.taken, len(server.sessions)) == (["1@example.com", "2@example.com"], 2)


@pytest.mark.parametrize(("trouble", "failure"), [("hang up", TryLater), ("451 Later", TryLater), ("554 No", Refused)])
async def test_a_mail_that_reached_the_server_is_not_offered_again_in_that_attempt(server, trouble, failure):
    await server.send(1)
    server.at_data = trouble
    with pytest.raises(failure):
        await server.send(2)
    await server.send(3)

    assert (server.taken, len(server.sessions)) == ([f"{number}@example.com" for number in (1, 2, 3)], 2)
