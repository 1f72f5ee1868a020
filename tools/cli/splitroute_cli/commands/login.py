"""Keeping a staff token on this machine."""

import sys

import click

from splitroute_cli.reporting import Failure, Report, command


@command("login --url https://payments.example.com --user support", "login < token.txt")
@click.option("--url", envvar="SPLITROUTE_URL", show_envvar=True, help="The API.  [default: http://127.0.0.1:8000]")
@click.option("--user", help="Sign in with this username or email and a password, in place of a token.")
def login(url: str | None, user: str | None) -> Report:
    """Save a staff token for the other commands.

    The token or password is asked for, or read from standard input. Only you can read the file that keeps the token.
    SPLITROUTE_TOKEN, if set, is used in its place.
    """
    from splitroute_cli import credentials
    from splitroute_cli.api import Api

    url = credentials.base_url(url or credentials.DEFAULT_URL)
    token = _personal_token(url, user, _secret("Password")) if user else _secret("Token").strip()
    with Api(credentials.Credentials(url, token)) as api:
        me = api.get("/admin/me")
    credentials.save(credentials.Credentials(url, token))
    saved = {"url": url, "username": me["username"], "role": me["role"], "file": str(credentials.saved_path())}
    return Report(saved, ["Signed in to {url} as {username} ({role}). The token is in {file}.".format_map(saved)])


def _secret(name: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(name, hide_input=True, err=True))
    if not (typed := sys.stdin.readline().rstrip("\r\n")).strip():
        raise click.UsageError(f"Standard input holds no {name.lower()}.")
    return typed


def _personal_token(url: str, user: str, password: str) -> str:
    """A session would end after half an hour unused."""
    from splitroute_cli.api import Api
    from splitroute_cli.credentials import Credentials

    with Api(Credentials(url, "")) as api:
        session = api.post("/admin/sign-in", {"login": user, "password": password})["token"]
    with Api(Credentials(url, session)) as api:
        token: str = api.post("/admin/me/tokens", {"name": "splitroute login"})["token"]
        api.post("/admin/sign-out")
    return token


@command("logout")
def logout() -> Report:
    """Revoke the saved token, and forget it."""
    from splitroute_cli import credentials
    from splitroute_cli.api import Api

    if (saved := credentials.saved()) is None:
        return Report({"signed_out": False}, ["No token is saved."])
    try:
        with Api(saved) as api:
            api.post("/admin/sign-out")
    except Failure as failure:
        if failure.code != "UNAUTHORIZED":
            raise Failure(failure.code, f"the token is still valid, and still saved: {failure.message}") from None
    credentials.saved_path().unlink()
    return Report({"signed_out": True}, [f"Signed out of {saved.url}."])


COMMANDS = (login, logout)
