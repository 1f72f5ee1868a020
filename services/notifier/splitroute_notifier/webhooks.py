"""An event as a signed webhook to the platform."""

import aiohttp
import msgspec

from splitroute_common.clock import in_utc
from splitroute_common.signed import NotDelivered, SignedEndpoint
from splitroute_schemas.events import PaymentEvent, key_field


class Unreachable(NotDelivered):
    """No connection could be made, so any other event would have fared the same."""


async def send_webhook(endpoint: SignedEndpoint, event: PaymentEvent) -> None:
    data = {
        key_field(event.key): event.key,
        "sequence": event.sequence,
        "amount_paise": event.amount_paise,
        "reference": event.reference or None,
        "alert": event.alert,
        "details": event.details,
        "postings": event.postings,
        "snapshot": msgspec.Raw(event.snapshot or "null"),
    }
    message = {"type": event.name, "timestamp": in_utc(event.at_ms), "data": data}
    try:
        await endpoint.post(f"{event.key} {event.sequence}", message)
    except NotDelivered as failure:
        if isinstance(failure.__cause__, aiohttp.ClientConnectorError):
            raise Unreachable(*failure.args) from None
        raise
