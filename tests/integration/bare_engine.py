"""The engine's real rules on real topics, with state in memory and no gateway, so that payees are cheap to make."""

from collections import Counter
from contextlib import asynccontextmanager

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from splitroute_common.clock import now_ms
from splitroute_common.kafka.producer import Outgoing, Producer
from splitroute_common.kafka.reader import open_reader
from splitroute_common.settings import KafkaSettings, load
from splitroute_engine.decide import INPUT_TYPES, decide
from splitroute_engine.payee.state import Payee
from splitroute_engine.preview import preview
from splitroute_engine.turn import Answer
from splitroute_schemas import topics
from splitroute_schemas.codec import Decoder, encode
from splitroute_schemas.commands import Caller, PayeeDetails
from splitroute_schemas.events import PayeeAccount, PaymentEvent
from splitroute_schemas.finance import AdjustBalance, DescribeBalance
from splitroute_schemas.operations import Preview
from splitroute_schemas.policy import PayeePolicy, Timing
from splitroute_schemas.state import pack


class BareEngine:
    """It obeys a command of a type in `unanswered` without replying. While `unheard` is a list, events wait in it."""

    def __init__(self):
        self.states = {}
        self.received = Counter()
        self.paid_out = Counter()
        self.unanswered = ()
        self.unheard = None

    @asynccontextmanager
    async def service(self, host):
        settings = load(KafkaSettings)
        self.producer = Producer(host, settings)
        host.spawn(self._listen(settings))
        yield

    def add_payee(self, key, paise=0, bank_profile_ref="bank", bank_last4=""):
        details = PayeeDetails(
            name="Example", vendor_id="v1", business_type="individual", profile_ref="latest", bank_last4=bank_last4
        )
        active = {"account_id": "acc_1", "activation_status": "activated", "was_active": True}
        policy = PayeePolicy(timing=Timing())
        self.states[key] = pack(
            Payee(key=key, details=details, policy=policy, bank_profile_ref=bank_profile_ref, **active)
        )
        self.credit(key, paise) if paise else self.apply(key, DescribeBalance(caller=Caller()))

    def credit(self, key, paise):
        by = {"requested_by": "a", "approved_by": "b", "requested_ms": now_ms(), "idempotency_key": str(paise)}
        self.apply(key, AdjustBalance(caller=Caller(), kind="adjustment", amount_paise=paise, reason="", **by))

    def apply(self, key, command):
        decision = (preview if isinstance(command, Preview) else decide)(
            key, self.states.get(key, b""), command, now_ms()
        )
        if decision.state:
            self.states[key] = decision.state
        for output in decision.outputs:
            if isinstance(output, PaymentEvent):
                if output.name == "payout_begun":
                    self.paid_out[key] += output.amount_paise
                event = Outgoing(topics.PAYMENT_EVENTS, key.encode(), encode(output))
                self.producer.send(event) if self.unheard is None else self.unheard.append(event)
            elif isinstance(output, PayeeAccount):
                self.producer.send(Outgoing(topics.PAYEE_ACCOUNTS, key.encode(), encode(output)))
            elif isinstance(output, Answer) and output.caller.request_id and not isinstance(command, self.unanswered):
                request_id, partition = output.caller.request_id.encode(), output.caller.reply_partition
                self.producer.send(Outgoing(topics.REPLIES, request_id, encode(output.reply), partition))

    def let_the_ledger_hear(self):
        events, self.unheard = self.unheard, None
        for event in events:
            self.producer.send(event)

    async def _listen(self, settings):
        decoder, name = Decoder(*INPUT_TYPES, Preview), settings.name_of(topics.INBOX)
        inbox = [TopicPartition(name, partition, OFFSET_BEGINNING) for partition in range(settings.partitions)]
        async with open_reader(settings, "bare-engine", {}) as reader:
            await reader.call(lambda: reader.consumer.assign(inbox))
            while True:
                for message in await reader.batch():
                    command = decoder.decode(message.value())
                    self.received[type(command)] += 1
                    self.apply(message.key().decode(), command)
