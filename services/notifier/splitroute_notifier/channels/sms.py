"""SMS through Exotel, with the DLT registration that Indian operators require."""

import re
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from splitroute_notifier.channels.base import TIMEOUT_S, Letter, Refused, Skipped, TryLater, retry_after_ms
from splitroute_notifier.settings import SmsSettings

_INDIAN_MOBILE = re.compile(r"[6-9][0-9]{9}")
_BODY_CHARACTERS_MAX = 2000
_FORM = "application/x-www-form-urlencoded"
_TIMEOUT = aiohttp.ClientTimeout(total=TIMEOUT_S, connect=5)


class Exotel:
    def __init__(self, http: aiohttp.ClientSession, settings: SmsSettings) -> None:
        self._http = http
        self._settings = settings
        self._url = URL(f"{str(settings.sms_base_url).rstrip('/')}/v1/Accounts/{settings.sms_account_sid}/Sms/send")
        login = settings.sms_api_key.get_secret_value(), settings.sms_api_token.get_secret_value()
        self._headers = {"Authorization": aiohttp.encode_basic_auth(*login), "Content-Type": _FORM}

    async def send(self, letter: Letter) -> None:
        if not _INDIAN_MOBILE.fullmatch(letter.address):
            raise Skipped("the number is not an Indian mobile's")
        if letter.name not in self._settings.sms_template_ids:
            raise Skipped("the notice no longer has a DLT template")
        form = {
            "From": self._settings.sms_sender,
            "To": f"+91{letter.address}",
            "Body": letter.body[:_BODY_CHARACTERS_MAX],
            "EncodingType": "plain" if letter.body.isascii() else "unicode",
            "SmsType": "transactional",
            "DltEntityId": self._settings.sms_entity_id,
            "DltTemplateId": self._settings.sms_template_ids[letter.name],
            "CustomField": letter.digest,
        }
        request = urlencode(form).encode()
        try:
            async with self._http.post(self._url, data=request, headers=self._headers, timeout=_TIMEOUT) as answer:
                status, retry_after = answer.status, answer.headers.get("Retry-After")
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise TryLater(f"Exotel could not be reached ({type(error).__name__})") from None
        except (aiohttp.ClientError, TimeoutError):
            # Nothing drops a repeated SMS, so a provider that sends and then hangs must not be asked again.
            raise Refused("Exotel did not answer, and may have sent it") from None
        if status in (400, 409):
            raise Refused(f"Exotel answered {status}")
        if status not in (200, 202):
            raise TryLater(f"Exotel answered {status}", retry_after_ms(retry_after))
