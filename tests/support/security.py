"""Throwaway certificates and users, and the broker's listeners that demand them."""

import secrets
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization

LISTENERS = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL", "CLEAR": "SASL_PLAINTEXT"}
USER = "sieve"

PROPERTIES = """
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,{protocols}
ssl.keystore.type=PEM
ssl.keystore.location={folder}/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.mutual.ssl.client.auth=required
listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.clear.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.sasl.plain.sasl.jaas.config={plain} required user_{user}="{password}";
listener.name.sasl.scram-sha-256.sasl.jaas.config={scram} required;
listener.name.sasl.scram-sha-512.sasl.jaas.config={scram} required;
listener.name.clear.scram-sha-512.sasl.jaas.config={scram} required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
"""


class Security:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.password = secrets.token_hex(12)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
        broker, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("worker.test")
        locked = serialization.BestAvailableEncryption(self.password.encode())
        files = {
            "broker.pem": _key(broker, serialization.NoEncryption()) + _certificate(broker),
            "client.pem": _certificate(client),
            "client.key": _key(client, locked),
            "password": f"{self.password}\n".encode(),
        }
        for name, content in files.items():
            (folder / name).write_bytes(content)

    def properties(self) -> str:
        return PROPERTIES.format(
            protocols=",".join(map(":".join, LISTENERS.items())),
            folder=self.folder,
            plain="org.apache.kafka.common.security.plain.PlainLoginModule",
            scram="org.apache.kafka.common.security.scram.ScramLoginModule",
            user=USER,
            password=self.password,
        )

    def users(self) -> list[str]:
        """Arguments for formatting the broker's storage."""
        return [
            f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={self.password}]"
            for bits in (256, 512)
        ]


def _certificate(leaf: trustme.LeafCert) -> bytes:
    return leaf.cert_chain_pems[0].bytes()


def _key(leaf: trustme.LeafCert, encryption: serialization.KeySerializationEncryption) -> bytes:
    """Kafka reads only PKCS #8."""
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
    )
