"""Every payee's standing, followed from its compacted topic so that it is known while PostgreSQL is away."""

import asyncio

from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition

from splitroute_common.host import Host
from splitroute_common.kafka.reader import open_reader
from splitroute_common.logs import log
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, UnreadableRecord
from splitroute_schemas.events import PayeeAccount, payee_key


class PayeeDirectory:
    def __init__(self, host: Host, settings: KafkaSettings) -> None:
        self.caught_up = asyncio.Event()
        self._accounts: dict[str, PayeeAccount] = {}
        host.ready["payees are loaded"] = self.caught_up.is_set
        host.spawn(self._follow(settings))

    def get(self, key: str) -> PayeeAccount | None:
        return self._accounts.get(key)

    def learn(self, account: PayeeAccount) -> None:
        key = payee_key(account.kind, account.id)
        known = self._accounts.get(key)
        if known is None or known.version < account.version:
            self._accounts[key] = account

    async def _follow(self, settings: KafkaSettings) -> None:
        decoder, name = Decoder(PayeeAccount), settings.name_of(topics.PAYEE_ACCOUNTS)
        unread = set(range(settings.partitions))
        async with open_reader(settings, "payees", {"enable.partition.eof": True}) as reader:
            await reader.call(
                lambda: reader.consumer.assign([TopicPartition(name, p, OFFSET_BEGINNING) for p in unread])
            )
            while True:
                for message in await reader.batch():
                    if (error := message.error()) is None:
                        try:
                            self.learn(decoder.decode(message.value()))
                        except UnreadableRecord as problem:
                            log.error("payee_record_unreadable", offset=message.offset(), error=str(problem))
                    elif error.code() == KafkaError._PARTITION_EOF:
                        unread.discard(message.partition() or 0)
                    else:
                        log.warning("payees_not_read", error=error.str())
                if not unread:
                    self.caught_up.set()
