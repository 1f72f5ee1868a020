"""What the Helm chart knows of this release: settings, topics and access rules. Run as a module, it saves them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from splitroute_cli.install import InstallSettings
from splitroute_cli.service_settings import settings_types
from splitroute_cli.services import SERVICES
from splitroute_schemas import acls, topics

SAVED_AT = Path("deploy/helm/splitroute/files/release.json")

_SCALED_ON = {
    "split-engine": topics.INBOX,
    "transfer-agent": topics.TRANSFER_COMMANDS,
    "refund-agent": topics.REFUND_COMMANDS,
    "notifier": topics.PAYMENT_EVENTS,
    "ledger": topics.PAYMENT_EVENTS,
}
# Every Kafka client's settings have the registry's login, but only these two call it.
_CALL_THE_REGISTRY = ("migrate", "payments-api")
_REGISTRY_LOGIN = tuple(f"SPLITROUTE_SCHEMA_REGISTRY_{name}" for name in ("USERNAME", "PASSWORD", "CA_FILE"))


def _variables(program: str) -> dict[str, FieldInfo]:
    """`program` is a service's name, or `migrate`."""
    types = [InstallSettings] if program == "migrate" else settings_types(program)
    fields = [named for settings_type in types for named in settings_type.model_fields.items()]
    # Of two fields for one variable, the one that can do without it decides.
    fields.sort(key=lambda named: not named[1].is_required())
    found = {str(field.validation_alias or f"SPLITROUTE_{name.upper()}"): field for name, field in fields}
    return {name: found[name] for name in sorted(found) if program in _CALL_THE_REGISTRY or name not in _REGISTRY_LOGIN}


def _program(name: str) -> dict[str, Any]:
    variables = _variables(name)
    secrets = [each for each, field in variables.items() if "SecretStr" in repr(field) or each == "RAZORPAY_KEY_ID"]
    return {
        "settings": [each for each in variables if each not in secrets],
        "secrets": {each: "required" if variables[each].is_required() else "optional" for each in secrets},
        "scaledOn": _SCALED_ON[name].name if name in _SCALED_ON else "",
    }


def _rules() -> dict[str, list[str]]:
    """Each rule is its resource, its pattern, its operations, and its name after the installation's prefix."""
    rules: dict[str, Iterable[acls.Rule]] = {user: acls.rules_of(user, "") for user in acls.PRINCIPALS}
    # An upgrade migrates before it changes any user, so the old rules must let it create a new topic.
    rules["migrate"] = [*rules["migrate"], acls.Rule("topic", ".", "prefix", ("Create", "Describe"))]
    rules["keda"] = [acls.Rule(resource, ".", "prefix", ("Describe",)) for resource in ("topic", "group")]
    return {
        user: [f"{rule.resource} {rule.pattern} {','.join(rule.operations)} {rule.name}" for rule in its_rules]
        for user, its_rules in rules.items()
    }


def release() -> str:
    described = {
        "programs": {name: _program(name) for name in (*SERVICES, "migrate")},
        "topics": {topic.name: topic.config_for(3) for topic in topics.ALL},
        "users": _rules(),
    }
    return json.dumps(described, indent=2) + "\n"


if __name__ == "__main__":
    SAVED_AT.write_text(release())
