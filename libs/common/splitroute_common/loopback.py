"""Whether a host is this machine, and so may be reached without TLS."""

from ipaddress import ip_address


def is_loopback(host: str | None) -> bool:
    """An IPv6 address may have the brackets that it has in a URL."""
    name = (host or "").lower()
    try:
        return name == "localhost" or ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return False
