"""Who may call a route: the platform's scopes, the staff's permissions, and the people around an order."""

from dataclasses import dataclass
from typing import Literal, get_args

from splitroute_api.refusal import Refusal

Role = Literal["viewer", "support", "finance", "admin"]
Person = Literal["customer", "vendor", "driver"]
Scope = Literal[
    "orders:read",
    "orders:write",
    "checkout",
    "refunds:write",
    "payees:read",
    "payees:write",
    "books:read",
    "settings:read",
    "settings:write",
]

ROLES: tuple[Role, ...] = get_args(Role)
PEOPLE: tuple[Person, ...] = get_args(Person)
SCOPES: tuple[Scope, ...] = get_args(Scope)

PERMISSIONS: dict[str, tuple[Role, ...]] = {
    "self": ROLES,
    "orders:read": ROLES,
    "payees:read": ROLES,
    "books:read": ROLES,
    "settings:read": ROLES,
    "operations:read": ROLES,
    "approvals:read": ROLES,
    "orders:cancel": ("support", "finance", "admin"),
    "orders:close": ("support", "finance", "admin"),
    "refunds:retry": ("support", "finance", "admin"),
    "refunds:write": ("support", "finance", "admin"),
    "refunds:request": ("support", "finance", "admin"),
    "payees:write": ("support", "finance", "admin"),
    "operations:write": ("support", "finance", "admin"),
    "refunds:approve": ("finance", "admin"),
    "bank-changes:approve": ("finance", "admin"),
    "books:write": ("finance", "admin"),
    "settings:write": ("finance", "admin"),
    "pans:read": ("finance", "admin"),
    "audit:read": ("finance", "admin"),
    "lanes:pause": ("admin",),
    "inputs:drop": ("admin",),
    "secrets:write": ("admin",),
    "keys:manage": ("admin",),
    "staff:manage": ("admin",),
    "personal-data:erase": ("admin",),
}


def permissions_of(role: Role) -> frozenset[str]:
    return frozenset(permission for permission, roles in PERMISSIONS.items() if role in roles)


@dataclass(frozen=True, slots=True)
class Principal:
    """`id` names the caller in events and the audit trail: for staff it is the username.

    `grants` holds a key's scopes or a role's permissions. `token_id` is the staff token that was shown.
    """

    kind: Literal["nobody", "platform", "staff", "operator"] | Person
    id: str = ""
    name: str = ""
    role: Role | None = None
    grants: frozenset[str] = frozenset()
    token_id: str = ""

    @property
    def is_person(self) -> bool:
        return self.kind in PEOPLE


NOBODY = Principal("nobody")


def lacks_permission(member: Principal, permission: str) -> Refusal:
    return Refusal(403, "FORBIDDEN", f"The role {member.role} lacks the permission {permission}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Access:
    """A key needs `scope`, and staff need `permission`. A route that lets `people` in must keep each to their own."""

    scope: Scope | None = None
    permission: str | None = None
    people: tuple[Person, ...] = ()
    public: bool = False

    def __post_init__(self) -> None:
        if self.permission is not None and self.permission not in PERMISSIONS:
            raise ValueError(f"{self.permission} is not in the table of permissions")

    def admits(self, principal: Principal) -> bool:
        if principal.kind == "platform":
            return self.scope in principal.grants
        if principal.kind == "staff":
            return self.permission in principal.grants
        return principal.kind in self.people


PUBLIC = Access(public=True)


def staff(permission: str) -> Access:
    return Access(permission=permission)


def key_or_staff(scope: Scope, *people: Person) -> Access:
    """For a scope and a permission of the same name."""
    return Access(scope=scope, permission=scope, people=people)
