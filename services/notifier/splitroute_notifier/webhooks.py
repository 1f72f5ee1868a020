"""An event as a signed webhook to the platform."""

import msgspec

from splitroute_common.clock import in_utc
from splitroute_common.signed import SignedEndpoint
from splitroute_schemas.events import PaymentEvent, key_field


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
    happened_at = in_utc(event.at_ms)
    await endpoint.post(f"{event.key} {event.sequence}", {"type": event.name, "timestamp": happened_at, "data": data})
