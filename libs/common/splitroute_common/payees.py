"""Every payee's standing."""

import asyncio
from collections.abc import ItemsView

from splitroute_common.host import Host
from splitroute_common.kafka.compacted import follow
from splitroute_common.settings import KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder
from splitroute_schemas.events import PayeeAccount, payee_key


class PayeeDirectory:
    def __init__(self, host: Host, settings: KafkaSettings) -> None:
        self.caught_up = asyncio.Event()
        self._accounts: dict[str, PayeeAccount] = {}
        host.ready["payees are loaded"] = self.caught_up.is_set
        host.spawn(
            follow(
                settings, topics.PAYEE_ACCOUNTS, Decoder(PayeeAccount, drop_unknown=True), self.learn, self.caught_up
            )
        )

    def get(self, key: str) -> PayeeAccount | None:
        return self._accounts.get(key)

    def every(self) -> ItemsView[str, PayeeAccount]:
        return self._accounts.items()

    def learn(self, account: PayeeAccount) -> None:
        key = payee_key(account.kind, account.id)
        known = self._accounts.get(key)
        if known is None or known.version < account.version:
            self._accounts[key] = account
