"""Whether each service would accept this environment."""

from splitroute_cli.doctor.check import Check
from splitroute_cli.service_settings import settings_types
from splitroute_common.settings import CannotStart, Settings, load
from splitroute_common.signed import SigningSettings
from splitroute_notifier.settings import ContactSettings, NotifierSettings

_SIGNED_URLS = ("webhook_url", "wallet_callback_url")


def settings_of(service: str) -> list[type[Settings]]:
    """Those that it would load in this environment."""
    return [each for each in settings_types(service) if each is not ContactSettings or _tells_people()]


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


def _tells_people() -> bool:
    try:
        return load(NotifierSettings).tells_people
    except CannotStart:
        return False  # the notifier would stop there
