"""Points a local stack's notifier at the simulator's stand-ins for FCM, SMTP and SMS."""

import os
from pathlib import Path

from splitroute_notifier.kinds import KINDS
from splitroute_simulator.providers import exotel
from splitroute_simulator.providers.fcm import write_service_account
from splitroute_stack.ports import free_port


class StandIns:
    def __init__(self, data: Path) -> None:
        self.service_account = data / "simulated-service-account.json"
        self.smtp_port = free_port()

    def simulator_settings(self) -> dict[str, str]:
        return {"SIMULATOR_SERVICE_ACCOUNT": str(self.service_account), "SIMULATOR_SMTP_PORT": str(self.smtp_port)}

    def connect(self, simulator_url: str) -> dict[str, str]:
        """Writes the key file and returns the notifier's settings. A channel set in the environment is left alone."""
        write_service_account(self.service_account, simulator_url)
        by_sms = [name for name, kind in KINDS.items() if "sms" in kind.channels]
        channels = (
            {"FCM_CREDENTIALS_FILE": str(self.service_account), "FCM_BASE_URL": f"{simulator_url}/fcm"},
            {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": str(self.smtp_port), "SMTP_FROM": "orders@example.com"},
            {
                "SMS_ACCOUNT_SID": exotel.ACCOUNT_SID,
                "SMS_API_KEY": exotel.API_KEY,
                "SMS_API_TOKEN": exotel.API_TOKEN,
                "SMS_SENDER": exotel.SENDER,
                "SMS_ENTITY_ID": exotel.ENTITY_ID,
                "SMS_TEMPLATE_IDS": ",".join(f"{name}=1107{number:015}" for number, name in enumerate(by_sms, 1)),
                "SMS_BASE_URL": f"{simulator_url}/exotel",
            },
        )
        unset = (channel for channel in channels if not os.environ.get(f"SPLITROUTE_{next(iter(channel))}"))
        return {f"SPLITROUTE_{name}": value for channel in unset for name, value in channel.items()}
