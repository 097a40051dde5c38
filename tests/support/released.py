"""Running today's code on the files that an earlier release stored."""

from contextlib import contextmanager
from pathlib import Path

from support.front_door import Ansible
from support.programs import with_own_mounts
from support.sshd import serve_sshd


class AnsibleInSrv(Ansible):
    """Sees its folder as /srv, where the release ran. Several stored names are digests of absolute paths."""

    def __init__(self, core, folder):
        super().__init__(core, folder)
        self.env["ANSIBLE_HOME"] = "/srv/ansible_home"

    def run(self, program, *arguments, **options):
        command = with_own_mounts('mount --bind . /srv && cd /srv && exec "$@"', self.bin / program, *arguments)
        return super().run(*command, **options)


@contextmanager
def serve_every_machine(ansible):
    """One server plays every machine. Its home holds the markers of them all, and `login.yml` leads to it."""
    with serve_sshd(ansible.folder / "machine") as machine:
        ansible.write("login.yml", machine.login | {"ansible_ssh_extra_args": "-F /dev/null"})
        yield machine


def pin_to(machine, ansible):
    """Put this server's key in the stored pins, in place of the one that the release saw, and return their file."""
    path = ansible.folder / "ansible_home/handoff_known_hosts.v1"
    key = " ".join(Path(f"{machine.host_key}.pub").read_text().split()[:2])
    path.write_text("".join(f"{line.split()[0]} {key}\n" for line in path.read_text().splitlines()))
    return path


def changed_tasks(run):
    """Return the names of the tasks that changed something, for each host that has any."""
    changed = {}
    for line in run.results:
        if line["result"].get("changed"):
            changed.setdefault(line["host"], []).append(line["task"])
    return changed
