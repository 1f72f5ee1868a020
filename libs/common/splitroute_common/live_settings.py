"""The settings that change without a deploy."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from splitroute_common.host import Host
from splitroute_common.kafka.compacted import follow
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.live import SETTING_TYPES
from splitroute_schemas.policy import FeeSlabs, Gate, Setting, Slab

S = TypeVar("S", bound=Setting)


class LiveSettings:
    """Nothing here may be used before `caught_up` is set. `listeners` are told of each setting as it is read."""

    def __init__(self, host: Host, settings: KafkaSettings) -> None:
        self.caught_up = asyncio.Event()
        self.listeners: list[Callable[[Setting], None]] = []
        self._by_key: dict[str, Setting] = {}
        host.ready["settings are loaded"] = self.caught_up.is_set
        host.spawn(
            follow(settings, topics.SETTINGS, Decoder(*SETTING_TYPES, drop_unknown=True), self._learn, self.caught_up)
        )

    def get(self, default: S) -> S:
        """The setting with the same key as `default`."""
        found = self._by_key.get(default.key)
        return found if isinstance(found, type(default)) else default

    def every(self, setting_type: type[S]) -> list[S]:
        return [setting for _, setting in sorted(self._by_key.items()) if isinstance(setting, setting_type)]

    @property
    def gate(self) -> Gate:
        return self.get(Gate())

    def slabs_for(self, zone: str) -> list[Slab]:
        return self.get(FeeSlabs(zone=zone, slabs=[])).slabs or self.get(FeeSlabs(zone="", slabs=[])).slabs

    def _learn(self, setting: Setting) -> None:
        self._by_key[setting.key] = setting
        for listener in self.listeners:
            listener(setting)
