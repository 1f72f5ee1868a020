"""The keys that the platform's servers call the API with."""

import click

from splitroute_api.access.rules import SCOPES
from splitroute_cli.output import table, tell
from splitroute_cli.reporting import Report, command, listing


@command("api-keys list", name="list")
def list_() -> Report:
    """List the keys, newest first."""
    from splitroute_cli.api import Api
    from splitroute_common.shown_times import when

    with Api() as api:
        keys = api.get("/admin/api-keys")["api_keys"]
    rows = ((k["id"], k["name"], when(k["created_at"]), when(k["revoked_at"]), " ".join(k["scopes"])) for k in keys)
    return listing("keys", keys, False, table(("Id", "Name", "Made", "Revoked", "Scopes"), rows))


@command("api-keys create 'Order service' --scope orders:write --scope checkout")
@click.argument("name")
@click.option("--scope", "scopes", type=click.Choice(SCOPES, case_sensitive=False), multiple=True, required=True)
def create(name: str, scopes: tuple[str, ...]) -> Report:
    """Make a key, and print it. It is never shown again."""
    from splitroute_cli.api import Api

    with Api() as api:
        made = api.post("/admin/api-keys", {"name": name, "scopes": scopes})
    tell(f"Made {made['id']}. Keep the key now, since it is not shown again.")
    return Report(made, [made["key"]])


@command("api-keys revoke key_0123456789abcdef")
@click.argument("key_id", metavar="ID")
def revoke(key_id: str) -> Report:
    """Revoke a key at once."""
    from splitroute_cli.api import Api, segment

    with Api() as api:
        key = api.call("DELETE", f"/admin/api-keys/{segment(key_id)}")
    return Report(key, [f"Revoked {key['id']} ({key['name']})."])


COMMANDS = (click.Group("api-keys", [list_, create, revoke], help="Make and revoke the platform's API keys."),)
