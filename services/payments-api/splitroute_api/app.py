"""Wires the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from splitroute_api.engine import Engine
from splitroute_api.history import History
from splitroute_api.http.router import Router
from splitroute_api.lookup import Payees
from splitroute_api.routes.books import BookRoutes
from splitroute_api.routes.checkout import CheckoutRoutes
from splitroute_api.routes.orders import OrderRoutes
from splitroute_api.routes.payees import PayeeRoutes
from splitroute_api.settings import ApiSettings
from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.keyring import Keyring
from splitroute_common.live_settings import LiveSettings
from splitroute_common.payees import PayeeDirectory
from splitroute_common.personal import PersonalData
from splitroute_common.settings import comma_separated, load


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    """PostgreSQL is no part of readiness: commands go on without it."""
    settings = load(ApiSettings)
    async with connect(settings) as database:
        engine = Engine(host, settings, TopicWatch(host, settings, "payments-api"))
        payees = Payees(engine, PayeeDirectory(host, settings))
        live = LiveSettings(host, settings)
        personal = PersonalData(database, Keyring(settings))

        router = Router(host.app, comma_separated(settings.api_key))
        OrderRoutes(engine, payees, personal, History(host, database), settings.order_policy(), live).add_to(router)
        CheckoutRoutes(engine, payees, database, settings).add_to(router)
        PayeeRoutes(engine, payees, personal, settings.payee_policy()).add_to(router)
        BookRoutes(database).add_to(router)
        yield
