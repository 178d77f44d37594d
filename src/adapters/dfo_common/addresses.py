"""What a setting's address tells without a look-up."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_base_url(url: str) -> bool:
    """Say whether it is an HTTP URL with no login, to which a path can be added. Some others raise `ValueError`."""
    parts = urlsplit(url)
    is_usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    return is_usable and url.isprintable() and not any(mark in url for mark in " @?#")
