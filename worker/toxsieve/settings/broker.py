from typing import Annotated, Literal

from msgspec import Meta

from toxsieve.errors import SettingsError
from toxsieve.settings.secrets import FROM_VARIABLE, SettingsWithSecrets

_ADDRESS = r"\s*([\w.-]+|\[[0-9A-Fa-f:.]+\])(:([0-5]?\d{1,4}|6[0-5]\d{3}))?\s*"

Addresses = Annotated[str, Meta(pattern=f"^{_ADDRESS}(,{_ADDRESS})*$")]
Topic = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Protocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
BROKERS = Meta(description="Kafka brokers, as HOST:PORT[,HOST:PORT...].")


class BrokerSettings(SettingsWithSecrets, frozen=True, kw_only=True):
    brokers: Annotated[Addresses | None, BROKERS] = None
    security_protocol: Annotated[
        Protocol | None,
        Meta(
            description="PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL. Unset, it is SASL_SSL with "
            "a SASL user, SSL with a TLS file, and otherwise PLAINTEXT."
        ),
    ] = None
    tls_ca_file: Annotated[
        str | None, Meta(description="PEM file of authorities to trust, in place of the system's.")
    ] = None
    tls_cert_file: Annotated[
        str | None, Meta(description="PEM file of our certificate, for mutual TLS.")
    ] = None
    tls_key_file: Annotated[
        str | None, Meta(description="PEM file of its key, if that is not in the same file.")
    ] = None
    tls_key_password: Annotated[
        str | None, Meta(description=f"The password of that key. {FROM_VARIABLE}")
    ] = None
    tls_key_password_file: Annotated[str | None, Meta(description="A file that holds it.")] = None
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"],
        Meta(description="PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."),
    ] = "SCRAM-SHA-512"
    sasl_username: Annotated[str | None, Meta(description="The SASL user.")] = None
    sasl_password: Annotated[
        str | None, Meta(description=f"That user's password. {FROM_VARIABLE}")
    ] = None
    sasl_password_file: Annotated[str | None, Meta(description="A file that holds it.")] = None

    def __post_init__(self) -> None:
        has_password = bool(self.sasl_password or self.sasl_password_file)
        if len({"SASL" in self.protocol, bool(self.sasl_username), has_password}) > 1:
            raise SettingsError(
                "SASL needs all of --sasl-username, a password (TOXSIEVE_SASL_PASSWORD or "
                "--sasl-password-file) and a --security-protocol that is unset or begins with SASL"
            )
        if self._has_tls_file and "SSL" not in self.protocol:
            raise SettingsError(f"--security-protocol {self.protocol} would ignore the TLS files")
        if self.tls_key_file and not self.tls_cert_file:
            raise SettingsError("--tls-key-file needs --tls-cert-file")

    @property
    def protocol(self) -> Protocol:
        if self.security_protocol:
            return self.security_protocol
        if self.sasl_username:
            return "SASL_SSL"
        return "SSL" if self._has_tls_file else "PLAINTEXT"

    @property
    def _has_tls_file(self) -> bool:
        return bool(self.tls_ca_file or self.tls_cert_file or self.tls_key_file)
