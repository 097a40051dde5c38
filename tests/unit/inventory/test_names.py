"""Host names are unique and safe, and depend neither on the order of machines nor on a higher count."""

import re
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.model import Host
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.names import assign_names, safe_name
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Resource

WORDS = st.sampled_from(["web", "web-0", "web-1", "db", "0", "all", "localhost"])
PLACES = st.tuples(
    st.sampled_from(["a", "b"]),
    st.sampled_from(["default", "web"]),
    st.sampled_from(["", "module.web", "module.web[0]", 'module.db["a b"]', 'module.db["a_b"]', "module.a.module.web"]),
    st.sampled_from(["aws_instance", "hcloud_server"]),
    WORDS,
    st.sampled_from([None, 0, 1, "0", "web", "{{ x }}", "é", "*"]),
)


def names_of(machines):
    """`machines` pairs each place with the name that it wants."""
    hosts = {
        place: Host(
            SimpleNamespace(name=source, workspace=workspace), Resource(module, True, *rest, {}), safe_name(wish)
        )
        for place, wish in machines
        for source, workspace, module, *rest in [place]
    }
    assign_names(list(hosts.values()), lambda host, name: False)
    return {place: host.name for place, host in hosts.items()}


@given(st.dictionaries(PLACES, WORDS | st.text(max_size=3), max_size=12), st.randoms(use_true_random=True))
def test_names_are_unique_safe_and_independent_of_order(machines, chance):
    names = names_of(machines.items())
    assert len(set(names.values())) == len(machines)
    assert all(re.fullmatch(r"\w[\w.-]*", name) and name not in ("all", "localhost") for name in names.values())
    assert names_of(chance.sample(list(machines.items()), len(machines))) == names


@given(st.sampled_from(["", "app"]), st.integers(2, 11), st.lists(st.sampled_from(["db", "cache"]), unique=True))
def test_a_higher_count_renames_nobody(wish, count, others):
    def estate(size):
        counted = [("web", index) for index in range(size)] + [(name, None) for name in others]
        return names_of((("a", "default", "", "aws_instance", *each), wish) for each in counted)

    assert estate(count).items() < estate(count + 1).items()
