"""Reads and changes the settings that need no deploy."""

import asyncio

from splitroute_api.bodies import answer_times, spelling
from splitroute_api.refusal import Refusal
from splitroute_common.host import Host
from splitroute_common.kafka.admin import TopicWatch
from splitroute_common.kafka.producer import NotStored, Outgoing, Producer
from splitroute_common.live_settings import LiveSettings
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import encode
from splitroute_schemas.policy import AnswerTimes, FeeSlabs, Gate, OrderPolicy, Setting, Slab
from splitroute_schemas.rules import RuleBook, RuleKind

CHANGE_WAIT_S = 4.0

_NO_ANSWER = "Kafka did not confirm the change in time. It may or may not have been made, and is safe to repeat"


class LiveEditor(LiveSettings):
    """Refuses with 503 until the topic has been read, since a default would be taken for the truth."""

    def __init__(self, host: Host, settings: KafkaSettings, watch: TopicWatch) -> None:
        super().__init__(host, settings)
        self._watch = watch
        self._producer = Producer(host, settings, timeout_s=3)
        self._awaited: dict[asyncio.Event, Setting] = {}
        self.rule_kinds: set[RuleKind] = set()  # so that an order pays nothing for rules that were never set
        self.listeners.append(self._read_back)

    def confirmation(self) -> Gate:
        self.require_ready()
        return self.gate

    def order_policy(self, from_environment: OrderPolicy) -> OrderPolicy:
        self.require_ready()
        return answer_times.applied(self.get(AnswerTimes()), from_environment)

    def fee_slabs(self, zone: str) -> list[Slab]:
        self.require_ready()
        return self.slabs_for(spelling.zone(zone))

    def all_fee_slabs(self) -> dict[str, list[Slab]]:
        self.require_ready()
        return {table.zone: table.slabs for table in self.every(FeeSlabs) if table.slabs}

    async def change(self, setting: Setting) -> None:
        """Returns once this replica has read the change back, so that the caller's next request obeys it."""
        self.require_ready()
        read_back = asyncio.Event()
        self._awaited[read_back] = setting
        try:
            async with asyncio.timeout(CHANGE_WAIT_S):
                self._producer.send(Outgoing(topics.SETTINGS, setting.key.encode(), encode(setting)))
                await self._producer.acknowledged()
                await read_back.wait()
        except (NotStored, TimeoutError):
            raise Refusal(503, "NO_ANSWER", _NO_ANSWER) from None
        finally:
            del self._awaited[read_back]

    def _read_back(self, setting: Setting) -> None:
        if isinstance(setting, RuleBook):
            self.rule_kinds.add(setting.kind)
        for read_back, awaited in self._awaited.items():
            if awaited == setting:
                read_back.set()

    def require_ready(self) -> None:
        # With a wrong partition count, only part of the topic would have been read.
        if not (self.caught_up.is_set() and self._watch.checked):
            raise Refusal(503, "NOT_READY", "The settings are still being read. Nothing was sent: repeat the request")
