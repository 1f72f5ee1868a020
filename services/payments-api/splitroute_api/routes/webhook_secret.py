"""The secret that Razorpay signs webhooks with."""

import hmac

import msgspec
from aiohttp import web

from splitroute_api.access.rules import staff
from splitroute_api.approvals.desk import Approvals, Kind
from splitroute_api.approvals.store import Approval
from splitroute_api.bodies import fields
from splitroute_api.bodies.decoding import Body
from splitroute_api.http.answers import timestamp_of_ms, to_json
from splitroute_api.http.call import Call
from splitroute_api.http.router import Router
from splitroute_api.live import LiveEditor
from splitroute_api.refusal import Refusal, invalid
from splitroute_api.settings import ApiSettings
from splitroute_common.clock import ms_of, now_ms
from splitroute_common.keyring import Keyring
from splitroute_schemas.access import RetiredSecret, WebhookSecret

MASK = "••••••••"
WEBHOOK_PATH = "/api/v1/payment/webhook/razorpay"
CHARACTERS_MIN = 12
CHARACTERS_MAX = 256
RETIRED_MAX = 5


class _SecretBody(Body):
    webhook_secret: str


SECRET = msgspec.json.Decoder(_SecretBody)


class WebhookSecretRoutes:
    def __init__(self, live: LiveEditor, keyring: Keyring, approvals: Approvals, settings: ApiSettings) -> None:
        self._live = live
        self._keyring = keyring
        self._approvals = approvals
        self._settings = settings
        self._kind = approvals.register(
            Kind("webhook-secret", "secrets:write", str, lambda _: "Change Razorpay's webhook secret", self._change)
        )

    def add_to(self, router: Router) -> None:
        router.add("GET", "/admin/settings/razorpay", self.get, staff("settings:read"))
        router.add("PUT", "/admin/settings/webhook-secret", self.request, staff("secrets:write"))

    async def get(self, _: Call) -> bytes:
        public_url, current = self._settings.public_url, self._current()
        return to_json(
            {
                "key_id": self._settings.razorpay_key_id,
                "key_secret": MASK,
                "webhook_url": str(public_url).rstrip("/") + WEBHOOK_PATH if public_url else None,
                "webhook_secret": MASK,
                "webhook_secret_changed_at": timestamp_of_ms(current.changed_ms),
            }
        )

    async def request(self, call: Call) -> web.Response:
        secret = fields.text((await call.body(SECRET)).webhook_secret, "webhook_secret")
        if not CHARACTERS_MIN <= len(secret) <= CHARACTERS_MAX:
            raise invalid("webhook_secret", f"must be {CHARACTERS_MIN} to {CHARACTERS_MAX} characters")
        if hmac.compare_digest(secret.encode(), self._settings.razorpay_key_secret.get_secret_value().encode()):
            raise invalid("webhook_secret", "must not be the API key's secret")
        masked = {"webhook_secret": MASK}
        return await self._approvals.request(call, self._kind, WebhookSecret().key, secret, masked, masked)

    async def _change(self, approval: Approval, secret: str) -> bytes:
        current, approved_ms = self._current(), ms_of(approval.decided_at or approval.requested_at)
        if approval.id not in (current.approval_id, *(retired.approval_id for retired in current.retired)):
            if approved_ms < current.changed_ms:
                raise Refusal(409, "SUPERSEDED", "A change that was approved later has already been made")
            retired = RetiredSecret(sealed=current.sealed, approval_id=current.approval_id, retired_ms=now_ms())
            await self._live.change(
                WebhookSecret(
                    sealed=self._keyring.seal(secret.encode(), current.key),
                    approval_id=approval.id,
                    changed_ms=approved_ms,
                    retired=[retired, *current.retired][:RETIRED_MAX],
                )
            )
        return b"null"

    def _current(self) -> WebhookSecret:
        self._live.require_ready()
        return self._live.get(WebhookSecret())
