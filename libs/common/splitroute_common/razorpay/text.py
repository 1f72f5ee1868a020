"""Makes Razorpay's error texts safe to store and show."""

import re

TEXT_CHARACTERS_MAX = 255

_MARKUP = re.compile(r"<[^<>]*>")
# Error texts can quote what was sent: an email, a PAN or GSTIN, a bank or phone number.
_PERSONAL = re.compile(r"[^\s@]+@[^\s@]+|\b(?:\d{2})?[A-Z]{5}\d{4}[A-Z](?:[A-Z\d]{3})?\b|\b\d{9,}\b")


def safe_text(text: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text[: 4 * TEXT_CHARACTERS_MAX])
    masked = _PERSONAL.sub(lambda match: "…" + match[0][-4:], _MARKUP.sub(" ", printable))
    return " ".join(masked.split())[:TEXT_CHARACTERS_MAX]
