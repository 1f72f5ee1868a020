"""Work that timers do by themselves, asked for by hand. Two copies may overlap."""

from typing import Any

import click

from splitroute_cli.reporting import Report, command

_DRY_RUN = click.option("--dry-run", is_flag=True, help="Only count them.")


@command("sweep-webhooks --minutes 10")
@click.option("--minutes", type=click.IntRange(0, 1_000_000), default=2, show_default=True, help="Only older ones.")
@_DRY_RUN
def sweep_webhooks(minutes: int, dry_run: bool) -> Report:
    """Look again for the orders of webhooks that matched none."""
    return _sweep("sweep-webhooks", "Waiting webhooks", dry_run, minutes=minutes)


@command("cancel-unanswered-orders")
@_DRY_RUN
def cancel_unanswered_orders(dry_run: bool) -> Report:
    """Cancel and refund orders whose restaurant is out of time."""
    return _sweep("cancel-unanswered-orders", "Orders that wait for an answer", dry_run)


@command("sweep-transfer-releases")
@_DRY_RUN
def sweep_transfer_releases(dry_run: bool) -> Report:
    """Release held transfers that are due."""
    return _sweep("sweep-transfer-releases", "Orders with a release due", dry_run)


@command("sweep-refunds")
@_DRY_RUN
def sweep_refunds(dry_run: bool) -> Report:
    """Follow up pending refunds now."""
    return _sweep("sweep-refunds", "Orders with a refund pending", dry_run)


def _sweep(name: str, what: str, dry_run: bool, **query: Any) -> Report:
    from splitroute_cli.api import Api
    from splitroute_cli.batches import work_through

    with Api() as api:
        counts = work_through(api, "Sweeping", f"/operations/sweeps/{name}", dry_run=dry_run, **query)
    shown = ", ".join(f"{count:,} {name}" for name, count in counts.items() if name == "found" or not dry_run)
    line = f"{what}: {shown}.{' This dry run changed nothing.' if dry_run else ''}"
    return Report(counts | {"dry_run": dry_run}, [line], ok=not counts.get("failed"))


COMMANDS = (sweep_webhooks, cancel_unanswered_orders, sweep_transfer_releases, sweep_refunds)
