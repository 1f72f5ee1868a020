"""The two HMAC signatures that Razorpay makes."""

import hmac


def sign_webhook(webhook_secret: str, body: bytes) -> str:
    return hmac.digest(webhook_secret.encode(), body, "sha256").hex()


def sign_checkout(key_secret: str, order_id: str, payment_id: str) -> str:
    return hmac.digest(key_secret.encode(), f"{order_id}|{payment_id}".encode(), "sha256").hex()
