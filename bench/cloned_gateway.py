"""Razorpay's side of the bare copies in `clones`. Pages are made from the simulator's answers for the models."""

import json
import math
import re
import time
from collections import defaultdict
from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from clones import APART_S, FAILED_EVERY, FIRST_ORDER

from splitroute_common.razorpay.client import Answer
from splitroute_common.rupees import IST

# To a settlement of the platform's, and to one of a payee's.
ORDERS_SETTLED_TOGETHER, TRANSFERS_SETTLED_TOGETHER = 5000, 25

Json = dict[str, Any]

_ID = re.compile(r'"((?:pay|order|trf|rfnd|rvrsl)_\w{6})\w{8}"')
_NO_SUCH_ID = Answer(400, b'{"error": {"description": "The id provided does not exist"}}')


class ClonedGateway:
    """`usual` and `rare` are each model's entities by list. `edits` changes an entity's text, or drops it."""

    def __init__(self, orders: int, newest_s: int, usual: dict[str, list[Json]], rare: dict[str, list[Json]]) -> None:
        self._orders, self._newest_s = orders, newest_s
        self._models = usual, rare
        self._templates = [{name: [*map(_template, items)] for name, items in model.items()} for model in self._models]
        self._items = lru_cache(maxsize=1)(self._list)
        self.edits: defaultdict[int, dict[str, tuple[str, str] | None]] = defaultdict(dict)
        self.cpu_s = 0.0

    async def answer(self, target: str) -> Answer:
        began, url = time.process_time(), urlsplit(target)
        query = dict(parse_qsl(url.query))
        if "count" in query:
            skip, count = int(query.pop("skip")), int(query.pop("count"))
            items = self._items(url.path, tuple(query.items()))[skip : skip + count]
            answer = Answer(200, f'{{"entity":"collection","items":[{",".join(items)}]}}'.encode())
        else:
            *_, name, entity_id = url.path.split("/")
            found = [item for item in self._of(name, int(entity_id[-8:]) - FIRST_ORDER) if entity_id in item[:40]]
            answer = Answer(200, found[0].encode()) if found else _NO_SUCH_ID
        self.cpu_s += time.process_time() - began
        return answer

    def _list(self, path: str, query: tuple[tuple[str, str], ...]) -> list[str]:
        asked, name = dict(query), path.rpartition("/")[2]
        if name == "reversals":
            return self._of(name, int(path.split("/")[3][-8:]) - FIRST_ORDER)
        if settlement_id := asked.get("recipient_settlement_id"):
            numbers = self._members(int(settlement_id[-8:]), TRANSFERS_SETTLED_TOGETHER)
            return [item for number in numbers for item in self._of(name, number) if settlement_id in item]
        if name == "combined":
            from_s = int(datetime(int(asked["year"]), int(asked["month"]), int(asked["day"]), tzinfo=IST).timestamp())
            groups = self._settled_between(from_s, from_s + 86_399)
            return [row for group in groups for n in self._members(group) for row in self._of("rows", n)]
        from_s, to_s = int(asked["from"]), int(asked["to"])
        if name == "settlements":
            return [self._settlement(group) for group in self._settled_between(from_s, to_s)]
        first, last = math.ceil((self._newest_s - to_s) / APART_S), (self._newest_s - from_s) // APART_S
        return [item for n in range(max(1, first), min(self._orders, last) + 1) for item in self._of(name, n)]

    def _of(self, name: str, number: int) -> list[str]:
        templates = self._templates[number % FAILED_EVERY == 0][name]
        if not templates:
            return []
        group, key = (number - 1) // TRANSFERS_SETTLED_TOGETHER, str(FIRST_ORDER + number)
        values = {
            "key": key,
            "at": self._newest_s - number * APART_S,
            "own": (number - 1) // ORDERS_SETTLED_TOGETHER,
            "group": group,
            "group_at": self._newest_s - group * TRANSFERS_SETTLED_TOGETHER * APART_S,
        }
        items = [text % (values | {"paid": paise and paise * self._usual_in(group)}) for text, paise in templates]
        for start, edit in self.edits[number].items() if number in self.edits else ():
            place = next((place for place, item in enumerate(items) if item.startswith(start)), None)
            if place is not None:
                items[place : place + 1] = [items[place].replace(*edit, 1)] if edit else []
        return items

    def _settlement(self, group: int) -> str:
        usual, rare = (sum(row["credit"] - row["debit"] for row in model["rows"]) for model in self._models)
        amount = sum(usual if number % FAILED_EVERY else rare for number in self._members(group))
        shown = {"id": f"setl_Ours00{group:08}", "status": "processed", "amount": amount, "utr": f"utr{group}"}
        return json.dumps(shown | {"created_at": self._settled_s(group)})

    def _settled_between(self, from_s: int, to_s: int) -> list[int]:
        groups = range(math.ceil(self._orders / ORDERS_SETTLED_TOGETHER))
        return [group for group in groups if from_s <= self._settled_s(group) <= to_s]

    def _settled_s(self, group: int) -> int:
        return self._newest_s - group * ORDERS_SETTLED_TOGETHER * APART_S

    def _members(self, group: int, size: int = ORDERS_SETTLED_TOGETHER) -> range:
        return range(group * size + 1, min(self._orders, (group + 1) * size) + 1)

    def _usual_in(self, group: int) -> int:
        members = self._members(group, TRANSFERS_SETTLED_TOGETHER)
        return len(members) - (members[-1] % FAILED_EVERY == 0)


def _template(entity: Json) -> tuple[str, int]:
    """With the amount that the entity adds to a payee's settlement."""
    entity, paise = entity | {"created_at": "@%(at)d@"}, 0
    if paid := entity.get("recipient_settlement"):
        settlement_id, paise = paid["id"][:-8] + "%(group)08d", entity["amount"]
        paid = paid | {"id": settlement_id, "amount": "@%(paid)d@", "created_at": "@%(group_at)d@"}
        entity |= {"recipient_settlement_id": settlement_id, "recipient_settlement": paid}
    if "entity_id" in entity:
        entity |= {"settlement_id": "setl_Ours00%(own)08d", "settlement_utr": "utr%(own)d"}
    text = json.dumps(entity, separators=(",", ":")).replace('"@', "").replace('@"', "")
    return _ID.sub(r'"\1%(key)s"', text), paise
