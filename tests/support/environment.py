"""An environment in which no program finds the developer's credentials or leaves the machine."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"

_FOREIGN = ("ANSIBLE_", "ARM_", "AWS_", "AZURE_", "CONSUL_", "GOOGLE_", "KUBE", "PG", "SSH_AUTH_", "TF_", "TG_")


def close_environment():
    for name in list(os.environ):
        if name.startswith(_FOREIGN) or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(
        ANSIBLE_COLLECTIONS_PATH=str(ROOT / ".dev"),
        ANSIBLE_CONFIG=str(Path(__file__).with_name("ansible.cfg")),
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        # A closed port: a test that forgets to name its endpoint fails on this machine.
        AWS_ENDPOINT_URL="http://127.0.0.1:9",
        CHECKPOINT_DISABLE="1",
        LC_ALL="C.UTF-8",
        NO_GCE_CHECK="true",
        PATH=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        POWERSHELL_TELEMETRY_OPTOUT="1",
        POWERSHELL_UPDATECHECK="Off",
    )


def economize():
    """Make the programs that tests start spend less CPU on the same work. Benchmarks and demos do without this."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    startup = str(Path(__file__).with_name("startup"))
    os.environ.update(
        # Terraform spends a third of its time collecting garbage while it reads a large provider's schema.
        GOGC="400",
        PYTHONPATH=os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")])),
    )
