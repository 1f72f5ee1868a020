"""Every kind of record on the settings topic."""

from splitroute_schemas.access import ApiKey, WebhookSecret
from splitroute_schemas.operations import LanePause
from splitroute_schemas.policy import AnswerTimes, FeeSlabs, Gate, Setting
from splitroute_schemas.rules import RuleBook

SETTING_TYPES: tuple[type[Setting], ...] = (Gate, AnswerTimes, FeeSlabs, LanePause, ApiKey, WebhookSecret, RuleBook)
