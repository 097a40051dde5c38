# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What it costs to find that 16 hosts are ready and have nothing left to do, beside `raw` tasks."""

from benchmarks.contenders import FORKS, RAW, Contenders
from benchmarks.machines import HOSTS, disconnected, serve_machines
from benchmarks.measure import Ratio, medians
from support.states import ec2, write_state
from support.steps import step


def measure(folder, options):
    with serve_machines(folder) as machines:
        yield from compare(folder, machines, rounds=3 if options.quick else 5)


def compare(folder, machines, rounds):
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
    done, five_raw, wait, configure, raw = medians(*(disconnected(machines, run) for run in runs), rounds=rounds)
    assert {(machine.home / "once").read_text() for machine in machines} == {"0\n1\n2\n3\n4\n"}
    yield Ratio("16 hosts: five once steps that are done / five raw tasks", done, five_raw)
    yield Ratio("16 hosts that are up: wait_for_machine / one raw task", wait, raw)
    yield Ratio("16 hosts that are up: after_apply / one raw task", configure, raw, 1.5)
