"""Installing and running the services."""

from pathlib import Path
from typing import Any

import click

from splitroute_cli.reporting import Report, command, help_examples
from splitroute_cli.services import SERVICES

_PORT = click.IntRange(1, 65535)


@click.command(epilog=help_examples("serve payments-api"))
@click.argument("name", type=click.Choice(list(SERVICES)))
def serve(name: str) -> None:
    """Run one service, with its settings from the environment."""
    from splitroute_cli.services import serve

    serve(name)


@command("migrate")
def migrate() -> Report:
    """Create the topics, and bring the database's schema up to date. Safe to repeat."""
    import uvloop

    from splitroute_cli.install import install

    created = uvloop.run(install())
    return Report({"created_topics": created}, [f"Created {len(created)} topics. The database is up to date."])


@click.command(epilog=help_examples("dev", "dev --port 8080 --data ~/splitroute-data"))
@click.option("--port", type=_PORT, default=8000, show_default=True, help="For the API and for webhooks.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=".splitroute",
    show_default=True,
    help="Where data and logs are kept. It can be started again.",
)
@click.option("--stand-ins/--no-stand-ins", default=True, help="Whether to simulate FCM, SMTP and SMS.  [default: yes]")
def dev(port: int, data: Path, stand_ins: bool) -> None:
    """Run Kafka, PostgreSQL and every service on this machine, with a simulated Razorpay.

    Set RAZORPAY_BASE_URL to use another Razorpay instead.
    """
    from splitroute_cli.dev import run_dev

    run_dev(port, data, stand_ins)


@click.command(epilog=help_examples("demo", "demo --orders 200 --exit"))
@click.option("--port", type=_PORT, help="For the API.  [default: 8000, or any free port]")
@click.option("--orders", type=click.IntRange(10, 100_000), default=40, show_default=True)
@click.option("--stay/--exit", default=None, help="Whether to keep running afterwards.  [default: on a terminal]")
def demo(port: int | None, orders: int, stay: bool | None) -> None:
    """Play orders against a simulated Razorpay, and check the books against it."""
    from splitroute_cli.demo.run import run_demo

    run_demo(port, orders, stay)


@click.command(epilog=help_examples("simulator --webhook-url http://127.0.0.1:8000/api/v1/payment/webhook/razorpay"))
@click.option("--port", type=_PORT, default=8001, show_default=True)
@click.option("--webhook-url", required=True, help="Where to deliver webhooks.")
@click.option("--key-id", envvar="RAZORPAY_KEY_ID", show_envvar=True, required=True)
@click.option("--key-secret", envvar="RAZORPAY_KEY_SECRET", show_envvar=True, required=True)
@click.option("--webhook-secret", envvar="RAZORPAY_WEBHOOK_SECRET", show_envvar=True, required=True)
@click.option("--state-file", type=click.Path(dir_okay=False, path_type=Path), help="Saved here on shutdown.")
@click.option(
    "--service-account",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="SIMULATOR_SERVICE_ACCOUNT",
    help="Also stand in for FCM, SMTP and SMS, and trust this key file.",
)
@click.option("--smtp-port", type=_PORT, envvar="SIMULATOR_SMTP_PORT", default=8025, show_default=True)
def simulator(**options: Any) -> None:
    """Run the Razorpay simulator by itself, on loopback."""
    from splitroute_cli.ports import require_free
    from splitroute_simulator.providers.fcm import UnreadableKeyFile
    from splitroute_simulator.server import run
    from splitroute_simulator.state_file import UnreadableStateFile

    require_free(options["port"])
    if options["service_account"]:
        require_free(options["smtp_port"], "--smtp-port")
    try:
        run(host="127.0.0.1", **options)
    except (UnreadableStateFile, UnreadableKeyFile) as error:
        raise click.ClickException(str(error)) from error


@command("resume 1042", "resume drivers/7 --drop-first 8123")
@click.argument("key")
@click.option(
    "--drop-first",
    "drop_offset",
    type=click.IntRange(0, 2**63 - 1),
    metavar="OFFSET",
    help="Drop the input that failed, if it is at the offset that the alert gives, and apply those behind it.",
)
def resume(key: str, drop_offset: int | None) -> Report:
    """Apply the parked inputs of KEY: an order's id, or a payee such as drivers/7.

    It is for when the API or PostgreSQL is away: it writes to Kafka with the services' settings, and leaves no audit
    entry. At any other time use `queue retry` or `queue drop`, which are audited.
    """
    import uvloop

    from splitroute_cli.resume import send_resume

    if not key.strip():
        raise click.BadParameter("it is empty", param_hint="KEY")
    uvloop.run(send_resume(key, drop_offset))
    asked = f"Asked the engine to resume {key}. If an input fails again, there will be a new alert."
    return Report({"key": key.strip(), "drop_offset": drop_offset}, [asked])


COMMANDS = (serve, migrate, dev, demo, simulator, resume)
