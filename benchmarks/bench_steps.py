# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps beside Terraform's provisioners, pyinfra and scp. Each run starts with no connection open."""

import filecmp
import random
import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from benchmarks.contenders import FORKS, Contenders, Job
from benchmarks.latency import delayed
from benchmarks.measure import Metered, Ratio, Trial, medians
from support.sshd import serve_sshd
from support.states import ec2, write_state
from support.steps import read_tree, step, write_tree

HOSTS = 16
SITE = {f"folder{number % 4}/file{number}": f"line {number}\n" * 20 for number in range(20)}
COMMANDS = tuple(f"echo {number} >> log" for number in range(3))
RAW = {"ansible.builtin.raw": "true"}
DEBUG = {"ansible.builtin.debug": {}}
WITHOUT_COMPRESSION = "-o ControlMaster=auto -o ControlPersist=60s"


def measure(folder, options):
    with ExitStack() as stack:
        machines = [stack.enter_context(serve_sshd(folder / f"web{n}", key=folder / "key")) for n in range(HOSTS)]
        far = [replace(machine, port=stack.enter_context(delayed(machine.port, 0.05))) for machine in machines]
        yield from many_hosts(folder, machines, "16 hosts", raw_target=1.25)
        yield from many_hosts(folder, far, "16 hosts, 50 ms away", rounds=3)
        yield from nothing_to_do(folder, machines)
        yield from many_files(folder, machines[0])
        yield from large_file(folder, machines[0])


def disconnect(machines):
    for machine in machines:
        machine.cut_connections()


def from_scratch(machines, run, is_done):
    """Return a trial that starts with machines that hold only an empty `www`, which Terraform cannot make."""

    def prepare():
        disconnect(machines)
        for machine in machines:
            shutil.rmtree(machine.home)
            (machine.home / "www").mkdir(parents=True)

    return Trial(run, prepare, lambda: all(is_done(machine.home) for machine in machines))


def many_hosts(folder, machines, label, *, raw_target=None, rounds=5):
    write_tree(folder / "site", SITE)
    write_tree(folder, {"app.conf": "port = 80\n"})
    expected = {f"www/{name}": text for name, text in SITE.items()} | {"app.conf": "port = 80\n", "log": "0\n1\n2\n"}
    tools, job = Contenders(folder, machines), Job({"site/": "www", "app.conf": "app.conf"}, COMMANDS)
    workers = [Metered(tool(job)) for tool in (tools.ours, tools.terraform, tools.pyinfra)]
    idlers = [Metered(tools.tasks([task] * 5)) for task in (RAW, DEBUG)]
    ours, terraform, pyinfra, raw, debug = medians(
        *(from_scratch(machines, run, lambda home: read_tree(home) == expected) for run in workers),
        *(Trial(run, partial(disconnect, machines)) for run in idlers),
        rounds=rounds,
    )
    yield Ratio(f"{label}: five steps / pyinfra", ours, pyinfra, 1)
    yield Ratio(f"{label}: five steps / five raw tasks", ours, raw, raw_target)
    yield Ratio("  processor time of the controller alone", workers[0].median, idlers[0].median)
    yield Ratio(f"{label}: five steps / Terraform", ours, terraform)
    yield Ratio(f"{label}: five debug tasks / Terraform", debug, terraform)


def nothing_to_do(folder, machines):
    tools = Contenders(folder, machines)
    once = tools.tasks([step("remote_exec", inline=f"echo {n} >> once", once=f"step {n}") for n in range(5)])
    once()
    write_state(folder, *(ec2("web", n, private_ip="127.0.0.1", port=one.port) for n, one in enumerate(machines)))
    inventory = tools.ansible.configure(attributes=["port"], compose={"ansible_port": "port"})
    login = {name: value for name, value in machines[0].login.items() if name != "ansible_port"}
    tools.ansible.write("group_vars/terraform.yml", login | tools.variables)
    playbook = ["ansible-playbook", "--forks", FORKS, "-i", inventory, "handoff.terraform.after_apply"]

    def after_apply():
        assert tools.ansible.run(*playbook).stdout.count("unreachable=0") > HOSTS

    runs = [once, tools.tasks([RAW] * 5), tools.tasks([step("wait_for_machine")]), after_apply, tools.tasks([RAW])]
    done, five_raw, wait, configure, raw = medians(*(Trial(run, partial(disconnect, machines)) for run in runs))
    assert {(machine.home / "once").read_text() for machine in machines} == {"0\n1\n2\n3\n4\n"}
    yield Ratio("16 hosts: five once steps that are done / five raw tasks", done, five_raw)
    yield Ratio("16 hosts that are up: wait_for_machine / one raw task", wait, raw)
    yield Ratio("16 hosts that are up: after_apply / one raw task", configure, raw)


def many_files(folder, machine):
    tree = {f"folder{number % 50}/file{number}": f"line {number}\n" * 20 for number in range(5000)}
    write_tree(folder / "many", tree)
    tools, job = Contenders(folder, [machine]), Job({"many/": "www"})
    first = partial(from_scratch, [machine], is_done=lambda home: read_tree(home / "www") == tree)
    ours = tools.ours(job)

    def unchanged():
        assert "changed=0" in ours().stdout

    trials = [
        first(tools.terraform(job)),
        first(tools.scp(job)),
        first(ours),
        Trial(unchanged, machine.cut_connections),
    ]
    terraform, scp, fresh, again = medians(*trials)
    yield Ratio("5,000 small files: first upload / Terraform", fresh, terraform, 2)
    yield Ratio("5,000 small files: first upload / scp", fresh, scp)
    yield Ratio("5,000 small files: unchanged / Terraform's upload", again, terraform, 2)


def large_file(folder, machine):
    (folder / "large").write_bytes(random.Random(1).randbytes(200_000_000))
    tools, job = Contenders(folder, [machine]), Job({"large": "large"})

    def is_done(home):
        return filecmp.cmp(home / "large", folder / "large", shallow=False)

    plain = [tools.ours(job, ansible_ssh_args=WITHOUT_COMPRESSION), tools.scp(job), tools.terraform(job)]
    runs = [*plain, tools.ours(job), tools.scp(job, "-C")]
    trials = [*(from_scratch([machine], run, is_done) for run in runs), Trial(tools.tasks([DEBUG]))]
    ours, scp, terraform, default, scp_c, start_up = medians(*trials)
    yield Ratio("200 MB, without ssh -C: file / scp", ours, scp, 1.5)
    yield Ratio("200 MB, without ssh -C: file, less Ansible's start-up / scp", ours - start_up, scp)
    yield Ratio("200 MB, without ssh -C: file / Terraform", ours, terraform)
    yield Ratio("200 MB, with Ansible's default -C: file / scp -C", default, scp_c, 1)
