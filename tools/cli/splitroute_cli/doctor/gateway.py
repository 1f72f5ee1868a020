"""Whether Razorpay accepts our keys, by one read."""

import asyncio

from splitroute_cli.doctor.check import Check
from splitroute_common.razorpay.client import connect
from splitroute_common.razorpay.entities import Collection, Entity
from splitroute_common.razorpay.errors import RazorpayError
from splitroute_common.razorpay.text import safe_text
from splitroute_common.settings import RazorpaySettings

TEST_KEY_PREFIX = "rzp_test_"


async def check_gateway(settings: RazorpaySettings, timeout_s: float) -> list[Check]:
    host, advice = settings.razorpay_base_url.host, "Check RAZORPAY_BASE_URL, the way out to it, and Razorpay's status."
    try:
        async with asyncio.timeout(timeout_s), connect(settings) as razorpay:
            await razorpay.get("/v1/payments?count=1", Collection[Entity])
    except TimeoutError:
        return [Check("razorpay", "failed", f"{host} did not answer in {timeout_s:g} s", advice)]
    except ValueError:
        return [Check("razorpay", "failed", "RAZORPAY_BASE_URL cannot be used", "Leave any user name out of it.")]
    except RazorpayError as error:
        if error.says("does not accept"):
            advice = "Copy both again from Razorpay's dashboard. Test mode and live mode each have their own pair."
        return [Check("razorpay", "failed", safe_text(str(error)), advice)]
    mode = "test" if settings.razorpay_key_id.startswith(TEST_KEY_PREFIX) else "live"
    return [Check("razorpay", "ok", f"{host} accepts the keys, which are for {mode} mode")]
