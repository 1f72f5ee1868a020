"""Every record that is stored. Run as a module, it saves each changed schema as a new version."""

from splitroute_common.durable.saved import ParkedInput, SourceTopic
from splitroute_engine.decide import INPUT_TYPES
from splitroute_schemas.avro import keep
from splitroute_schemas.calls import Call
from splitroute_schemas.commands import Reply
from splitroute_schemas.events import CommandResult, PayeeAccount, PaymentEvent, PlatformCommand, WalletCredit
from splitroute_schemas.live import SETTING_TYPES
from splitroute_schemas.news import Alert, ArchivedWebhook, Resume
from splitroute_schemas.operations import Activities, Preview
from splitroute_schemas.record import Record

STORED: list[type[Record]] = [
    *(PaymentEvent, PayeeAccount, WalletCredit, PlatformCommand, CommandResult),
    *SETTING_TYPES,
    *INPUT_TYPES,
    Preview,
    *Call.__subclasses__(),
    *(Reply, Resume, Alert, ArchivedWebhook, Activities),
    *(ParkedInput, SourceTopic),
]

if __name__ == "__main__":
    for record_type in STORED:
        if path := keep(record_type):
            print(f"New version: {path.name}")
