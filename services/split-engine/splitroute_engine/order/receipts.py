"""Receipts, which Razorpay limits to 40 ASCII characters."""

import hashlib

_CHARACTERS_MAX = 40


def receipt(name: str, attempt: int, separator: str) -> str:
    text = name if attempt == 1 else f"{name}{separator}{attempt}"
    if text.isascii() and len(text) <= _CHARACTERS_MAX:
        return text
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"{text.encode('ascii', 'ignore').decode()[: _CHARACTERS_MAX - 13]}~{digest}"
