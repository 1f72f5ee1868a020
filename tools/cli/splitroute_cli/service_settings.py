"""The settings that each service can read. They are found in its code, so that no list can fall behind it."""

import pkgutil
from importlib import import_module

from splitroute_cli.services import SERVICES
from splitroute_common.settings import HostSettings, Settings


def settings_types(service: str) -> list[type[Settings]]:
    """Those that its package defines, and those that its `app` module names."""
    package = import_module(SERVICES[service])
    named_in_app = vars(import_module(f"{package.__name__}.app"))
    own = {module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")}
    found = [each for each in _descendants(Settings) if each.__module__ in own or each.__name__ in named_in_app]
    return [HostSettings, *sorted(found, key=lambda each: each.__name__)]


def _descendants(base: type[Settings]) -> set[type[Settings]]:
    return {each for child in base.__subclasses__() for each in (child, *_descendants(child))}
