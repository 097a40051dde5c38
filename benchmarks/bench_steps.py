# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Five steps on 16 hosts, near and far, beside `raw` tasks, Terraform's provisioners and pyinfra."""

from contextlib import ExitStack
from dataclasses import replace

from benchmarks.contenders import DEBUG, RAW, Contenders, Job
from benchmarks.latency import delayed
from benchmarks.machines import disconnected, from_scratch, serve_machines
from benchmarks.measure import Metered, Ratio, medians
from support.steps import read_tree, write_tree

SITE = {f"folder{number % 4}/file{number}": f"line {number}\n" * 20 for number in range(20)}
COMMANDS = tuple(f"echo {number} >> log" for number in range(3))


def measure(folder, options):
    with serve_machines(folder) as machines, ExitStack() as stack:
        far = [replace(machine, port=stack.enter_context(delayed(machine.port, 0.05))) for machine in machines]
        yield from compare(folder, machines, "16 hosts", options, rounds=3 if options.quick else 7, of_raw=1.25)
        yield from compare(folder, far, "50 ms away", options, rounds=1 if options.quick else 3, of_terraform=0.5)


def compare(folder, machines, label, options, *, rounds, of_raw=None, of_terraform=None):
    write_tree(folder / "site", SITE)
    write_tree(folder, {"app.conf": "port = 80\n"})
    expected = {f"www/{name}": text for name, text in SITE.items()} | {"app.conf": "port = 80\n", "log": "0\n1\n2\n"}
    tools, job = Contenders(folder, machines), Job({"site/": "www", "app.conf": "app.conf"}, COMMANDS)
    contenders = [tools.ours, tools.terraform, *([] if options.quick else [tools.pyinfra])]
    workers = [Metered(tool(job)) for tool in contenders]
    idlers = [Metered(tools.tasks([task] * 5)) for task in (RAW, DEBUG)]
    ours, terraform, *pyinfra, raw, debug = medians(
        *(from_scratch(machines, run, lambda home: read_tree(home) == expected) for run in workers),
        *(disconnected(machines, run) for run in idlers),
        rounds=rounds,
    )
    yield from (Ratio(f"{label}: five steps / pyinfra", ours, seconds, 1) for seconds in pyinfra)
    yield Ratio(f"{label}: five steps / five raw tasks", ours, raw, of_raw)
    yield Ratio("  processor time of the controller alone", workers[0].median, idlers[0].median)
    yield Ratio(f"{label}: five steps / Terraform", ours, terraform, of_terraform)
    yield Ratio(f"{label}: five raw tasks / Terraform", raw, terraform)
    yield Ratio(f"{label}: five debug tasks / Terraform", debug, terraform)
