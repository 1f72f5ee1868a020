"""The demo, left running, and a Prometheus that scrapes it as a cluster's would."""

import aiohttp
import psutil
import yaml

from integration.cluster import environment_without_settings
from integration.command import SPLITROUTE
from monitoring.programs import prometheus
from monitoring.shipped import RULE_FILE
from splitroute_common.settings import KafkaSettings
from splitroute_stack.ports import free_port
from splitroute_stack.process import Process

NAMESPACE = "payments"


class Demo(Process):
    def __init__(self, folder, otlp_endpoint):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "tmp").mkdir()
        env = {"TMPDIR": str(folder / "tmp"), "OTEL_EXPORTER_OTLP_ENDPOINT": otlp_endpoint, "PYTHONUNBUFFERED": "1"}
        argv = [*SPLITROUTE, "demo", "--stay", "--orders", "12", "--port", str(self.port)]
        super().__init__("The demo", argv, log=folder / "demo.log", env=environment_without_settings() | env)

    def environments(self):
        """Of the services that it runs as its children."""
        children = psutil.Process(self.pid).children()
        return {child.cmdline()[-1]: child.environ() for child in children if child.cmdline()[-2] == "serve"}

    @property
    def kafka(self):
        env, names = self.environments()["ledger"], ("kafka_bootstrap_servers", "partitions")
        return KafkaSettings(**{name: env[f"SPLITROUTE_{name.upper()}"] for name in names})


class Prometheus(Process):
    def __init__(self, folder, demo):
        def job(service, port, **relabelling):
            target = {"targets": [f"127.0.0.1:{port}"], "labels": {"service": service, "namespace": NAMESPACE}}
            rules = [{"source_labels": ["__name__"], "action": a, "regex": regex} for a, regex in relabelling.items()]
            return {"job_name": service, "static_configs": [target], "metric_relabel_configs": rules}

        jobs = [job(service, env["SPLITROUTE_PORT"]) for service, env in demo.environments().items()]
        # These two share the demo's own process.
        jobs.append(job("payments-api", demo.port, drop="splitroute_webhook.*"))
        jobs.append(job("webhook-ingress", demo.port, keep="splitroute_webhook.*|splitroute_ready|process_.*"))
        timing = {"scrape_interval": "3s", "evaluation_interval": "3s"}
        config = folder / "prometheus.yaml"
        config.write_text(yaml.safe_dump({"global": timing, "rule_files": [str(RULE_FILE)], "scrape_configs": jobs}))
        self.address = f"127.0.0.1:{free_port()}"
        options = {"config.file": config, "storage.tsdb.path": folder / "tsdb", "web.listen-address": self.address}
        argv = [prometheus(), *(f"--{name}={value}" for name, value in options.items())]
        super().__init__("Prometheus", argv, log=folder / "prometheus.log")

    async def ask(self, path, **parameters):
        async with aiohttp.request("GET", f"http://{self.address}/api/v1/{path}", params=parameters) as response:
            answer = await response.json()
        assert answer["status"] == "success", (parameters, answer)
        return answer["data"]

    async def query(self, expression):
        """Labels and values, with Grafana's variables filled in. NaN, which a panel leaves blank, is left out."""
        for variable, value in (("$namespace", NAMESPACE), ("$__rate_interval", "10m"), ("$__interval", "6s")):
            expression = expression.replace(variable, value)
        found = (await self.ask("query", query=expression))["result"]
        return [(each["metric"], float(each["value"][1])) for each in found if each["value"][1] != "NaN"]
