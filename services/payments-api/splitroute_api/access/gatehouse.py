"""Puts together everything that decides who may do what."""

from datetime import timedelta

from splitroute_api.access.audit import Audit
from splitroute_api.access.callers import Callers
from splitroute_api.access.people import PeopleTokens
from splitroute_api.approvals.desk import Approvals
from splitroute_api.approvals.second_person import SecondPerson
from splitroute_api.approvals.store import ApprovalStore
from splitroute_api.http.router import ROUTER, Router
from splitroute_api.live import LiveEditor
from splitroute_api.routes.api_keys import ApiKeyRoutes
from splitroute_api.routes.audit import AuditRoutes
from splitroute_api.routes.sign_in import SignInRoutes
from splitroute_api.routes.staff import StaffRoutes
from splitroute_api.routes.webhook_secret import WebhookSecretRoutes
from splitroute_api.settings import ApiSettings
from splitroute_api.staff.attempts import Attempts
from splitroute_api.staff.oidc import Provider
from splitroute_api.staff.passwords import Passwords
from splitroute_api.staff.tokens import StaffTokens
from splitroute_api.staff.users import Users
from splitroute_common.database import Database
from splitroute_common.host import Host
from splitroute_common.keyring import Keyring
from splitroute_common.settings import comma_separated


class Gatehouse:
    """Makes the router, with the routes that are about access itself already on it."""

    def __init__(self, host: Host, settings: ApiSettings, database: Database, live: LiveEditor) -> None:
        keyring = Keyring(settings)
        tokens, passwords = StaffTokens(database, keyring), Passwords()
        users, attempts = Users(database, keyring), Attempts(database, keyring, settings.trusted_proxies)
        provider = Provider(settings.oidc_issuer, settings.oidc_client_id or "") if settings.oidc_issuer else None
        callers = Callers(comma_separated(settings.api_key), live, tokens, PeopleTokens(settings))

        self.router = host.app[ROUTER] = Router(host.app, callers, settings.cors_origins)
        self.audit = Audit(database)
        self.second_person = SecondPerson(database, timedelta(hours=settings.second_person_wait_hours))
        store = ApprovalStore(database, keyring, timedelta(hours=settings.approval_hours))
        self.approvals = Approvals(store, self.second_person, self.audit)
        host.spawn(self.approvals.keep_sweeping())

        SignInRoutes(users, tokens, passwords, attempts, provider, self.audit, settings).add_to(self.router)
        StaffRoutes(users, passwords, self.second_person, self.audit).add_to(self.router)
        ApiKeyRoutes(live, self.second_person, self.audit).add_to(self.router)
        WebhookSecretRoutes(live, keyring, self.approvals, settings).add_to(self.router)
        AuditRoutes(database).add_to(self.router)
