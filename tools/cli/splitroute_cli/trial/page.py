"""A page on loopback that opens Razorpay's Checkout. It takes no input: the payment is read from Razorpay."""

import html
import json
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from string import Template

from aiohttp import web

from splitroute_common.rupees import rupees

_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>splitroute: test payment</title>
<style>
body { font: 1.1rem/1.5 system-ui; max-width: 32rem; margin: 4rem auto; padding: 0 1rem }
button { font: inherit }
</style>
<h1>Test payment</h1>
<p id="status" role="status">In test mode no real money moves. Pay by any method, and choose Success.</p>
<button id="pay" data-options="$options" autofocus>Pay $amount</button>
<script src="https://checkout.razorpay.com/v1/checkout.js"></script>
<script>
const button = document.getElementById("pay");
const say = text => { document.getElementById("status").textContent = text; };
const handler = () => { say("Paid. Go back to the terminal."); button.hidden = true; };
button.onclick = () => window.Razorpay
  ? new Razorpay({...JSON.parse(button.dataset.options), handler}).open()
  : say("Checkout did not load. This browser must be able to reach checkout.razorpay.com.");
</script>
</html>
""")


@asynccontextmanager
async def checkout_page(listener: socket.socket, key_id: str, order_id: str, amount_paise: int) -> AsyncIterator[str]:
    """Gives the page's address."""
    options = {"key": key_id, "order_id": order_id, "amount": amount_paise, "currency": "INR", "name": "splitroute"}
    text = _PAGE.substitute(options=html.escape(json.dumps(options)), amount=rupees(amount_paise))

    async def show(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type="text/html", headers={"Cache-Control": "no-store"})

    app = web.Application()
    app.router.add_get("/", show)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
    finally:
        await runner.cleanup()
