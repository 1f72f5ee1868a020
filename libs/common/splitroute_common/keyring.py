"""Encryption of personal data, under keys that can be rotated."""

import base64
import hashlib
import hmac
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from splitroute_common.settings import EncryptionSettings, comma_separated

_KEY_ID_BYTES = 4
_NONCE_BYTES = 12


class UnknownKey(Exception):
    """The data was sealed under a key that is no longer in SPLITROUTE_ENCRYPTION_KEYS."""


class Keyring:
    """The first key seals; any of them opens."""

    def __init__(self, settings: EncryptionSettings) -> None:
        keys = [base64.b64decode(key) for key in comma_separated(settings.encryption_keys)]
        self._ciphers = {hmac.digest(key, b"id", "sha256")[:_KEY_ID_BYTES]: AESGCM(key) for key in keys}
        self._sealing_id = next(iter(self._ciphers))
        # The oldest key, so that adding a new one does not make every digest look like a change.
        self._digest_key = hmac.digest(keys[-1], b"digest", "sha256")

    def seal(self, plain: bytes, context: str) -> bytes:
        """`context` names what the data belongs to, and must be given again to open it."""
        nonce = os.urandom(_NONCE_BYTES)
        return self._sealing_id + nonce + self._ciphers[self._sealing_id].encrypt(nonce, plain, context.encode())

    def open(self, sealed: bytes, context: str) -> bytes:
        key_id, rest = sealed[:_KEY_ID_BYTES], sealed[_KEY_ID_BYTES:]
        if key_id not in self._ciphers:
            raise UnknownKey("the key that sealed this data is not in SPLITROUTE_ENCRYPTION_KEYS")
        return self._ciphers[key_id].decrypt(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], context.encode())

    def digest(self, owner: str, plain: bytes) -> str:
        """Equal for equal data of one owner, and useless for guessing the data without the key."""
        return hmac.new(self._digest_key, owner.encode() + b"\0" + plain, hashlib.sha256).hexdigest()[:32]
