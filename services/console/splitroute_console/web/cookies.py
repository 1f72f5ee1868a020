"""The console's cookies, and the tokens derived from them. Every replica can read them, with no shared key."""

import base64
import hmac
import re
from dataclasses import dataclass
from typing import Literal, TypeVar

import msgspec
from aiohttp import web

Name = Literal["session", "visitor", "flash", "oidc"]
T = TypeVar("T")

_VALUE = re.compile(r"[A-Za-z0-9_.-]{1,3800}")


@dataclass(frozen=True)
class Cookies:
    secure: bool

    def read(self, request: web.Request, name: Name) -> str:
        value = request.cookies.get(self._full(name), "")
        return value if _VALUE.fullmatch(value) else ""

    def write(self, response: web.StreamResponse, name: Name, value: str, max_age_s: int | None = None) -> None:
        # Lax, since a link from a mail or from the identity provider must arrive signed in.
        response.set_cookie(
            self._full(name), value, max_age=max_age_s, httponly=True, samesite="Lax", secure=self.secure
        )

    def clear(self, response: web.StreamResponse, name: Name) -> None:
        self.write(response, name, "", 0)

    def _full(self, name: Name) -> str:
        """A browser lets no other host, not even a sibling, set a cookie with this prefix."""
        return f"{'__Host-' if self.secure else ''}splitroute_{name}"


def csrf_token(secret: str) -> str:
    return _mac(secret, "csrf")


def same(typed: str, expected: str) -> bool:
    return hmac.compare_digest(typed.encode(errors="replace"), expected.encode())


def packed(secret: str, value: object) -> str:
    text = base64.urlsafe_b64encode(msgspec.json.encode(value)).decode().rstrip("=")
    return f"{text}.{_mac(secret, f'cookie {text}')}"


def unpacked(secret: str, cookie: str, shape: type[T]) -> T | None:
    text, _, mac = cookie.partition(".")
    if not same(mac, _mac(secret, f"cookie {text}")):
        return None
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(text + "=="), type=shape)
    except (ValueError, msgspec.DecodeError):
        return None


def _mac(secret: str, purpose: str) -> str:
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()
