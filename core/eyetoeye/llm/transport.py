"""The way to an endpoint: its key, proxy and certificates, and words for what goes wrong on the way."""

import ipaddress
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
import openai

from eyetoeye.llm.replies import StoppedError
from eyetoeye.llm.responses import FaultError, body_of, fault
from eyetoeye.model.endpoint import DEFAULT_KEY, OPENAI_URL, Endpoint

_THIS_MACHINE = ("localhost", "*.localhost", "127.0.0.0/8", "0.0.0.0", "::1")


def open_sdk(endpoint: Endpoint) -> openai.AsyncOpenAI:
    """Raises `StoppedError` if the key is missing, or the proxy or certificates cannot be used."""
    return openai.AsyncOpenAI(
        api_key=_key(endpoint),
        base_url=endpoint.url,
        # The SDK would retry a spent quota, and its timeout is no deadline.
        max_retries=0,
        timeout=httpx2.Timeout(endpoint.deadline + 1, connect=10),
        # The default transport takes more time for each call, the more calls there are at once.
        http_client=openai.DefaultAioHttpClient(
            verify=_certificates(os.environ.get("SSL_CERT_FILE")), proxy=proxy_for(endpoint), trust_env=False
        ),
    )


@cache  # Reading them takes a tenth of a second, and a run opens several clients.
def _certificates(file: str | None) -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError:
        advice = f"Cannot read the certificates in {file}. Set $SSL_CERT_FILE to a PEM file, or unset it."
        raise StoppedError("certificate", advice) from None


def _key(endpoint: Endpoint) -> str:
    key = endpoint.key()
    needed = endpoint.url == OPENAI_URL or endpoint.key_env not in (None, DEFAULT_KEY)
    if (needed and not key) or not (key.isascii() and key.isprintable()):
        variable = endpoint.key_env or DEFAULT_KEY
        raise StoppedError("key", f"Set ${variable} to the key for {endpoint.host} where eyetoeye runs.")
    return key or "no-key"  # The SDK refuses an empty key, which local servers do not need.


def proxy_for(endpoint: Endpoint) -> httpx2.Proxy | None:
    """The environment's proxy for `endpoint`, or None to go direct. The SDK would send loopback there too."""
    address, proxies = urlsplit(endpoint.url), getproxies()
    scheme = address.scheme if proxies.get(address.scheme) else "all"
    url = proxies.get(scheme)
    direct = [*_THIS_MACHINE, *map(str.strip, proxies.get("no", "").split(","))]
    if (
        not url
        or any(_covers(each, address.hostname or "") for each in direct)
        or proxy_bypass(endpoint.host)
    ):
        return None
    socks = url.lower().startswith("socks")
    if not socks:
        with suppress(ValueError, httpx2.InvalidURL):
            return httpx2.Proxy(url if "://" in url else f"http://{url}")
    # The proxy's address is left out, since it may hold a password.
    found = "names a SOCKS proxy, which eyetoeye cannot use" if socks else "is not the address of a proxy"
    raise StoppedError(
        "proxy",
        f"${scheme.upper()}_PROXY {found}. Where eyetoeye runs, set ${address.scheme.upper()}_PROXY to an "
        f"HTTP proxy, such as http://host:3128, or add {address.hostname} to $NO_PROXY.",
    )


def _covers(pattern: str, host: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(pattern, strict=False)
    except ValueError:
        return fnmatch(host, pattern)


@contextmanager
def faults(endpoint: Endpoint) -> Iterator[None]:
    """Turn whatever the SDK raises into a `FaultError`."""
    try:
        yield
    except openai.APIStatusError as error:
        response = error.response
        raise fault(response.status_code, body_of(response.text), response.headers, endpoint) from None
    except (TimeoutError, openai.APIConnectionError, aiohttp.ClientError) as error:
        source = error.__cause__ or error
        # The SDK calls a dropped connection a timeout, so aiohttp's own error decides.
        cause, detail = _broken(source.__cause__ or source, error, endpoint)
        raise FaultError(cause, endpoint.without_key(detail)) from None


def _broken(origin: BaseException, error: BaseException, endpoint: Endpoint) -> tuple[str, str]:
    """The cause and the words for a call that got no HTTP response."""
    match origin:
        case aiohttp.ClientConnectorCertificateError(certificate_error=problem):
            return "certificate", str(getattr(problem, "verify_message", problem)).rstrip(".")
        case aiohttp.ClientSSLError(os_error=ssl.SSLError()):
            return "unreachable", "the server did not answer in TLS. Should the address begin with http://?"
        case aiohttp.ClientHttpProxyError():
            return "unreachable", f"the proxy turned the connection down (status {origin.status})"
        case aiohttp.ClientProxyConnectionError():
            return "unreachable", f"the proxy at {origin.host}:{origin.port} does not answer"
        case aiohttp.ClientConnectorDNSError():
            return "unreachable", f"the name {origin.host} was not found"
        case aiohttp.ClientConnectorError():
            return "unreachable", os.strerror(origin.errno).lower() if origin.errno else "no connection"
        case aiohttp.ConnectionTimeoutError():
            return "unreachable", "the connection timed out"
    if isinstance(origin, TimeoutError) or isinstance(error, TimeoutError):
        return "timeout", f"no whole reply within {endpoint.deadline:g} s"
    if isinstance(origin, aiohttp.ClientResponseError):
        return "dropped", "the server did not answer in HTTP"
    return "dropped", "the connection closed before the reply was whole"
