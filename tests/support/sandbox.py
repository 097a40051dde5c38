"""Machines that a test may change as root: a throw-away layer over this one's files, in namespaces of their own.

They share a network that has only loopback, so nothing on them reaches an installer or a cloud's metadata address.
"""

import ctypes
import itertools
import os
import shutil
import stat
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.environment import ROOT
from support.programs import listening, missing, require, serve
from support.sshd import make_key

_CLONE_NEWNET = 0x40000000
_numbers = itertools.count(2)

# The machine's root is this machine's, under a layer in memory that takes every write. The checkout gets a layer of its
# own, so that Python on the machine can keep the bytecode of the programs in .tools.
_BOOT = r"""
mkdir layer && mount -t tmpfs layer layer && mkdir layer/written layer/work layer/root
mount -t overlay -o lowerdir=/,upperdir=layer/written,workdir=layer/work sandbox layer/root
cp key.pub host_key layer/root/etc/ssh/ && cd layer/root
mkdir -p .written ".$CHECKOUT" run/sshd
mount --bind ../written .written
mkdir ../checkout ../checkout_written ../checkout_work && mount --bind -o ro "$CHECKOUT" ../checkout
mount -t overlay -o lowerdir=../checkout,upperdir=../checkout_written,workdir=../checkout_work checkout ".$CHECKOUT"
mount --rbind /dev dev
mount -t proc proc proc
exec chroot . sh -ec '
    hostname sandbox && echo "127.0.0.1 localhost sandbox" > /etc/hosts
    useradd --create-home --password "*" deploy && echo "deploy ALL=(ALL) NOPASSWD: ALL" > /etc/sudoers.d/deploy
    install -m 666 /dev/null /var/log/commands
    exec "$SSHD" -De -f /dev/null -h /etc/ssh/host_key -o "ListenAddress $ADDRESS" \
        -o "AuthorizedKeysFile /etc/ssh/key.pub" -o "Subsystem sftp /usr/lib/openssh/sftp-server" \
        -o "SetEnv POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off SSL_CERT_DIR=/etc/ssl/certs" \
        -o "ForceCommand echo \"\$SSH_ORIGINAL_COMMAND\" >> /var/log/commands; exec sh -c \"\$SSH_ORIGINAL_COMMAND\""'
"""


@contextmanager
def private_network():
    """Until the block ends, this thread and all that it starts have a network of their own."""
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as outside:
        if libc.unshare(_CLONE_NEWNET):
            missing("the right to make namespaces", "run the tests as root, outside a container or in a privileged one")
        try:
            subprocess.run([require("ip", "install iproute2"), "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(outside.fileno(), _CLONE_NEWNET) == 0


@dataclass
class Sandbox:
    """A running machine, on which the user `deploy` logs in with `key` and may use sudo."""

    address: str
    key: Path
    pid: int

    @property
    def variables(self):
        return {
            "ansible_host": self.address,
            "ansible_user": "deploy",
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={self.key.with_name('known_hosts')}",
            "ansible_python_interpreter": "/no/python/here",
        }

    def __truediv__(self, path):
        """Return the path by which the test reaches a file of the machine."""
        return Path(f"/proc/{self.pid}/root", str(path).lstrip("/"))

    def command(self, *arguments):
        return ["nsenter", f"--target={self.pid}", "--mount", "--pid", "--uts", "--root", "--wd", *arguments]

    def sh(self, script):
        """Run a shell script as root on the machine, and return its output."""
        result = subprocess.run(self.command("sh", "-ec", script), capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def write(self, path, text, mode=0o644):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).write_text(text)
        (self / path).chmod(mode)

    def install(self, *programs, folder="/usr/local/bin"):
        (self / folder).mkdir(parents=True, exist_ok=True)
        for program in programs:
            shutil.copy(program, self / folder)

    def files(self, *folders):
        """Return the mode and text of each file that was written on the machine below these folders."""
        written = self / ".written"
        return {
            f"/{path.relative_to(written)}": (stat.S_IMODE(path.stat().st_mode), path.read_text(errors="replace"))
            for folder in folders
            for path in (written / folder.lstrip("/")).rglob("*")
            if stat.S_ISREG(path.lstat().st_mode)
        }

    def exposing(self, *secrets):
        """Return the files in which other users can read a secret. The log of SSH command lines is searched too."""
        return [
            path for path, (mode, text) in self.files("/").items() if mode & 0o044 and any(map(text.count, secrets))
        ]


@contextmanager
def serve_sandbox(folder):
    """Run a machine until the block ends. Call this within `private_network`."""
    key = make_key(folder / "key")
    public = Path(f"{make_key(folder / 'host_key')}.pub").read_text()
    # Ansible shares connections by address, so no two test processes may use the same.
    address = f"127.{os.getpid() >> 8 & 255}.{os.getpid() & 255}.{next(_numbers)}"
    (folder / "known_hosts").write_text(f"{address} {public}")
    require("sudo", "install sudo")
    sshd = require("sshd", "install OpenSSH's server")
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "ADDRESS": address, "CHECKOUT": ROOT, "SSHD": sshd}
    command = ["unshare", "--mount", "--pid", "--uts", "--kill-child", "sh", "-ec", _BOOT]
    with serve(command, ready=lambda: listening(22, address), log=folder / "log", cwd=folder, env=environment) as boot:
        try:
            yield Sandbox(address, key, int(Path(f"/proc/{boot.pid}/task/{boot.pid}/children").read_text()))
        finally:
            boot.kill()
