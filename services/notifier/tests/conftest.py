import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from splitroute_cli.dev_providers import StandIns
from splitroute_simulator.providers.server import Providers
from splitroute_stack.ports import free_port


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    stand_ins, port = StandIns(tmp_path_factory.mktemp("providers")), free_port()
    with pytest.MonkeyPatch.context() as patch:
        for switch in ("FCM_CREDENTIALS_FILE", "SMTP_HOST", "SMS_ACCOUNT_SID"):
            patch.delenv(f"SPLITROUTE_{switch}", raising=False)
        return stand_ins, port, stand_ins.connect(f"http://127.0.0.1:{port}")


@pytest.fixture
async def providers(stand_ins, monkeypatch):
    """The stand-ins, running, with the settings that lead to them in the environment."""
    files, port, settings = stand_ins
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    providers, app = Providers(files.service_account, files.smtp_port), web.Application()
    providers.add_to(app)
    async with TestServer(app, port=port):
        yield providers
        providers.inbox.conditions = type(providers.inbox.conditions)()
