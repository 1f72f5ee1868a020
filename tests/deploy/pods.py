"""What a kubelet and a Service would do with the rendered objects, on loopback."""

import asyncio
import contextlib
import random
import re

import aiohttp
import psutil

from integration.cluster import require_running
from integration.waiting import eventually
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process


def environment(container, name, secrets):
    env = {}
    for variable in container["env"]:
        source = variable.get("valueFrom", {})
        if field := source.get("fieldRef"):
            env[variable["name"]] = {"metadata.name": name, "metadata.namespace": "payments"}[field["fieldPath"]]
        elif wanted := source.get("secretKeyRef"):
            if wanted["key"] in secrets[wanted["name"]] or not wanted.get("optional"):
                env[variable["name"]] = secrets[wanted["name"]][wanted["key"]]
        else:
            expanded = re.sub(r"\$\$|\$\((\w+)\)", lambda found: env[found[1]] if found[1] else "$", variable["value"])
            env[variable["name"]] = expanded
    return env


class Pod:
    """Runs as the spec's user, and can write only its volumes. It listens on loopback, on free ports."""

    def __init__(self, name, spec, image, secrets, data):
        self.name, self._spec, self._container = name, spec, spec["containers"][0]
        self.in_service = False
        self.ports = {"http": free_port(), "probes": free_port()}
        env = image.env | environment(self._container, name, secrets) | {"SPLITROUTE_HOST": "127.0.0.1"}
        for declared in self._container.get("ports", []):
            setting = {"http": "SPLITROUTE_PORT", "probes": "SPLITROUTE_PROBE_PORT"}[declared["name"]]
            assert env[setting] == str(declared["containerPort"])
        env |= {"SPLITROUTE_PORT": str(self.ports["http"]), "SPLITROUTE_PROBE_PORT": str(self.ports["probes"])}
        mounts, volumes = {"read_only": {}, "writable": {}}, {volume["name"]: volume for volume in spec["volumes"]}
        for mount in self._container["volumeMounts"]:
            (folder := data / name / mount["name"]).mkdir(parents=True, exist_ok=True)
            if secret := volumes.get(mount["name"], {}).get("secret"):
                for item in secret["items"]:
                    (folder / item["path"]).write_text(secrets[secret["secretName"]][item["key"]])
            mounts["read_only" if mount.get("readOnly") else "writable"][mount["mountPath"]] = folder
        arguments = [*image.entrypoint, *self._container["args"]]
        argv = image.command(arguments, **mounts, user=spec["securityContext"]["runAsUser"])
        self.process = Process(name, argv, log=data / f"{name}.log", env=env)

    @property
    def service_process(self):
        (inside,) = psutil.Process(self.process.pid).children()
        return inside

    async def passes(self, probe):
        require_running(self.process)
        asked = self._container[f"{probe}Probe"]["httpGet"]
        url = f"http://127.0.0.1:{self.ports[asked['port']]}{asked['path']}"
        try:
            async with asyncio.timeout(20), aiohttp.request("GET", url) as answer:
                return answer.status == 200
        except (aiohttp.ClientError, TimeoutError):
            return False

    async def start(self):
        self.process.start()
        await eventually(lambda: self.passes("readiness"), patience_s=300)
        self.in_service = True

    async def terminate(self):
        self.in_service = False
        self.service_process.terminate()
        ended = await asyncio.to_thread(self.process.wait, self._spec["terminationGracePeriodSeconds"])
        assert ended == 0, self.process.log_tail(10)


@contextlib.asynccontextmanager
async def balancer(pods, port):
    """Gives each connection to one of the pods that are in service."""

    async def pipe(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while chunk := await reader.read(65_536):
                writer.write(chunk)

    async def connect(reader, writer):
        with contextlib.suppress(OSError, IndexError), contextlib.closing(writer):
            pod = random.choice([pod for pod in pods if pod.in_service])
            from_pod, to_pod = await asyncio.open_connection("127.0.0.1", pod.ports["http"])
            await asyncio.gather(pipe(reader, to_pod), pipe(from_pod, writer))

    with contextlib.closing(await asyncio.start_server(connect, "127.0.0.1", port)):
        yield
