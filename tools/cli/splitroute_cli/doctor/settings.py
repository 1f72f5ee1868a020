"""Whether each service would accept this environment."""

from importlib import import_module

from splitroute_cli.doctor.check import Check
from splitroute_cli.services import SERVICES
from splitroute_common.settings import CannotStart, HostSettings, Settings, load
from splitroute_common.signed import SigningSettings

_SIGNED_URLS = ("webhook_url", "wallet_callback_url")


def settings_of(service: str) -> list[type[Settings]]:
    """Those that its `app` module names, so that no list here can fall behind a service."""
    named = vars(import_module(f"{SERVICES[service]}.app")).values()
    return [HostSettings, *(each for each in named if isinstance(each, type) and Settings in each.__mro__)]


def check_settings(service: str) -> Check:
    problems: list[str] = []
    for settings_type in settings_of(service):
        try:
            settings = load(settings_type)
        except CannotStart as error:
            problems += str(error).split("; ")
            continue
        unsigned = isinstance(settings, SigningSettings) and settings.webhook_secret is None
        if unsigned and any(getattr(settings, url, None) for url in _SIGNED_URLS):
            problems.append("SPLITROUTE_WEBHOOK_SECRET is not set")
    name = f"settings of {service}"
    if problems:
        return Check(name, "failed", "; ".join(dict.fromkeys(problems)), "Correct these in the service's environment.")
    return Check(name, "ok", "complete and valid")
