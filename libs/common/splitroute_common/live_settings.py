"""The settings that change without a deploy."""

import asyncio

from splitroute_common.host import Host
from splitroute_common.kafka.compacted import follow
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.policy import FeeSlabs, Gate, Slab


def setting_key(setting: Gate | FeeSlabs) -> bytes:
    return b"confirmation" if isinstance(setting, Gate) else f"fee-slabs/{setting.zone}".encode()


class LiveSettings:
    """Nothing here may be used before `caught_up` is set."""

    def __init__(self, host: Host, settings: KafkaSettings) -> None:
        self.caught_up = asyncio.Event()
        self.gate = Gate()
        self.slabs_by_zone: dict[str, list[Slab]] = {}
        host.ready["settings are loaded"] = self.caught_up.is_set
        decoder = Decoder[Gate | FeeSlabs](Gate, FeeSlabs)
        host.spawn(follow(settings, topics.SETTINGS, decoder, self._learn, self.caught_up))

    def slabs_for(self, zone: str) -> list[Slab]:
        return self.slabs_by_zone.get(zone) or self.slabs_by_zone.get("", [])

    def _learn(self, setting: Gate | FeeSlabs) -> None:
        if isinstance(setting, Gate):
            self.gate = setting
        else:
            self.slabs_by_zone[setting.zone] = setting.slabs
