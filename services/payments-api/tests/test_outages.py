"""The service with one of its servers away, or beside another service."""

from contextlib import asynccontextmanager

from aiohttp import web

from splitroute_api import engine as engine_module
from splitroute_stack.ports import free_port


async def test_commands_go_on_without_postgres(serve, environment, engine, payee_body):
    away = environment | {"SPLITROUTE_DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/away"}

    async with serve(away, engine.service) as api:
        accepted, order = await api("POST", "orders/o1/accept"), await api("GET", "orders/o1")
        refused = [await api("PUT", "drivers/d1", payee_body), await api("GET", "books/trial-balance")]
        ready = await api("GET", "/readyz")

    assert (accepted.status, ready.status, order.data) == (
        200,
        200,
        {"id": "o1", "settlements": None, "timeline": None},
    )
    assert [answer.outcome for answer in refused] == [(503, "DATABASE_UNAVAILABLE", None)] * 2
    assert [key for key, _ in engine.received] == ["o1", "o1"]


async def test_without_kafka_it_is_alive_and_not_ready(serve, environment, monkeypatch):
    monkeypatch.setattr(engine_module, "REPLY_WAIT_S", 0.1)
    away = environment | {"SPLITROUTE_KAFKA_BOOTSTRAP_SERVERS": f"127.0.0.1:{free_port()}"}

    async with serve(away, probe="/healthz") as api:
        ready, accepted = await api("GET", "/readyz"), await api("POST", "orders/o1/accept")
        settings = [await api("GET", "settings/confirmation"), await api("PUT", "settings/fee-slabs", {"slabs": []})]

    assert (ready.status, accepted.outcome) == (503, (503, "NOT_READY", None))
    assert [answer.outcome for answer in settings] == [(503, "NOT_READY", None)] * 2


async def test_another_service_keeps_its_routes_under_api(serve, environment):
    webhook = "/api/v1/payment/webhook/razorpay"

    async def receive(_):
        return web.Response(text="received")

    @asynccontextmanager
    async def neighbour(host):
        host.app.router.add_post(webhook, receive)
        yield

    async with serve(environment, neighbour) as api:
        posted, fetched = await api("POST", webhook, headers={}), await api("GET", webhook)

    assert (posted.text, fetched.status, fetched.headers["Allow"]) == ("received", 405, "POST")
