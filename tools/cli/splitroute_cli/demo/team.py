"""Who plays the finance features, and how each step says what came of it."""

from dataclasses import dataclass

from splitroute_cli.demo.platform import DemoFailed, Json, Platform

# A feature, and what came of it.
Scene = tuple[str, str]


@dataclass(frozen=True)
class Team:
    """`clerk` and `approver` are two members of the finance team."""

    platform: Platform
    clerk: Platform
    approver: Platform

    async def approve(self, approval: Json) -> str:
        """Returns who the two people were, in words."""
        decided = await self.approver.call("POST", f"admin/approvals/{approval['id']}/approve")
        return "asked for by {requested_by}, approved by {decided_by}".format_map(decided)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise DemoFailed(f"{what}: found {found}, but expected {wanted}")
