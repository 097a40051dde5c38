"""Provisioning tasks on a test machine, and the trees of files that they read and leave."""

import stat
from pathlib import Path

from support.sshd import inventory_of


def step(module, keywords=None, **arguments):
    return {f"handoff.terraform.{module}": arguments, **(keywords or {})}


def run_steps(ansible, machine, steps, *arguments, variables=None, **options):
    """Run tasks, given by name, on the host `web`. Later tasks still run after a failure."""
    play = {
        "hosts": "web",
        "gather_facts": False,
        "ignore_errors": True,
        "ignore_unreachable": True,
        "vars": variables or {},
        "tasks": [{"name": name, **task} for name, task in steps.items()],
    }
    inventory = ansible.write("hosts.yml", inventory_of(web=machine))
    return ansible.playbook([play], *arguments, inventory=inventory, **options)


def statuses(run):
    """Return a map from each task's name to changed, ok, failed, skipped or unreachable."""
    return {
        line["task"]: "changed" if line["status"] == "ok" and line["result"]["changed"] else line["status"]
        for line in run.results
    }


def write_tree(root, tree):
    """Write files, given by path. A value is None for a folder, a Path for a link, text, or text and a mode."""
    root.mkdir(parents=True, exist_ok=True)
    for name, entry in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if entry is None:
            path.mkdir(exist_ok=True)
        elif isinstance(entry, Path):
            path.symlink_to(entry)
        else:
            text, mode = entry if isinstance(entry, tuple) else (entry, 0o644)
            path.write_bytes(text.encode(errors="surrogateescape"))
            path.chmod(mode)


def read_tree(root):
    """Return the files in the form that `write_tree` takes. A folder is listed only when it is empty."""
    tree = {}
    for path in root.rglob("*"):
        name = str(path.relative_to(root))
        if path.is_symlink():
            tree[name] = path.readlink()
        elif not path.is_dir():
            text, mode = path.read_bytes().decode(errors="surrogateescape"), stat.S_IMODE(path.stat().st_mode)
            tree[name] = text if mode == 0o644 else (text, mode)
        elif not any(path.iterdir()):
            tree[name] = None
    return tree
