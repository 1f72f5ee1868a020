"""What the ledger reads from the environment."""

from splitroute_common.readings import ReadingSettings
from splitroute_common.settings import DatabaseSettings, KafkaSettings


class LedgerSettings(KafkaSettings, DatabaseSettings, ReadingSettings):
    pass
