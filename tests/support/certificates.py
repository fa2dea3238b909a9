"""Certificates for 127.0.0.1, from an authority of the test's own."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def _certificate(name, key, issuer, issuer_key, *extensions):
    now = datetime.now(UTC)
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, issuer))
    days = (now - timedelta(1), now + timedelta(1))
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), *days)
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), False)
    for extension in extensions:
        builder = builder.add_extension(extension, True)
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(Encoding.PEM)


def certificates(folder):
    """The authority, the certificate and its key. `other.pem` is an authority that did not sign it."""
    keys = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", "other", "site")}
    signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
    for name in ("ca", "other"):
        made = _certificate(name, keys[name], name, keys[name], x509.BasicConstraints(True, 0), signs)
        (folder / f"{name}.pem").write_bytes(made)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    cert, key = folder / "site.pem", folder / "site.key"
    cert.write_bytes(_certificate("site", keys["site"], "ca", keys["ca"], address))
    key.write_bytes(keys["site"].private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return folder / "ca.pem", cert, key
