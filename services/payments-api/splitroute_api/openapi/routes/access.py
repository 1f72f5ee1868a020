"""Staff, keys, approvals, the audit trail and erasure."""

from splitroute_api.openapi.answers.books import APPROVAL
from splitroute_api.openapi.operation import PAGED, PAYEE_IDS, Operation, Operations, an_id
from splitroute_api.openapi.shapes import INTEGER, OBJECT, TEXT, choice, page_of, record, says
from splitroute_api.routes import api_keys, approvals, sign_in, staff

_APPROVAL = {"id": says("The approval", TEXT | {"examples": ["apr_0123456789abcdef"]})}
_USER = {"username": TEXT | {"examples": ["support"]}}
_SUBJECT = {"subject": says("What it is about, such as an order's id", TEXT)}
_PASSWORD = "a long example password"

OVERSIGHT: Operations = {
    "GET /admin/approvals": Operation(
        "listApprovals",
        "List approvals",
        page_of("approvals", APPROVAL),
        parameters={"status": choice(*approvals.STATUSES), "kind": TEXT} | _SUBJECT | PAGED,
    ),
    "GET /admin/approvals/{id}": Operation("getApproval", "Read an approval", APPROVAL, parameters=_APPROVAL),
    "POST /admin/approvals/{id}/approve": Operation(
        "approve",
        "Approve, as the second person",
        APPROVAL,
        parameters=_APPROVAL,
        statuses=(200, 202),
        description="202 means that it is approved, and still being carried out.",
        refusals="SECOND_PERSON_NEEDED APPROVAL_CLOSED",
    ),
    "POST /admin/approvals/{id}/decline": Operation(
        "decline", "Decline or withdraw", APPROVAL, parameters=_APPROVAL, refusals="APPROVAL_CLOSED"
    ),
    "GET /admin/audit": Operation("listAudit", "Read the audit trail", parameters=_SUBJECT | {"actor": TEXT} | PAGED),
    **{
        f"POST /admin/{kind}s/{{id}}/erase": Operation(
            f"erase{kind.title()}",
            f"Erase a {kind}'s personal data",
            record(erased_records=INTEGER),
            parameters=ids,
            refusals="PAYEE_NOT_SETTLED" if kind in PAYEE_IDS else "",
        )
        for kind, ids in ({"customer": {"id": an_id("customer", "c7")}} | PAYEE_IDS).items()
    },
}

STAFF: Operations = {
    "GET /admin/sign-in": Operation("getSignInMethods", "Read the ways to sign in"),
    "POST /admin/sign-in": Operation(
        "signIn",
        "Sign in with a password",
        OBJECT,
        sign_in.PASSWORD_SIGN_IN,
        {"login": "support", "password": _PASSWORD},
        refusals="SIGN_IN_FAILED RATE_LIMITED",
    ),
    "POST /admin/sign-in/oidc": Operation(
        "signInWithOidc",
        "Sign in with OpenID Connect",
        OBJECT,
        sign_in.OIDC_SIGN_IN,
        {"id_token": "the provider's ID token", "nonce": "the nonce that was sent to it"},
        refusals="SIGN_IN_FAILED RATE_LIMITED OIDC_NOT_CONFIGURED",
    ),
    "POST /admin/sign-out": Operation("signOut", "End this token"),
    "GET /admin/me": Operation("getMe", "Read your role and permissions"),
    "PUT /admin/me/password": Operation(
        "changePassword",
        "Change your password",
        OBJECT,
        sign_in.PASSWORD_CHANGE,
        {"current_password": _PASSWORD, "new_password": "another long password"},
        refusals="RATE_LIMITED",
    ),
    "GET /admin/me/tokens": Operation("listTokens", "List your tokens"),
    "POST /admin/me/tokens": Operation(
        "makeToken", "Make a personal token", OBJECT, sign_in.NEW_TOKEN, {"name": "laptop"}, refusals="SESSION_NEEDED"
    ),
    "DELETE /admin/me/tokens/{id}": Operation(
        "revokeToken", "Revoke a token of yours", parameters={"id": an_id("token's id", "personal_0123456789abcdef")}
    ),
    "GET /admin/staff": Operation("listStaff", "List the staff"),
    "POST /admin/staff": Operation(
        "addStaff",
        "Add a member of staff",
        OBJECT,
        staff.NEW_USER,
        {"username": "support", "email": "support@example.com", "role": "support"},
        refusals="USER_EXISTS",
    ),
    "PATCH /admin/staff/{username}": Operation(
        "changeStaff",
        "Change a role, or disable a user",
        OBJECT,
        staff.CHANGE,
        {"role": "finance"},
        _USER,
        refusals="LAST_ADMIN",
    ),
    "PUT /admin/staff/{username}/password": Operation(
        "setPassword", "Set a user's password", OBJECT, staff.PASSWORD, {"password": _PASSWORD}, _USER
    ),
    "POST /admin/staff/{username}/sign-out": Operation("signOutStaff", "End a user's tokens", parameters=_USER),
    "GET /admin/api-keys": Operation("listApiKeys", "List API keys"),
    "POST /admin/api-keys": Operation(
        "makeApiKey",
        "Make an API key",
        OBJECT,
        api_keys.NEW_KEY,
        {"name": "orders", "scopes": ["orders:write"]},
        description="Only this answer shows the key.",
    ),
    "DELETE /admin/api-keys/{id}": Operation(
        "revokeApiKey", "Revoke an API key", parameters={"id": an_id("key's id", "key_0123456789abcdef")}
    ),
}
