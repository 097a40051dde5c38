"""Machines to log in to: a real sshd on loopback, with a home of its own and no Python on its PATH."""

import getpass
import os
import shlex
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from support.programs import free_port, listening, require, serve, with_own_mounts

_FIX = "install OpenSSH's server and client"


@dataclass
class Sshd:
    address: str
    port: int
    user: str
    key: Path
    """The private key that logs in."""
    host_key: Path
    home: Path
    """The folder in which a login starts. It is `$HOME` too, so run-once markers are below it."""
    bin: Path
    """An empty folder for stand-ins, which comes first on the PATH of a login."""
    tmp: Path
    """`$TMPDIR` of a login."""
    log: Path
    windows: bool

    @property
    def login(self):
        """Return the login variables alone, for an inventory that sets the address and checks host keys itself."""
        return {
            "ansible_port": self.port,
            "ansible_user": self.user,
            "ansible_ssh_private_key_file": str(self.key),
            "ansible_python_interpreter": "/no/python/here",
            **({"ansible_shell_type": "powershell"} if self.windows else {}),
        }

    @property
    def variables(self):
        """Return all the variables that Ansible needs to reach this machine."""
        known_hosts = shlex.quote(str(self.log.with_name("known_hosts")))
        options = f"-F /dev/null -o UserKnownHostsFile={known_hosts}"
        return {"ansible_host": self.address, "ansible_ssh_common_args": options, **self.login}

    def cut_connections(self):
        listener = self.log.with_name("pid").read_text().strip()
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):  # The process may have ended meanwhile.
                if f"\nPPid:\t{listener}\n" in status.read_text():
                    os.kill(int(status.parent.name), signal.SIGTERM)


def make_key(path):
    """Make the key pair `path` and `path.pub` unless it exists, and return `path`."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([require("ssh-keygen", _FIX), "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def _link_tools(folder, hidden, windows):
    tools = {
        tool.name: tool for source in ("/sbin", "/usr/sbin", "/bin", "/usr/bin") for tool in Path(source).iterdir()
    }
    if windows:
        # conda's pwsh finds its files from its own path, so a link will not do.
        for name in ("powershell", "PowerShell"):
            write_program(folder / name, f'exec "{require("pwsh")}" "$@"')
    for name, tool in tools.items():
        if not name.startswith(("python", "pypy", *hidden)) and not (folder / name).is_symlink():
            (folder / name).symlink_to(tool)


def _with_password(command, user, password, shadow):
    """Return a command that alone sees this password as the user's."""
    import bcrypt

    shadow.write_text(f"{user}:{bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()}:::::::\n")
    return with_own_mounts('mount --bind "$1" /etc/shadow && shift && exec "$@"', shadow, *command)


@contextmanager
def serve_sshd(
    folder,
    *,
    address="127.0.0.1",
    port=None,
    key=None,
    host_key=None,
    shell="/bin/sh",
    windows=False,
    hidden=(),
    password=None,
    config="",
):
    """Run a machine in `folder` until the block ends, when its connections are cut as well.

    `key` and `host_key` are paths, made if missing. `hidden` takes more tools off the PATH, `windows` puts PowerShell
    on it, and `config` holds sshd_config lines that win over ours (`MaxSessions 0` gives a bastion that only forwards).
    With `password`, which only root can arrange, that logs in and the key does not.
    """
    folder = Path(folder)
    machine = Sshd(
        address=address,
        port=port or free_port(),
        user=getpass.getuser(),
        key=make_key(key or folder / "key"),
        host_key=make_key(host_key or folder / "host_key"),
        home=folder / "home",
        bin=folder / "bin",
        tmp=folder / "tmp",
        log=folder / "sshd.log",
        windows=windows,
    )
    tools = folder / "tools"
    for path in (machine.home, machine.bin, machine.tmp, tools):
        path.mkdir(parents=True, exist_ok=True)
    _link_tools(tools, hidden, windows)
    public = Path(f"{machine.host_key}.pub").read_text()
    (folder / "known_hosts").write_text(f"[{address}]:{machine.port} {public}")
    start = f'export PATH="{machine.bin}:{tools}"; cd && exec {shell} -c "$SSH_ORIGINAL_COMMAND"'
    (folder / "sshd_config").write_text(f"""{config}
ListenAddress {address}:{machine.port}
HostKey "{machine.host_key}"
PidFile "{folder}/pid"
AuthorizedKeysFile "{machine.key}.pub"
AuthenticationMethods {"password" if password else "publickey"}
PermitRootLogin yes
StrictModes no
MaxStartups 200
PermitUserRC no
SetEnv "HOME={machine.home}" "TMPDIR={machine.tmp}" POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off
Subsystem sftp /usr/lib/openssh/sftp-server
ForceCommand exec "{write_program(folder / "login", start)}"
""")
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    command = [require("sshd", _FIX), "-D", "-e", "-f", folder / "sshd_config"]
    if password:
        command = _with_password(command, machine.user, password, folder / "shadow")
    with serve(command, ready=lambda: listening(machine.port, address), log=machine.log):
        try:
            yield machine
        finally:
            machine.cut_connections()


def inventory_of(**machines):
    """Return the data of a YAML inventory. Each machine's `tf_id` is `id-<its name>`."""
    return {"all": {"hosts": {name: {**sshd.variables, "tf_id": f"id-{name}"} for name, sshd in machines.items()}}}
