"""The certificate that the server shows on any address but loopback."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from tertulia.mesh.reading import read_text
from tertulia.mesh.registry import Registry
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import invalid
from tertulia_gateway.access.files import access_folder, write_private
from tertulia_gateway.settings import ServerSettings

# A paired device trusts this one certificate and expects this name in it, so the
# server's host name and address may change.
SERVER_NAME = "tertulia"


class Certificate:
    """The configured pair of files, or else a self-signed pair that the site makes once."""

    def __init__(self, registry: Registry) -> None:
        settings = registry.config.section("server", ServerSettings)
        data = access_folder(registry.config)
        if bool(settings.certificate) != bool(settings.key):
            raise invalid(f"{registry.config.origin}: server: set both certificate and key")
        certificate = settings.certificate or data / "certificate.pem"
        key = settings.key or data / "key.pem"
        self.server_name = "" if settings.certificate else SERVER_NAME
        if not settings.certificate and not certificate.exists():
            with FileLock(data / "access.lock"):
                if not certificate.exists():
                    for path, text in zip((key, certificate), _self_signed(), strict=True):
                        write_private(path, text)
        self.pem = _pem(certificate)
        self.key = _pem(key)
        self.authority = _pem(settings.authority or certificate)
        self._mutual = settings.mutual_tls
        self._files = certificate, key

    def pairing(self, address: str, token: str) -> Pairing:
        """For calling another process of this site."""
        identity = f"{self.key}\n{self.pem}" if self._mutual else ""
        return Pairing(address, token, True, self.authority, self.server_name, identity)

    def context(self) -> ssl.SSLContext:
        """Mutual TLS for clients other than gRPC's."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=self.authority)
        context.load_cert_chain(*self._files)
        context.check_hostname = not self.server_name  # only this site has its own certificate
        return context


def _pem(path: Path) -> str:
    text = read_text(path)
    if "-----END " not in text:
        raise invalid(f"{path} is not a whole PEM file")
    return text


def _self_signed() -> tuple[str, str]:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, SERVER_NAME)])
    loopback = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    names = [x509.DNSName(SERVER_NAME), x509.DNSName("localhost"), loopback]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(1970, 1, 2, tzinfo=UTC))  # robots often boot with no clock
        .not_valid_after(datetime.now(UTC) + timedelta(days=20 * 365))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private.decode(), certificate.public_bytes(pem).decode()
