"""How every client reaches Kafka, and what to mend when it cannot."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError
from aiokafka.helpers import create_ssl_context
from aiokafka.protocol.metadata import MetadataRequest

from toxsieve.errors import BrokerError, SettingsError
from toxsieve.settings import BrokerSettings

CONNECT_SECONDS = 15
CLOSE_SECONDS = 2
_DIAGNOSE_SECONDS = 5


def connection(settings: BrokerSettings) -> dict[str, Any]:
    """The arguments that each aiokafka client takes."""
    if settings.brokers is None:
        raise SettingsError("--brokers is required")
    addresses = [address.strip() for address in settings.brokers.split(",")]
    return {"bootstrap_servers": addresses, "client_id": "toxsieve", **_security(settings)}


@asynccontextmanager
async def connected(client: Any, settings: BrokerSettings) -> AsyncIterator[Any]:
    """Starts a client for a short job. Kafka's faults within become BrokerErrors."""
    try:
        await start(client, settings)
        yield client
    except KafkaError as error:
        raise BrokerError(f"Kafka at {settings.brokers} refused a request: {error}") from error
    finally:
        with suppress(KafkaError, TimeoutError):
            close = client.stop if hasattr(client, "stop") else client.close
            await asyncio.wait_for(close(), CLOSE_SECONDS)


async def start(client: Any, settings: BrokerSettings) -> None:
    try:
        await asyncio.wait_for(client.start(), CONNECT_SECONDS)
    except (KafkaError, TimeoutError) as error:
        advice = await _diagnose(settings)
        raise BrokerError(f"cannot reach Kafka at {settings.brokers}; {advice}") from error


async def _diagnose(settings: BrokerSettings) -> str:
    """The clients report every failure alike, so this connects once more to see the cause."""
    host, port, _ = collect_hosts(connection(settings)["bootstrap_servers"], randomize=False)[0]
    try:
        async with asyncio.timeout(_DIAGNOSE_SECONDS):
            with closing(await create_conn(host, port, **_security(settings))) as probe:
                await probe.send(MetadataRequest([]))
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not trusted ({error.verify_message}): check --tls-ca-file"
    except UnsupportedSaslMechanismError:
        return f"it does not offer {settings.sasl_mechanism}: check --sasl-mechanism"
    except SaslAuthenticationFailed:
        return "it refused the SASL user or password"
    except (KafkaError, ssl.SSLError, ConnectionResetError):
        return (
            f"it hung up on a {settings.protocol} connection: check --security-protocol, "
            "and whether it wants a client certificate"
        )
    except OSError as error:
        return f"check --brokers and the network ({error.strerror or 'no answer'})"
    return "check that the addresses which the brokers advertise can be reached from here"


def _security(settings: BrokerSettings) -> dict[str, Any]:
    return {
        "security_protocol": settings.protocol,
        "ssl_context": _tls(settings) if "SSL" in settings.protocol else None,
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": settings.secret("sasl_password"),
    }


def _tls(settings: BrokerSettings) -> ssl.SSLContext:
    """Always verifies the broker's certificate and name."""
    files = (settings.tls_ca_file, settings.tls_cert_file, settings.tls_key_file)
    try:
        context: ssl.SSLContext = create_ssl_context(
            cafile=settings.tls_ca_file,
            certfile=settings.tls_cert_file,
            keyfile=settings.tls_key_file,
            # Given None, OpenSSL would wait for a password at the terminal.
            password=settings.secret("tls_key_password") or "",
        )
    except OSError as error:
        cause = error.strerror
        if isinstance(error, ssl.SSLError):
            cause = "one is not PEM, or the key or its password is wrong"
        names = ", ".join(filter(None, files))
        raise SettingsError(f"cannot load the TLS files {names}: {cause}") from None
    return context
