"""Who may call: API keys, and the addresses that are safe without them."""

import hmac
import ipaddress
import ssl
from collections.abc import Mapping

from shapewise_core.errors import InvalidInputError, UnauthenticatedError
from shapewise_core.settings import settings


def is_loopback(host: str) -> bool:
    """Whether a host name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_binding(host: str) -> None:
    """Refuse to listen without keys where other machines could connect."""
    if not is_loopback(host) and not settings().api_keys:
        raise InvalidInputError(
            f"listening on {host} would let other machines in; set SHAPEWISE_API_KEYS first"
        )


def check_gateway() -> None:
    """Refuse settings under which the gateway would be open to strangers, or would fail."""
    check_binding(settings().host)
    if "*" in settings().cors_origins and not settings().api_keys:
        raise InvalidInputError(
            "SHAPEWISE_CORS_ORIGINS=* would let any web page in; set SHAPEWISE_API_KEYS first"
        )
    certificate, key = settings().tls_certificate, settings().tls_key
    if bool(certificate) != bool(key):
        raise InvalidInputError("set both SHAPEWISE_TLS_CERTIFICATE and SHAPEWISE_TLS_KEY")
    if certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except OSError as error:
            raise InvalidInputError(
                "SHAPEWISE_TLS_CERTIFICATE and SHAPEWISE_TLS_KEY must be a PEM certificate and "
                f"its key, without a passphrase ({error.strerror})"
            ) from error


def check_key(headers: Mapping[str, str]) -> None:
    """Where keys are set, require one in HTTP headers or gRPC metadata (lower-case names)."""
    if not (keys := settings().api_keys):
        return
    scheme, _, token = headers.get("authorization", "").partition(" ")
    offered = headers.get("x-api-key") or (token.strip() if scheme.lower() == "bearer" else "")
    if not offered:
        raise UnauthenticatedError("this server needs an API key: send Authorization: Bearer KEY")
    if not any(hmac.compare_digest(offered.encode(), key.encode()) for key in keys):
        raise UnauthenticatedError("the API key is not one of this server's")
