"""`splitroute dev` and `splitroute migrate`, the README's walk through one order, and the tutorial."""

import asyncio
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import psutil
import pytest

from integration.client import Client
from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE, splitroute
from integration.visitor import Visitor
from manual.tutorial import Tutorial
from splitroute_schemas import topics
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

README = Path(__file__).parents[2] / "README.md"
JQ_FOR_PATHS = """
import json, sys
value = json.load(sys.stdin)
for name in sys.argv[-1].split(".")[1:]:
    value = value[name]
print(value if "-r" in sys.argv else json.dumps(value))
"""


class Dev(Process):
    def __init__(self, folder):
        self.port, self.data = free_port(), folder / "data"
        argv = [*SPLITROUTE, "dev", "--port", str(self.port), "--data", str(self.data)]
        self.tutorial = Tutorial(api_port=self.port, receiver_port=free_port())
        env = environment_without_settings() | self.tutorial.settings
        super().__init__("dev", argv, log=folder / "dev.log", env=env)

    @asynccontextmanager
    async def ready_client(self):
        await asyncio.to_thread(self.wait_for_log, "is ready at", 240)
        url = f"http://127.0.0.1:{self.port}"
        async with aiohttp.ClientSession() as http:
            async with http.get(f"{url}/readyz") as response:
                assert response.status == 200
            yield Client(http, url, url, "demo")


@pytest.fixture
def dev(tmp_path):
    dev = Dev(tmp_path)
    dev.start()
    yield dev
    dev.stop(120)


def run_readme_walk(port, tools):
    walk = re.search(r"## One order with curl\n.*?```sh\n(.*?)```", README.read_text(), re.DOTALL)[1]
    assert "localhost:8000" in walk
    if not shutil.which("jq"):
        (tools / "jq").write_text(f"#!{sys.executable}{JQ_FOR_PATHS}")
        (tools / "jq").chmod(0o755)
    script = walk.replace("localhost:8000", f"127.0.0.1:{port}")
    # A reader's pauses are enough for a quiet machine. Here each lasts until what it waits for has happened.
    pause = f"""awaited=paid_held
    sleep() {{
        for _ in $(seq 300); do
            command sleep 0.2
            case $(curl -sS -H 'Authorization: Bearer demo' 127.0.0.1:{port}/api/v1/orders/1042) in
                *'"payment_status":"'$awaited'"'*'"timeline":['*) awaited=paid; return;;
            esac
        done
        return 1
    }}\n"""
    env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["sh", "-ec", pause + script], env=env, capture_output=True, text=True, timeout=200)


async def add_the_first_admin_as_told(dev, client):
    await asyncio.to_thread(dev.wait_for_log, "--role admin", 30)
    arguments = shlex.split(re.search(r"^  splitroute (staff .*)", dev.log.read_text(), re.MULTILINE)[1])
    options = {"input": "a first password", "text": True, "env": environment_without_settings(), "check": True}
    await asyncio.to_thread(subprocess.run, [*SPLITROUTE, *arguments], **options)

    page = await Visitor(client.http, client.api_url).sign_in("owner", "a first password", "/")
    assert (page.status, page.url.path) == (200, "/console/")


async def test_the_tutorial_and_the_readme_run_as_written_and_outlive_a_restart(dev, tmp_path):
    async with dev.ready_client() as client:
        assert await asyncio.to_thread(dev.tutorial.printed) == dev.tutorial.shown
        accounts = await asyncio.gather(client.onboard("restaurants/r1"), client.onboard("drivers/d1"))
        walk = await asyncio.to_thread(run_readme_walk, dev.port, tmp_path)
        assert walk.returncode == 0, walk.stdout + walk.stderr
        assert walk.stdout.splitlines()[-1] == '"paid"'
        paid = await client.get("orders/1042", lambda order: order["timeline"])
        unpaid = await client.check_out("left-open")
        await add_the_first_admin_as_told(dev, client)

    second = await asyncio.to_thread(splitroute, "dev", "--port", str(free_port()), "--data", str(dev.data))
    assert second.returncode == 1
    assert "Another stack is running" in second.stderr

    children = psutil.Process(dev.pid).children(recursive=True)
    dev.stop(120)
    assert dev.returncode == 0
    assert children
    assert [child for child in children if child.is_running()] == []

    dev.start()
    async with dev.ready_client() as client:
        assert await client.get("orders/1042", lambda order: order["timeline"]) == paid
        await client.pay(unpaid)
        await client.deliver("left-open")
        transfers = [each for each in (await client.records())["transfers"] if each["recipient"] in accounts]
        assert sum(bool(transfer["released_at"]) for transfer in transfers) == 4


def test_repeated_ctrl_c_during_start_up_stops_everything(dev):
    while not (dev.data / "postgres").exists():
        assert dev.wait(0.05) is None, dev.log_tail()
    children = psutil.Process(dev.pid).children(recursive=True)

    for _ in range(3):
        dev.signal(signal.SIGINT)
        dev.wait(0.01)

    assert dev.wait(120) is not None
    assert dev.log_tail().splitlines()[-1] == "Stopped before it was ready."
    assert [child for child in children if child.is_running()] == []


def test_migrate_can_be_repeated(install):
    env = install()
    env["SPLITROUTE_TOPIC_PREFIX"] += "-fresh"

    first, second = splitroute("migrate", env=env), splitroute("migrate", "--json", env=env)

    assert (first.returncode, second.returncode) == (0, 0), first.stderr + second.stderr
    assert first.stdout.startswith(f"Created {len(topics.ALL)} topics.")
    assert json.loads(second.stdout) == {"created_topics": []}
