"""SSH keys made for a test, and the resources that hold them."""

import base64
import functools
from typing import NamedTuple

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa

from support.states import resource


class Key(NamedTuple):
    public: str
    openssh: str
    pem: str

    @property
    def body(self):
        """A line that is in the private key alone, to search for in output."""
        return self.openssh.splitlines()[4]

    def generator(self, name="main"):
        halves = {"private_key_openssh": self.openssh, "private_key_pem": self.pem}
        return resource("tls_private_key", name, public_key_openssh=f"{self.public}\n", **halves)

    def key_pair(self, name="main", **more):
        return resource("aws_key_pair", name, id=name, key_name=name, public_key=f"{self.public} a comment", **more)

    def encrypt(self, password):
        """The password as EC2's `password_data`."""
        public = serialization.load_ssh_public_key(self.public.encode())
        return base64.b64encode(public.encrypt(password.encode(), padding.PKCS1v15())).decode()

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.openssh)
        path.chmod(0o600)
        path.with_name(f"{path.name}.pub").write_text(f"{self.public} a comment\n")
        return path


@functools.cache
def key_named(name):
    """The same key for the same name. It is an RSA key if the name starts with `rsa`."""
    key = rsa.generate_private_key(65537, 2048) if name.startswith("rsa") else ed25519.Ed25519PrivateKey.generate()
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    private = (
        key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
        for form in (serialization.PrivateFormat.OpenSSH, serialization.PrivateFormat.PKCS8)
    )
    return Key(public.decode(), *private)
