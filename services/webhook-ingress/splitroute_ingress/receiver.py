"""Answers a webhook: 200 means that Kafka has it, and anything else makes Razorpay send it again."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from aiohttp import hdrs, web

from splitroute_common import tracing
from splitroute_common.admission import PLACE_BYTES, Full, Room, Stay
from splitroute_common.clock import now_ms
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import NotStored, Producer
from splitroute_common.keyring import Keyring
from splitroute_common.logs import log
from splitroute_ingress import answers, metrics
from splitroute_ingress.intake import take_in
from splitroute_ingress.limiter import REFUSALS_PER_WINDOW_MAX, WINDOW_S, RefusalLimiter
from splitroute_ingress.signature import Verifier

BODY_BYTES_MAX = 512 * 1024
SIGNED_PLACES = 5000
UNCHECKED_PLACES = 2048
UNCHECKED_FREE_BYTES = 64 * 1024
# A webhook that takes this long has the other services of its process shed their load.
PRESSED_AFTER_S = 1.0
# Razorpay waits five seconds.
ANSWER_WITHIN_S = 4.0

_FREE_PLACES = UNCHECKED_FREE_BYTES // PLACE_BYTES
_RETRY_AFTER_S = 5
_SIGNATURE = "X-Razorpay-Signature"
_EVENT_ID = "X-Razorpay-Event-Id"


class Receiver:
    def __init__(
        self,
        verifier: Verifier,
        keyring: Keyring,
        producer: Producer,
        watch: TopicWatch,
        secrets_known: asyncio.Event,
        rooms_behind: Sequence[Room],
    ) -> None:
        self._rooms_behind = rooms_behind
        # Two rooms, so that nothing unsigned can take the place of a signed webhook.
        self._unchecked = Room("unchecked webhooks", UNCHECKED_PLACES, UNCHECKED_PLACES)
        self._signed = Room("signed webhooks", SIGNED_PLACES, SIGNED_PLACES)
        self._secrets_known = secrets_known
        self._verifier = verifier
        self._keyring = keyring
        self._producer = producer
        self._watch = watch
        self._limiter = RefusalLimiter()

    async def receive(self, request: web.Request) -> web.Response:
        if _is_encoded(request):
            return await self._refuse_encoded(request)
        try:
            async with asyncio.timeout(ANSWER_WITHIN_S):
                return await self._verify_and_store(request)
        except (TimeoutError, NotStored) as error:
            log.warning("webhook_not_stored", error=str(error) or "out of time")
            return _try_again("not_stored")
        except Full:
            return _try_again("overloaded")

    async def _verify_and_store(self, request: web.Request) -> web.Response:
        await self._secrets_known.wait()  # until then a new secret would be refused, and a retired one accepted
        try:
            # A body of the usual size needs no place here, and so is always read.
            body = await _read_within_limit(request, Stay(self._unchecked, places=0, free_places=_FREE_PLACES))
        except (ConnectionError, web.RequestPayloadError):
            return self._refuse_unsigned(request, "The body did not arrive whole")
        if body is None:
            metrics.OUTCOMES["too_large"].inc()
            return answers.refused(413, "PAYLOAD_TOO_LARGE", f"The body may be at most {BODY_BYTES_MAX} bytes")
        received_ms = now_ms()
        if not self._verifier.accepts(body, request.headers.get(_SIGNATURE, ""), received_ms):
            return self._refuse_unsigned(request, "The signature is missing or wrong")
        if 2 * self._signed.taken >= self._signed.most:
            self._shed_others()
        stay = Stay(self._signed)
        try:
            stay.hold(len(body))
            return await self._store(request, body, received_ms)
        finally:
            if stay.end() >= PRESSED_AFTER_S:
                self._shed_others()

    def _shed_others(self) -> None:
        for room in self._rooms_behind:
            room.limit = room.least

    async def _store(self, request: web.Request, body: bytes, received_ms: int) -> web.Response:
        # With another partition count, a record would go to an engine that does not hold its order.
        await self._watch.topic_ids()

        intake = take_in(body, request.headers.get(_EVENT_ID, ""), received_ms, self._keyring)
        sent_at = time.monotonic()
        # Razorpay sends no traceparent, and the signature would not cover one.
        with tracing.span("POST webhook", "SERVER", parent=""):
            for record in intake.records:
                self._producer.send(record)
            await self._producer.acknowledged()
        metrics.LAST_STORED.set(received_ms / 1000)
        metrics.STORE_SECONDS.observe(time.monotonic() - sent_at)
        metrics.OUTCOMES[intake.outcome].inc()
        return answers.accepted(intake.event, intake.handled)

    def _refuse_unsigned(self, request: web.Request, message: str) -> web.Response:
        refusals = self._limiter.count(request.remote or "", time.monotonic())
        if refusals > REFUSALS_PER_WINDOW_MAX:
            metrics.OUTCOMES["rate_limited"].inc()
            return answers.refused(429, "RATE_LIMITED", "Too many badly signed requests", retry_after_s=WINDOW_S)
        if refusals == 1:
            log.warning("webhook_refused", reason=message)
        metrics.OUTCOMES["bad_signature"].inc()
        return answers.refused(400, "BAD_REQUEST", message, field=_SIGNATURE)

    async def _refuse_encoded(self, request: web.Request) -> web.Response:
        """aiohttp hides the raw bytes of a compressed body, and would inflate all of it just to discard it."""
        response = self._refuse_unsigned(request, "The signature of a compressed body cannot be checked")
        response.force_close()
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write_eof()
        request.protocol.force_close()
        return response


def _is_encoded(request: web.Request) -> bool:
    return any(encoding.lower() != "identity" for encoding in request.headers.getall(hdrs.CONTENT_ENCODING, ()))


async def _read_within_limit(request: web.Request, stay: Stay) -> bytes | None:
    """None if the body is too large. The application's own limit may have been set for another service."""
    try:
        if (request.content_length or 0) > BODY_BYTES_MAX:
            return None
        body = await stay.read(request.content, BODY_BYTES_MAX)
        return body if len(body) <= BODY_BYTES_MAX else None
    finally:
        stay.end()


def _try_again(outcome: str) -> web.Response:
    metrics.OUTCOMES[outcome].inc()
    return answers.refused(
        503, "UNAVAILABLE", "The webhook was not stored: send it again", retry_after_s=_RETRY_AFTER_S
    )
