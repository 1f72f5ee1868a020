"""A private authority, and the certificates that it signs."""

from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


class Authority:
    def __init__(self, folder, name):
        self._folder, self._name, self._key = folder, name, ec.generate_private_key(ec.SECP256R1())
        self.file = folder / f"{name}.crt"
        self.file.write_bytes(self._sign(name, self._key, x509.BasicConstraints(ca=True, path_length=None)))

    def issue(self, name):
        """Returns the certificate's file and the key's. The certificate is good for the host name `localhost` only."""
        key = ec.generate_private_key(ec.SECP256R1())
        files = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        files[0].write_bytes(self._sign(name, key, x509.SubjectAlternativeName([x509.DNSName("localhost")])))
        files[1].write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        return files

    def _sign(self, name, key, extension):
        now, day = datetime.now(UTC), timedelta(days=1)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (self._name, name))
        draft = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        return (
            draft.add_extension(extension, critical=False).sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)
        )
