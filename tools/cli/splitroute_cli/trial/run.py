"""The trial from the check of its keys to its report."""

import asyncio
import socket
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from pydantic import create_model

from splitroute_api.settings import ApiSettings
from splitroute_cli.doctor.gateway import TEST_KEY_PREFIX
from splitroute_cli.output import progress, tell
from splitroute_cli.ports import require_free
from splitroute_cli.reporting import Failure, Report
from splitroute_cli.trial.assumptions import Finding
from splitroute_cli.trial.page import checkout_page
from splitroute_cli.trial.sandbox import Clock, Sandbox, Stopped
from splitroute_cli.trial.steps import ORDER_PAISE, Trial
from splitroute_common.razorpay.client import connect
from splitroute_common.razorpay.errors import RazorpayError
from splitroute_common.razorpay.text import safe_text
from splitroute_common.rupees import rupees
from splitroute_common.settings import RazorpaySettings, load

# The two of the API's settings that the verdicts depend on, without those that the trial has no use for.
_JUDGED: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in ApiSettings.model_fields.items()
    if name in ("list_lag_seconds", "restaurant_transfer_source")
}
_TrialSettings: Any = create_model("TrialSettings", __base__=RazorpaySettings, **_JUDGED)


async def try_gateway(restaurant_account: str, driver_account: str, port: int, wait_s: float) -> Report:
    settings = load(_TrialSettings)
    if not settings.razorpay_key_id.startswith(TEST_KEY_PREFIX):
        message = f"this moves money, so RAZORPAY_KEY_ID must be a test key, which starts with {TEST_KEY_PREFIX}"
        raise Failure("LIVE_KEY", f"{message}. Nothing was sent")
    require_free(port)

    @asynccontextmanager
    async def invite(order_id: str) -> AsyncIterator[None]:
        async with checkout_page(listener, settings.razorpay_key_id, order_id, ORDER_PAISE) as url:
            tell(f"Open {url} and pay {rupees(ORDER_PAISE)} for {order_id} in test mode. Ctrl-C stops the trial.")
            yield

    with socket.create_server(("127.0.0.1", port)) as listener:
        async with connect(settings) as razorpay:
            by_order = settings.restaurant_transfer_source == "order"
            sandbox = Sandbox(razorpay, Clock())
            trial = Trial(sandbox, restaurant_account, driver_account, settings.list_lag_seconds, by_order)
            return await run_trial(trial, invite, wait_s)


async def run_trial(trial: Trial, invite: Callable[[str], AbstractAsyncContextManager[None]], wait_s: float) -> Report:
    """`invite` asks for an order to be paid, for as long as it is open."""
    stopped = ""
    try:
        await trial.create_order()
        async with invite(trial.sandbox.order_id):
            await trial.await_payment(wait_s)
        with progress("Trying transfers and refunds", len(trial.steps())) as advance:
            for step in trial.steps():
                await step()
                advance(1)
    except Stopped as reason:
        stopped = str(reason)
    except RazorpayError as error:
        stopped = safe_text(str(error))
    except asyncio.CancelledError:
        stopped = "it was interrupted"
    finally:
        with progress("Reversing and refunding what is left"):
            left = await trial.sandbox.clean_up(trial.list_lag_s)

    findings = trial.findings.all()
    ok = not stopped and not left and all(finding.verdict != "failed" for finding in findings)
    data = {
        "ok": ok,
        "order_id": trial.sandbox.order_id or None,
        "payment_id": trial.sandbox.payment_id or None,
        "stopped": stopped or None,
        "left_to_undo": left,
        "assumptions": [finding._asdict() for finding in findings],
    }
    return Report(data, _lines(findings, stopped, left, trial.sandbox), ok)


def _lines(findings: list[Finding], stopped: str, left: list[str], sandbox: Sandbox) -> Iterator[str]:
    if payment_id := sandbox.payment_id:
        for finding in findings:
            yield f"{finding.verdict.replace('_', ' '):<12} {finding.claim}: {finding.saw}"
            if finding.advice:
                yield f"{'':<12} → {finding.advice}"
        yield ""
        tally = Counter(finding.verdict.replace("_", " ") for finding in findings)
        yield ", ".join(f"{count} {verdict}" for verdict, count in tally.items()) + "."
    if stopped:
        yield f"The trial stopped early: {stopped}."
    yield from (f"Left to undo: {item}." for item in left)
    if payment_id and not left:
        yield f"Nothing of {payment_id} is left to reverse or refund."
    elif sandbox.order_id and not payment_id:
        yield f"No payment of {sandbox.order_id} was seen. If one shows later, reverse and refund it by hand."
