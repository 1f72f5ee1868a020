"""The services by name, and running one."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from splitroute_common.host import Service

# Those on Kafka, which move the money.
PIPELINE = {
    "webhook-ingress": "splitroute_ingress",
    "payments-api": "splitroute_api",
    "split-engine": "splitroute_engine",
    "transfer-agent": "splitroute_transfers",
    "refund-agent": "splitroute_refunds",
    "notifier": "splitroute_notifier",
    "ledger": "splitroute_ledger",
}
SERVICES = PIPELINE | {"console": "splitroute_console"}


def service_named(name: str) -> "Service":
    service: Service = import_module(f"{SERVICES[name]}.app").service
    return service


def serve(name: str) -> None:
    import os

    import uvloop

    from splitroute_cli.footprint import leave_out_unused_modules, tune_for_batches
    from splitroute_common.settings import CannotStart, HostSettings, load

    settings = load(HostSettings)
    leave_out_unused_modules()
    tune_for_batches()

    from splitroute_common import logs, tracing
    from splitroute_common.host import Host

    logs.configure(name, settings.log_level)

    async def run() -> None:
        status = 0
        try:
            with tracing.exporting(name):
                await Host(settings.probe_port).run([service_named(name)], settings.host, settings.port)
        except Exception as error:
            status = 1
            logs.log.error("stopped", reason=str(error), exc_info=not isinstance(error, CannotStart))
        # All that matters is saved. With a broker away, Faust's and librdkafka's threads would keep us waiting.
        os._exit(status)

    uvloop.run(run())
