# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Five steps on 16 hosts, near and far, beside `raw` tasks, Terraform's provisioners and pyinfra."""

from contextlib import ExitStack
from dataclasses import replace

from benchmarks.contenders import RAW, Contenders, Job
from benchmarks.latency import delayed
from benchmarks.machines import disconnected, from_scratch, serve_machines
from benchmarks.measure import Metered, Ratio, medians
from support.steps import read_tree, write_tree

SITE = {f"folder{number % 4}/file{number}": f"line {number}\n" * 20 for number in range(20)}
JOB = Job({"site/": "www", "app.conf": "app.conf"}, tuple(f"echo {number} >> log" for number in range(3)))
EXPECTED = {f"www/{name}": text for name, text in SITE.items()} | {"app.conf": "port = 80\n", "log": "0\n1\n2\n"}
# The least that keeps a step's secrets off the command line: one command that waits for its input.
SEND = {"bench.floor.send": {}}


def measure(folder, options):
    write_tree(folder / "site", SITE)
    write_tree(folder, {"app.conf": "port = 80\n"})
    with serve_machines(folder) as machines, ExitStack() as stack:
        far = [replace(machine, port=stack.enter_context(delayed(machine.port, 0.05))) for machine in machines]
        yield from beside_raw(folder, machines, rounds=5 if options.quick else 15)
        yield from beside_terraform(folder, far, rounds=1 if options.quick else 7)
        for label, these in () if options.quick else (("16 hosts", machines), ("50 ms away", far)):
            tools = Contenders(folder, these)
            seconds = medians(trial(these, tools.ours(JOB)), trial(these, tools.pyinfra(JOB)), rounds=3)
            yield Ratio(f"{label}: five steps / pyinfra", *seconds, 1)


def beside_raw(folder, machines, rounds):
    tools = Contenders(folder, machines)
    steps, idle = Metered(tools.ours(JOB)), Metered(tools.tasks([RAW] * 5))
    ours, raw = medians(trial(machines, steps), disconnected(machines, idle), rounds=rounds)
    yield Ratio("16 hosts: five steps / five raw tasks", ours, raw, 1.25)
    yield Ratio("  processor time of the controller alone", steps.median, idle.median)


def beside_terraform(folder, machines, rounds):
    tools = Contenders(folder, machines)
    ours, terraform, floor = medians(
        trial(machines, tools.ours(JOB)),
        trial(machines, tools.terraform(JOB)),
        disconnected(machines, tools.tasks([SEND] * 5)),
        rounds=rounds,
    )
    yield Ratio("50 ms away: five steps / Terraform", ours, terraform, 0.5)
    yield Ratio("  the floor, five tasks that send one line / Terraform", floor, terraform)


def trial(machines, run):
    return from_scratch(machines, run, lambda home: read_tree(home) == EXPECTED)
