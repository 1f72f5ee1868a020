"""Wires the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from splitroute_api import payee_names
from splitroute_api.access.gatehouse import Gatehouse
from splitroute_api.access.parties import Parties
from splitroute_api.approvals.bank_changes import BankChanges
from splitroute_api.engine import Engine
from splitroute_api.finance.wiring import add_finance
from splitroute_api.history import History
from splitroute_api.kafka.relay import Relay
from splitroute_api.kafka.translator import Translator
from splitroute_api.live import LiveEditor
from splitroute_api.lookup import Payees
from splitroute_api.openapi.serving import serve_description
from splitroute_api.operations.wiring import add_operations
from splitroute_api.reconciliation.runs import ReconciliationRoutes
from splitroute_api.reconciliation.settlements import SettlementRoutes
from splitroute_api.reports.periods import PeriodRoutes
from splitroute_api.reports.routes import ReportRoutes
from splitroute_api.reports.snapshot import ReportSettings, Snapshots
from splitroute_api.routes.admin import AdminRoutes
from splitroute_api.routes.adoption import AdoptionRoutes
from splitroute_api.routes.approvals import ApprovalRoutes
from splitroute_api.routes.backfill import BackfillRoutes
from splitroute_api.routes.books import BookRoutes
from splitroute_api.routes.checkout import CheckoutRoutes
from splitroute_api.routes.corrections import CorrectionRoutes
from splitroute_api.routes.erasure import ErasureRoutes
from splitroute_api.routes.orders import OrderRoutes
from splitroute_api.routes.payees import PayeeRoutes
from splitroute_api.routes.settings import SettingRoutes
from splitroute_api.routes.vendors import VendorRoutes
from splitroute_api.routes.webhooks import WebhookRoutes
from splitroute_api.settings import ApiSettings
from splitroute_common.database import connect
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.registry import CommandReader
from splitroute_common.keyring import Keyring
from splitroute_common.payees import PayeeDirectory
from splitroute_common.personal import PersonalData
from splitroute_common.settings import load


@asynccontextmanager
async def service(host: Host) -> AsyncIterator[None]:
    """PostgreSQL is no part of readiness: commands go on without it."""
    settings = load(ApiSettings)
    async with connect(settings) as database:
        watch, directory = TopicWatch(host, settings, "payments-api"), PayeeDirectory(host, settings)
        engine, live = Engine(host, settings, watch), LiveEditor(host, settings, watch)
        payees, policy = Payees(engine, directory), settings.order_policy()
        personal = PersonalData(database, Keyring(settings))

        gatehouse, parties = Gatehouse(host, settings, database, live), Parties(engine, payees)
        router, audit, approvals = gatehouse.router, gatehouse.audit, gatehouse.approvals
        serve_description(host.app, router)
        banks = BankChanges(engine, payees, database, gatehouse.second_person, audit)

        orders = OrderRoutes(engine, payees, personal, History(host, database), policy, live, parties, audit)
        orders.add_to(router)
        add_finance(host, gatehouse, database, orders, settings)
        CheckoutRoutes(engine, payees, database, settings, parties).add_to(router)
        payee_routes = PayeeRoutes(engine, payees, personal, settings.payee_policy(), banks, audit, database)
        payee_routes.add_to(router)
        CorrectionRoutes(payee_routes, audit).add_to(router)
        AdoptionRoutes(engine, payees, personal, database, policy, live).add_to(router)
        VendorRoutes(payees, database).add_to(router)
        AdminRoutes(engine, approvals, audit, database).add_to(router)
        ApprovalRoutes(approvals, banks).add_to(router)
        ErasureRoutes(engine, payees, database, settings.payee_policy(), audit).add_to(router)
        BackfillRoutes(engine, database, live, audit).add_to(router)
        SettingRoutes(live, audit, policy).add_to(router)
        BookRoutes(database).add_to(router)
        ReconciliationRoutes(database, audit).add_to(router)
        SettlementRoutes(database).add_to(router)
        ReportRoutes(Snapshots(load(ReportSettings)), payees, Keyring(settings), audit).add_to(router)
        PeriodRoutes(database, audit).add_to(router)
        WebhookRoutes(database).add_to(router)
        add_operations(host, router, database, orders, watch, settings)

        host.spawn(payee_names.keep_up(database, directory))

        command_reader = CommandReader(settings)
        relay = Relay(host, settings, lambda: Translator(payees, live, policy, command_reader))
        host.spawn(relay.run(watch, directory.caught_up, live.caught_up))
        yield
