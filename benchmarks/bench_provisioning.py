"""`file` and `remote_exec` beside Ansible's own modules, as whole playbooks against an sshd on loopback."""

import shutil
import sys
from functools import partial

from benchmarks.measure import Ratio, medians
from support.front_door import Ansible
from support.sshd import inventory_of, serve_sshd
from support.steps import read_tree, step, write_tree


def measure(folder, options):
    ansible = Ansible("default", folder)
    count, target = (5, None) if options.quick else (200, 0.02)
    tree = {f"folder{number % 10}/file{number}": f"line {number}\n" * 20 for number in range(count)}
    write_tree(folder, {"job.sh": "#!/bin/sh\necho done\n"} | {f"site/{name}": text for name, text in tree.items()})
    with serve_sshd(folder / "machine") as machine:
        inventory = ansible.write("hosts.yml", inventory_of(web=machine))

        def run(*tasks):
            play = {"hosts": "web", "gather_facts": False, "vars": {"ansible_python_interpreter": sys.executable}}
            ansible.run("ansible-playbook", "-i", inventory, ansible.write("play.yml", [play | {"tasks": list(tasks)}]))

        def send(task, *, fresh):
            if fresh:
                shutil.rmtree(machine.home / "www", ignore_errors=True)
            run(task)

        ours = step("file", source="site/", destination="www")
        theirs = {"ansible.builtin.copy": {"src": "site/", "dest": "www"}}
        for label, fresh in {"first run": True, "unchanged": False}.items():
            (slow,) = medians(partial(send, theirs, fresh=fresh), rounds=1)
            (fast,) = medians(partial(send, ours, fresh=fresh))
            assert read_tree(machine.home / "www") == tree
            yield Ratio(f"{count} files, {label}: file / ansible.builtin.copy", fast, slow, target)
        tasks = [step("remote_exec", script="job.sh"), {"ansible.builtin.script": "job.sh"}]
        yield Ratio(
            "ten tasks: remote_exec / ansible.builtin.script", *medians(*(partial(run, *[t] * 10) for t in tasks)), 1
        )
