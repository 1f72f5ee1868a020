"""Creates the topics, and checks them before a service relies on them."""

import asyncio
from collections.abc import Sequence

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from splitroute_common.host import Host
from splitroute_common.kafka.access import REQUEST_TIMEOUT_S, Admin, is_denial, lacking, require_rights
from splitroute_common.kafka.releases import connect_catalog, read_releases, require_published
from splitroute_common.logs import log
from splitroute_common.settings import CannotStart, KafkaSettings
from splitroute_schemas import topics
from splitroute_schemas.releases import catalog
from splitroute_schemas.topics import Topic

_REACH_TRIES = 10
_WATCH_EVERY_S = 5


async def reach(admin: Admin, tries: int = _REACH_TRIES) -> None:
    """For a command that runs once. Returns when a broker has answered, and otherwise says why none did."""
    for _ in range(tries):
        try:
            await asyncio.wrap_future(admin.describe_cluster(request_timeout=REQUEST_TIMEOUT_S))
            return
        except KafkaException:
            if refusal := admin.refusal():
                raise CannotStart(refusal) from None
    raise admin.unreachable()


async def create_topics(settings: KafkaSettings) -> list[str]:
    """Creates the topics that are missing, and returns their names."""
    admin = Admin(settings)
    await reach(admin)
    partitions, replicas = settings.partitions, settings.replication_factor
    requests = admin.create_topics(
        [NewTopic(settings.name_of(t), partitions, replicas, config=t.config_for(replicas)) for t in topics.ALL],
        request_timeout=30,
    )
    created = []
    for name, request in requests.items():
        try:
            await asyncio.wrap_future(request)
            created.append(name)
        except KafkaException as error:
            if is_denial(error):
                raise lacking("migrate", [f"create topic {name}"]) from error
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise CannotStart(f"cannot create topic {name}: {error.args[0].str()}") from error
    while True:
        try:
            await _describe(admin, settings, topics.ALL)
            return created
        except TopicMissing:  # brokers learn of a new topic a moment after the controller
            await asyncio.sleep(0.1)


class TopicMissing(CannotStart):
    pass


async def _describe(admin: AdminClient, settings: KafkaSettings, wanted: Sequence[Topic]) -> dict[Topic, str]:
    names = {settings.name_of(topic): topic for topic in wanted}
    requests = admin.describe_topics(TopicCollection(list(names)), request_timeout=REQUEST_TIMEOUT_S)
    answers = await asyncio.gather(*map(asyncio.wrap_future, requests.values()), return_exceptions=True)
    ids = {}
    for name, answer in zip(requests, answers, strict=True):
        if isinstance(answer, KafkaException) and answer.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise TopicMissing(f"topic {name} does not exist: run `splitroute migrate`")
        if isinstance(answer, BaseException):
            raise answer
        if len(answer.partitions) != settings.partitions:
            raise CannotStart(
                f"topic {name} has {len(answer.partitions)} partitions, but SPLITROUTE_PARTITIONS is "
                f"{settings.partitions}: the count is fixed at installation, since it decides where each order lives"
            )
        ids[names[name]] = str(answer.topic_id)
    return ids


class TopicWatch:
    """Makes a service ready only while Kafka answers, and stops it if its topics are missing or repartitioned."""

    def __init__(self, host: Host, settings: KafkaSettings, service: str) -> None:
        self._settings = settings
        self._service = service
        connect_catalog(settings)
        self._wanted = [topic for topic in topics.ALL if service in (*topic.readers, *topic.writers)]
        self._ids: dict[Topic, str] = {}
        self._checked = asyncio.Event()
        self._reachable = False
        host.ready[f"{service} reaches Kafka"] = lambda: self._reachable
        host.spawn(self._watch())

    @property
    def checked(self) -> bool:
        return self._checked.is_set()

    @property
    def reachable(self) -> bool:
        return self._reachable

    async def topic_ids(self) -> dict[Topic, str]:
        """Waits for the first check."""
        await self._checked.wait()
        return self._ids

    async def _watch(self) -> None:
        admin = Admin(self._settings)
        while True:
            try:
                ids = await _describe(admin, self._settings, self._wanted)
                if not self.checked:
                    await self._check_once(admin)
            except (KafkaException, TopicMissing) as error:
                # A broker that is just starting may not know a topic yet, so only the first check is strict.
                if isinstance(error, TopicMissing) and not self.checked:
                    raise
                if is_denial(error) and not self.checked:
                    await require_rights(admin, self._service)
                if (refusal := admin.refusal()) and not self.checked:
                    raise CannotStart(refusal) from None
                self._reachable = await self._any_broker_answers(admin) and self.checked
                log.warning(
                    "topics_not_checked" if self._reachable else "kafka_unreachable", error=refusal or str(error)
                )
            else:
                if self._ids and ids != self._ids:
                    raise CannotStart("a topic was deleted and created again while this service was running")
                self._ids, self._reachable = ids, True
                self._checked.set()
                if refusal := admin.refusal():
                    log.warning("kafka_refuses_connections", error=refusal)
            await asyncio.sleep(_WATCH_EVERY_S if self._reachable else 0.5)

    async def _check_once(self, admin: Admin) -> None:
        if self._settings.kafka_security_protocol != "PLAINTEXT":
            await require_rights(admin, self._service)
        releases = await asyncio.to_thread(read_releases, self._settings)
        require_published(self._settings, releases)
        catalog.learn(releases)

    async def _any_broker_answers(self, admin: AdminClient) -> bool:
        """The client describes topics through one broker, even a dead one, until a listing names another."""
        name = self._settings.name_of(self._wanted[0])
        try:
            listing = await asyncio.to_thread(admin.list_topics, name, REQUEST_TIMEOUT_S)
        except KafkaException:
            return False
        return listing.topics[name].error is None
