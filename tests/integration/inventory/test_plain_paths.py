"""A plain attribute path is followed without Jinja. It must give what Ansible gives for the same path."""

import random
import re

import pytest

from support.states import ec2

LEAVES = [None, True, False, 0, 7, 1.5, "", "web", "a b", "007", "True", "[1]", '{"a": 1}', "{{ 7 * 7 }}", "x\n", "é"]
KEYS = ["a", "b", "items", "x.y", "_p"]


def value(chance, depth=0):
    kind = chance.random() if depth < 2 else 1
    if kind < 0.4:
        return {key: value(chance, depth + 1) for key in chance.sample(KEYS, 3)}
    return [value(chance, depth + 1) for _ in range(chance.randrange(3))] if kind < 0.6 else chance.choice(LEAVES)


@pytest.mark.every_core
def test_the_fast_path_equals_ansibles(listed):
    chance = random.Random(1)
    machines = [ec2("web", number, extra=value(chance)) for number in range(25)]
    steps = ["", ".a", ".b", "[0]", "[1]", "['items']", "['x.y']", "['_p']", "['a']"]
    paths = sorted({f"extra{first}{second}" for first in steps for second in chance.sample(steps, 3)})

    def listing(wrap):
        compose = {f"v{number}": wrap.format(path) for number, path in enumerate(paths)}
        run = listed(*machines, compose=compose, keyed_groups=[{"key": wrap.format("tf_id"), "prefix": "id"}])
        values = {(host, name): item for host, variables in run.hosts.items() for name, item in variables.items()}
        # Before 2.19 a missing key "items" gives the method, whose text holds a memory address.
        return {key: re.sub("0x[0-9a-f]+", "", repr(item)) for key, item in (values | run.groups).items()}

    fast = listing("{}")
    assert fast == listing("({}, 0)[0]")
    assert len(fast) > 25 * 11
