"""One JSON line for each thing worth knowing, on standard error."""

import logging
import sys
import time
from typing import BinaryIO

import msgspec
import structlog
from structlog.typing import EventDict, FilteringBoundLogger

from splitroute_schemas.events import key_field

log: FilteringBoundLogger = structlog.get_logger()

_REPEAT_QUIET_S = 10
_to_json = msgspec.json.Encoder(enc_hook=str).encode


def about(key: str) -> dict[str, str]:
    """The log field that names an order, a payee or a settlement."""
    return {key_field(key): key}


def configure(service: str, level: str, file: BinaryIO | None = None) -> None:
    """A call with `each`, a list of fields, writes a line for each of them, at far less cost than a call for each."""

    def render(_logger: object, _method: str, fields: EventDict) -> bytes:
        return b"\n".join([_to_json({"service": service, **own, **fields}) for own in fields.pop("each", ({},))])

    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="at"),
            structlog.processors.format_exc_info,
            render,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(file or sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    # Libraries never log below a warning: their debug lines hold record contents, and cost time to build.
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()], force=True)


class _LibraryHandler(logging.Handler):
    """Passes on what libraries log. With a broker away, one line of aiokafka's fires a hundred times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[tuple[str, int], float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "librdkafka" and "gapless.guarantee is experimental" in record.getMessage():
            return
        place, now = (record.pathname, record.lineno), time.monotonic()
        if now >= self._quiet_until.get(place, 0):
            self._quiet_until[place] = now + _REPEAT_QUIET_S
            level = logging.ERROR if record.levelno >= logging.ERROR else logging.WARNING
            log.log(level, record.getMessage(), library=record.name, exc_info=record.exc_info)
