"""A self-signed certificate that every TLS server in the tests presents."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from support.programs import require

AZURITE_HOST = "acct.blob.azurite.test"


class Certificate(NamedTuple):
    file: Path
    key: Path


def make_certificate(folder):
    made = Certificate(folder / "certificate.pem", folder / "key.pem")
    names = f"subjectAltName=IP:127.0.0.1,DNS:{AZURITE_HOST}"
    command = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=test", "-addext", names]
    subprocess.run(
        [require("openssl"), *command, "-out", made.file, "-keyout", made.key], check=True, capture_output=True
    )
    return made
