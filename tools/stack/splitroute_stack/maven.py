"""Run Maven: the machine's own, or one installed from conda-forge."""

import os
import shutil
import ssl
import warnings
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

from splitroute_stack import conda
from splitroute_stack.cache import cache_dir
from splitroute_stack.java import Java
from splitroute_stack.process import Process

_DOWNLOAD_TIMEOUT_S = 3_600


def find_maven() -> str:
    if program := shutil.which("mvn"):
        return program
    # Its one dependency is a Java, which we already have.
    prefix = conda.install(cache_dir() / "maven-3", "Maven", "maven 3.*", with_dependencies=False)
    return str(prefix / "bin" / "mvn")


def run_maven(program: str, java: Java, arguments: list[str]) -> None:
    argv = [
        program,
        "--batch-mode",
        "--strict-checksums",
        "--update-snapshots",  # Otherwise Maven remembers a failed download for a day.
        f"-Dmaven.repo.local={cache_dir() / 'maven-repository'}",
        *arguments,
    ]
    # A Java that we downloaded knows nothing of this machine's authorities, such as that of a company's proxy.
    trust_store = cache_dir() / "authorities.p12"
    if java.home.is_relative_to(cache_dir().resolve()) and _export_trusted_authorities(trust_store):
        argv.append(f"-Djavax.net.ssl.trustStore={trust_store}")
    env = {**os.environ, "JAVA_HOME": str(java.home)}
    Process("Maven", argv, log=cache_dir() / "maven.log", env=env).run(_DOWNLOAD_TIMEOUT_S)


def _export_trusted_authorities(trust_store: Path) -> bool:
    with warnings.catch_warnings(action="ignore"):  # Some old roots have serial numbers that are now forbidden.
        authorities = [
            pkcs12.PKCS12Certificate(x509.load_der_x509_certificate(der), str(index).encode())
            for index, der in enumerate(ssl.create_default_context().get_ca_certs(binary_form=True))
        ]
    if authorities:
        trust_store.write_bytes(pkcs12.serialize_java_truststore(authorities, NoEncryption()))
    return bool(authorities)
