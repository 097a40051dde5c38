"""Rolls of generated dependency graphs, with real Terraform. HANDOFF_FUZZ sets how many there are."""

import os
import random

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.fleet import machine, part
from support.rehearsal import Rehearsal

REPEATS = {"": "", "count = 2": "[count.index]", 'for_each = toset(["x", "y"])': "[each.key]"}
MACHINE, PART = "machine", "part"


def reference(chance, name, repeat, own_repeat):
    """An expression for the id of one instance of a resource, or for the ids of all."""
    if not repeat:
        return f"terraform_data.{name}.id"
    if repeat == own_repeat and chance.random() < 0.8:
        return f"terraform_data.{name}{REPEATS[repeat]}.id"
    every = f"[for one in terraform_data.{name} : one.id]"
    return chance.choice([every, f"{every}[0]", f"sha1(jsonencode({every}))"])


def graph(chance):
    """The HCL of some resources, each of which may refer to earlier ones."""
    kinds = [MACHINE, MACHINE, *chance.choices([MACHINE, PART, PART, PART], k=4)]
    chance.shuffle(kinds)
    earlier, blocks = [], []
    for number, kind in enumerate(kinds):
        name, repeat = f"{kind}{number}", chance.choice(list(REPEATS))
        needs = chance.sample(earlier, min(len(earlier), chance.choice([0, 1, 1, 2])))
        values = [reference(chance, *other, repeat) for other in needs]
        value = f"[{', '.join(values + ['var.image'] * (not values or chance.random() < 0.3))}]"
        if kind == PART:
            blocks.append(part(name, value, repeat, replaced=chance.random() < 0.5))
        else:
            lifecycle = "lifecycle { create_before_destroy = true }" if chance.random() < 0.2 else ""
            blocks.append(machine(name, repeat, replace_on=f"[var.image, {value}]", more=lifecycle))
        earlier.append((name, repeat))
    return "".join(blocks)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HANDOFF_FUZZ", 6))))
def test_no_batch_changes_a_machine_outside_it(fleet, seed):
    chance = random.Random(seed)
    fleet.lay_out(graph(chance)).build()
    try:
        rehearsal = Rehearsal(fleet, chance.choice([[1], [1, 2], ["50%"]]), image="v2")
    except HandoffError as error:
        assert ("cannot be rolled" in str(error), fleet.journal()) == (True, [])
        return
    for hosts, changed in rehearsal.complete().turns:
        machines = {address.replace("[", "-").rstrip("]") for address in changed if address.startswith(MACHINE)}
        assert machines == set(hosts)
    created = [line for line in fleet.journal() if line.startswith("create")]
    assert len(created) == len(set(created)) == sum(len(hosts) for hosts, _ in rehearsal.turns)
    assert fleet.is_settled(image="v2")
