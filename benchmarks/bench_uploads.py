# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Many small files and one large one, beside Terraform's provisioner and scp."""

import filecmp
import random
from functools import partial

from benchmarks.contenders import DEBUG, Contenders, Job
from benchmarks.machines import disconnected, from_scratch
from benchmarks.measure import Median, Ratio, medians
from support.sshd import serve_sshd
from support.steps import read_tree, write_tree

WITHOUT_COMPRESSION = "-o ControlMaster=auto -o ControlPersist=60s"


def measure(folder, options):
    with serve_sshd(folder / "web") as machine:
        yield from many_files(folder, machine, rounds=5 if options.quick else 21)
        yield from large_file(folder, machine, rounds=2 if options.quick else 5)


def many_files(folder, machine, rounds):
    tree = {f"folder{number % 50}/file{number}": f"line {number}\n" * 20 for number in range(5000)}
    write_tree(folder / "many", tree)
    tools, job = Contenders(folder, [machine]), Job({"many/": "www"})
    first = partial(from_scratch, [machine], is_done=lambda home: read_tree(home / "www") == tree)
    ours = tools.ours(job)

    def unchanged():
        assert "changed=0" in ours().stdout

    trials = [
        first(tools.tasks([{"bench.floor.upload": {"source": str(folder / "many"), "destination": "www"}}])),
        first(tools.terraform(job)),
        first(ours),
        disconnected([machine], unchanged),
    ]
    floor, terraform, fresh, again = medians(*trials, rounds=rounds)
    yield Ratio("5,000 small files: first upload / Terraform", fresh, terraform, 1.5)
    yield Ratio("  the floor / the same", floor, terraform)
    yield Ratio("5,000 small files: unchanged / Terraform's upload", again, terraform, 2)


def large_file(folder, machine, rounds):
    (folder / "large").write_bytes(random.Random(1).randbytes(200_000_000))
    tools, job = Contenders(folder, [machine]), Job({"large": "large"})

    def is_done(home):
        return filecmp.cmp(home / "large", folder / "large", shallow=False)

    plain = [tools.ours(job, ansible_ssh_args=WITHOUT_COMPRESSION), tools.scp(job), tools.terraform(job)]
    runs = [*plain, tools.ours(job), tools.scp(job, "-C")]
    trials = [*(from_scratch([machine], run, is_done) for run in runs), tools.tasks([DEBUG])]
    ours, scp, terraform, default, scp_c, start_up = medians(*trials, rounds=rounds)
    yield Ratio("200 MB, without ssh -C: file / scp", ours, scp, 1.5)
    floor = Median([sum(seconds) for seconds in zip(start_up.rounds, scp.rounds, strict=True)])
    yield Ratio("  the floor, Ansible's start-up and scp / scp", floor, scp)
    yield Ratio("200 MB, without ssh -C: file / Terraform", ours, terraform)
    yield Ratio("200 MB, with Ansible's default -C: file / scp -C", default, scp_c, 1)
