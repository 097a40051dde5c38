"""A roll of many machines in five batches, beside the same targeted applies and the same tasks of the user's.

The machines are `terraform_data` and each task is one local command, so that our own cost is as plain as it can be.
"""

import itertools

from benchmarks.bare_roll import write_floors
from benchmarks.measure import Metered, Ratio, medians, peak_megabytes
from support.fleet import WEB, Fleet, as_settings, on_localhost

BATCHES, SMALL = 5, 20
PLAY = {"serial": f"{100 // BATCHES}%", "gather_facts": False}
ROLL = PLAY | {"hosts": "tf_replacing", "roles": ["drain", "handoff.terraform.replace", "web", "check"]}
TASKS_ALONE = PLAY | {"hosts": "terraform", "roles": ["drain", "web", "check"]}


def measure(folder, options):
    for count, rounds in ({SMALL: 3} if options.quick else {SMALL: 7, 200: 1, 1000: 1}).items():
        yield from compare(folder / str(count), count, rounds)


def compare(folder, count, rounds):
    plays = [on_localhost("plan"), ROLL, on_localhost("apply"), on_localhost("finish")]
    fleet = Fleet("default", folder).lay_out(WEB, plays).build(n=count)
    fleet.ansible.write("ansible.cfg", "")
    fleet.ansible.write("tasks_alone.yml", [TASKS_ALONE])
    write_floors(fleet, serial=PLAY["serial"], drain=["drain"], roles=["web", "check"])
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

    # Only in a small fleet do the fixed costs matter, which the floor shows.
    ours, baseline, floors = roll("site.yml"), Metered(bare), [roll("floor_roll.yml")] if count == SMALL else []
    medians(ours, baseline, *floors, rounds=rounds)
    yield Ratio(f"processor time of a roll of {count} / targeted applies and tasks", ours.median, baseline.median, 1.5)
    yield from (Ratio("  the floor / the same", floor.median, baseline.median) for floor in floors)
    yield Ratio("  the largest process / that of the tasks", peaks["site.yml"], peaks["tasks_alone.yml"], unit="MiB")
