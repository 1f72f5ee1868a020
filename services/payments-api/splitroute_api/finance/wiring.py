"""Adds the finance team's routes, and starts the work on runs."""

from splitroute_api.access.gatehouse import Gatehouse
from splitroute_api.finance.additions import AdditionRoutes
from splitroute_api.finance.balances import BalanceRoutes
from splitroute_api.finance.bank_file import BankFileRoutes
from splitroute_api.finance.confirmations import ConfirmationRoutes
from splitroute_api.finance.disputes import DisputeRoutes
from splitroute_api.finance.opening import OpeningRoutes
from splitroute_api.finance.payouts import PayoutRoutes
from splitroute_api.finance.rules import RuleRoutes
from splitroute_api.finance.runner import Runner
from splitroute_api.finance.runs import Runs
from splitroute_api.routes.orders import OrderRoutes
from splitroute_api.settings import ApiSettings
from splitroute_common.database import Database
from splitroute_common.host import Host


def add_finance(
    host: Host, gatehouse: Gatehouse, database: Database, orders: OrderRoutes, settings: ApiSettings
) -> None:
    engine, payees, audit, approvals = orders.engine, orders.payees, gatehouse.audit, gatehouse.approvals
    runs = Runs(database)
    runner = Runner(runs, engine)
    for routes in (
        AdditionRoutes(orders, settings),
        RuleRoutes(engine, payees, orders.live, orders.policy, audit),
        BalanceRoutes(engine, payees, database, approvals, audit),
        PayoutRoutes(runs, runner, payees, approvals),
        BankFileRoutes(runs, engine, orders.personal, audit),
        ConfirmationRoutes(runs, engine, audit),
        OpeningRoutes(runs, runner, payees, approvals),
        DisputeRoutes(engine, payees, database, audit),
    ):
        routes.add_to(gatehouse.router)
    host.spawn(runner.keep_running())
