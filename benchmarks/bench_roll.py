"""A roll of many machines in five batches, beside the same targeted applies and the same tasks of the user's.

The machines are `terraform_data` and each task is one local command, so that our own cost is as plain as it can be.
"""

import itertools

from benchmarks.bare_roll import write_floors
from benchmarks.measure import Metered, Ratio, medians, peak_megabytes
from support.fleet import WEB, Fleet, as_settings, on_localhost
from support.sshd import serve_sshd

BATCHES, SMALL = 5, 20
PLAY = {"serial": f"{100 // BATCHES}%", "gather_facts": False}
ROLL = PLAY | {"hosts": "tf_replacing", "roles": ["drain", "handoff.terraform.replace", "web", "check"]}
TASKS_ALONE = PLAY | {"hosts": "terraform", "roles": ["drain", "web", "check"]}
# Each host has a connection of its own, which a roll by hand must also close when its machine is replaced.
OWN_CONNECTION = {"ansible_connection": "ssh", "ansible_control_path": "%(directory)s/{{ inventory_hostname }}"}
TASKS_OVER_SSH = PLAY | {
    "hosts": "terraform",
    "pre_tasks": [{"ansible.builtin.import_role": {"name": "drain"}}, {"ansible.builtin.meta": "reset_connection"}],
    "roles": ["web", "check"],
}
FLOORS = {"floor_roll.yml": "the floor", "floor_loaded.yml": "the floor, plus only loading our code"}


def measure(folder, options):
    # Only in a small fleet do the fixed costs matter, which the floors show.
    small = lay_out(folder / "small", SMALL)
    yield from compare(small, SMALL, rounds=2 if options.quick else 11, floors=FLOORS)
    if options.quick:
        return
    for count in (200, 1000):
        yield from compare(lay_out(folder / str(count), count), count)
    with serve_sshd(folder / "server") as server:
        yield from compare(over_ssh(lay_out(folder / "ssh", 200), server), 200, how=" over SSH")


def lay_out(folder, count):
    plays = [on_localhost("plan"), ROLL, on_localhost("apply"), on_localhost("finish")]
    fleet = Fleet("default", folder).lay_out(WEB, plays).build(n=count)
    fleet.ansible.write("ansible.cfg", "")
    fleet.ansible.write("tasks_alone.yml", [TASKS_ALONE])
    write_floors(fleet, serial=PLAY["serial"], drain=["drain"], roles=["web", "check"])
    return fleet


def over_ssh(fleet, server):
    """Have every host log in to the server, and the roll wait for each new machine."""
    variables = OWN_CONNECTION | {"ansible_control_path_dir": str(fleet.outside / "cp"), "handoff_wait": True}
    fleet.ansible.write("group_vars/terraform.yml", server.variables | variables)
    fleet.ansible.write("tasks_alone.yml", [TASKS_OVER_SSH])
    for tasks in fleet.root.glob("roles/*/tasks/main.yml"):
        tasks.write_text(tasks.read_text().replace("$NOTE", str(fleet.outside / "note")))
    return fleet


def compare(fleet, count, *, rounds=1, floors=(), how=""):
    images, peaks = (f"image{number}" for number in itertools.count()), {}

    def play(name, **variables):
        command = [fleet.ansible.bin / "ansible-playbook", "-i", "inventory", name, "-e", as_settings(variables)]
        peaks[name] = peak_megabytes(command, fleet.ansible.env, fleet.root)
        assert len(fleet.journal()) == 5 * count  # Three tasks and two provisioners for each machine.

    def bare():
        variables = [f"-var=image={next(images)}", f"-var=n={count}"]
        for batch in range(BATCHES):
            numbers = range(batch, count, BATCHES)
            fleet.terraform.apply(*variables, *(f"-target=terraform_data.web[{number}]" for number in numbers))
        play("tasks_alone.yml")

    def roll(name):
        return Metered(lambda: play(name, image=next(images), n=count))

    ours, baseline, lowest = roll("site.yml"), Metered(bare), {name: roll(name) for name in floors}
    medians(ours, baseline, *lowest.values(), rounds=rounds)
    yield Ratio(f"processor time of a roll of {count}{how} / applies and tasks", ours.median, baseline.median, 1.5)
    yield from (Ratio(f"  {floors[name]} / the same", one.median, baseline.median) for name, one in lowest.items())
    yield Ratio("  the largest process / that of the tasks", peaks["site.yml"], peaks["tasks_alone.yml"], unit="MiB")
