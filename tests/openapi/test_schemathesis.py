"""Schemathesis against `splitroute dev`, with the document that it serves."""

import asyncio
import json
import os
import re
import secrets
import sys
import time
from collections import defaultdict
from pathlib import Path

import aiohttp
import jwt
import pytest
from prometheus_client.parser import text_string_to_metric_families

from integration.client import Client
from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE
from integration.staff import staff_token
from openapi.scene import set_scene, use_in_examples
from openapi.strict import closed, operations
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

CONFIG = Path(__file__).with_name("schemathesis.toml")
API_KEY, JWT_SECRET = secrets.token_hex(16), secrets.token_hex(32)
PEOPLE = {"listPendingOrders": ("vendor", "v1"), "takeOrder": ("driver", "d1")}
CHOSEN = re.compile(os.environ.get("OPERATIONS", ""))
# Success needs another system's Razorpay order. Journeys cover it.
NEVER_DONE = {"adoptOrder"}


@pytest.fixture
def dev(tmp_path):
    port, data = free_port(), tmp_path / "data"
    env = environment_without_settings() | {"SPLITROUTE_API_KEY": API_KEY, "SPLITROUTE_JWT_SECRET": JWT_SECRET}
    env["SPLITROUTE_ANSWER_TIMEOUT_MINUTES"] = "60"
    argv = [*SPLITROUTE, "dev", "--port", str(port), "--data", str(data)]
    process = Process("dev", argv, log=tmp_path / "dev.log", env=env)
    process.start()
    try:
        process.wait_for_log("is ready at", 600)
        yield f"http://127.0.0.1:{port}", json.loads((data / "running.json").read_text())
    finally:
        process.stop(120)


def person_token(role, subject):
    return jwt.encode(
        {"sub": subject, "role": role, "aud": "splitroute", "exp": time.time() + 3600},
        jwt.Key.load(JWT_SECRET, "HS256"),
    )


async def schemathesis(folder, url, name, tokens, *options):
    """Tries each operation in `tokens` with its token. Returns the report if a check failed."""
    if not (tokens := {operation: token for operation, token in tokens.items() if CHOSEN.search(operation)}):
        return ""
    config, report = folder / f"{name}.toml", folder / f"{name}.log"
    config.write_text(
        CONFIG.read_text()
        + "".join(
            f'\n[[operations]]\ninclude-operation-id = "{operation}"\nheaders.Authorization = "Bearer {token}"\n'
            for operation, token in tokens.items()
            if token
        )
    )
    argv = [
        Path(sys.executable).with_name("schemathesis"),
        "--config-file",
        config,
        "run",
        "openapi.json",
        "--url",
        url,
    ]
    argv += ["--include-operation-id-regex", f"^({'|'.join(tokens)})$", *options]
    with report.open("w") as output:
        process = await asyncio.create_subprocess_exec(*argv, cwd=folder, stdout=output, stderr=output)
        try:
            return report.read_text() if await process.wait() else ""
        finally:
            if process.returncode is None:
                process.kill()


async def successes(http, url):
    async with http.get(f"{url}/metrics") as response:
        families = text_string_to_metric_families(await response.text())
    counts = defaultdict(int)
    for sample in (sample for family in families for sample in family.samples):
        if sample.name == "splitroute_api_requests_total" and sample.labels["status"].startswith("2"):
            counts[sample.labels["method"], sample.labels["route"]] += sample.value
    return counts


async def test_the_service_keeps_to_its_document(dev, tmp_path):
    url, settings = dev
    admin, leaver = [await staff_token(settings, "admin", f"{who}-{secrets.token_hex(4)}") for who in ("a", "b")]
    async with aiohttp.ClientSession() as http:
        scene = await set_scene(Client(http, url, url, API_KEY), Client(http, url, url, admin))
        async with http.get(f"{url}/api/openapi.json") as response:
            document = closed(await response.json())
        every = operations(document)
        for name, values in scene.items():
            use_in_examples(every[name][2], values)
        (tmp_path / "openapi.json").write_text(json.dumps(document))

        takes = {name: {scheme for way in op["security"] for scheme in way} for name, (_, _, op) in every.items()}
        platform = {name: API_KEY for name in every if "apiKey" in takes[name]}
        platform |= {name: person_token(*person) for name, person in PEOPLE.items()}
        staff = {name: admin if "staffToken" in takes[name] else None for name in every if name not in platform}
        last = {name: admin for name in platform if "staffToken" in takes[name]}
        last |= {"pauseLane": staff.pop("pauseLane"), "signOut": staff.pop("signOut") and leaver}

        before = await successes(http, url)
        # Each run mostly waits for answers, so three go at once.
        reading = {name: token for name, token in platform.items() if every[name][0] == "GET"}
        writing = {name: token for name, token in platform.items() if name not in reading}
        runs = {"reading": reading, "writing": writing, "staff": staff}
        reports = await asyncio.gather(*(schemathesis(tmp_path, url, *run) for run in runs.items()))
        after = await successes(http, url)
        reports.append(await schemathesis(tmp_path, url, "last", last, "--phases", "examples,fuzzing", "-n", "1"))

    never_done = {name for name in filter(CHOSEN.search, platform) if after[every[name][:2]] == before[every[name][:2]]}
    assert not any(reports), "\n".join([*reports, f"Never succeeded: {never_done}"])
    assert never_done <= NEVER_DONE
