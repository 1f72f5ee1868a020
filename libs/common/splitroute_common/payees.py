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
        self._restaurants_by_vendor: dict[str, list[str]] = {}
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

    def restaurant_ids_of(self, vendor_id: str) -> list[str]:
        return list(self._restaurants_by_vendor.get(vendor_id, ()))

    def learn(self, account: PayeeAccount) -> None:
        key = payee_key(account.kind, account.id)
        known = self._accounts.get(key)
        if known is not None and known.version >= account.version:
            return
        self._accounts[key] = account
        earlier_vendor_id = known.vendor_id if known else ""
        if account.kind == "restaurant" and account.vendor_id != earlier_vendor_id:
            if earlier_vendor_id:
                self._restaurants_by_vendor[earlier_vendor_id].remove(account.id)
            if account.vendor_id:
                self._restaurants_by_vendor.setdefault(account.vendor_id, []).append(account.id)
