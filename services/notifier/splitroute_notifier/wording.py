"""Turns a notice's values into words, from the built-in templates and the operator's own."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from jinja2 import StrictUndefined, Template, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from splitroute_common.settings import CannotStart
from splitroute_notifier.channels.base import Refused
from splitroute_notifier.kinds import KINDS

_BUILT_IN = Path(__file__).with_name("templates")
_LAYOUT = "email.html"
# Operators drop an SMS with an overlong value in one of its registered template's blanks.
_SMS_VALUE_CHARACTERS_MAX = 30
# Line breaks, other control characters, and the marks that turn the direction of text.
_NOT_TEXT = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


class Words(NamedTuple):
    title: str
    body: str
    html: str = ""


class Wording:
    def __init__(self, overrides: Path | None) -> None:
        allowed: dict[str, Collection[str]] = {_LAYOUT: ("title", "body")}
        allowed |= {f"{name}.txt": kind.values for name, kind in KINDS.items()}
        allowed |= {f"{name}.sms": kind.values for name, kind in KINDS.items() if "sms" in kind.channels}
        self._templates: dict[str, Template] = {}
        for path in (*_BUILT_IN.iterdir(), *(sorted(overrides.iterdir()) if overrides else ())):
            if path.name.startswith("."):  # such as the links by which Kubernetes mounts a folder
                continue
            if path.name not in allowed:
                raise CannotStart(f"the template {path} is misnamed: the names are {', '.join(sorted(allowed))}")
            self._templates[path.name] = _compiled(path, allowed[path.name])

    def words(self, name: str, channel: str, values: Mapping[str, str]) -> Words:
        values = {field: _NOT_TEXT.sub(" ", values.get(field, "")).strip() for field in KINDS[name].values}
        if channel == "sms":
            # One rupee sign would make the whole message Unicode, which holds less than half as much.
            values = {field: text.replace("₹", "Rs.")[:_SMS_VALUE_CHARACTERS_MAX] for field, text in values.items()}
            if f"{name}.sms" in self._templates:
                return Words("", self._render(f"{name}.sms", values).strip())
        title, body = _title_and_body(self._render(f"{name}.txt", values))
        return Words(title, body, self._render(_LAYOUT, {"title": title, "body": body}) if channel == "email" else "")

    def _render(self, file: str, values: Mapping[str, str]) -> str:
        try:
            return self._templates[file].render(values)
        except Exception as error:  # a template can raise anything, and its message may quote a value
            raise Refused(f"the template {file} failed ({type(error).__name__})") from None


def _title_and_body(text: str) -> tuple[str, str]:
    title, *lines = text.strip().splitlines() or [""]
    return title.strip(), "\n".join(lines).strip()


def _compiled(path: Path, allowed: Collection[str]) -> Template:
    environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, autoescape=path.suffix == ".html")
    try:
        parsed = environment.parse(path.read_text(encoding="utf-8-sig"))
        if unknown := meta.find_undeclared_variables(parsed) - set(allowed):
            raise ValueError(f"it uses {', '.join(sorted(unknown))}, but is given only {', '.join(allowed)}")
        template = environment.from_string(parsed)
        template.globals = dict(template.globals)  # every render copies them, and a ChainMap is slow to copy
        title, body = _title_and_body(template.render(dict.fromkeys(allowed, "1")))
        if not title or (path.suffix == ".txt" and not body):
            raise ValueError("it needs a title line and then a body" if path.suffix == ".txt" else "it is empty")
    except Exception as error:
        line = f" at line {error.lineno}" if hasattr(error, "lineno") else ""
        raise CannotStart(f"the template {path} is broken{line}: {error}") from None
    return template
