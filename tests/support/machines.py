"""Small states that are read as the product reads them, for the tests of the pure layers."""

import json
from types import SimpleNamespace

from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.find import find_machines
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.login.find import LoginFinder
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.formats import decode, read_document
from support.states import state_of


def state_in(data, origin="state"):
    return read_document(decode(data, origin), origin)


def parsed(*resources):
    return state_in(json.dumps(state_of(*resources)).encode())


def machines_in(*resources, **options):
    return find_machines(parsed(*resources), **options)


def best(machine, kind):
    return address.value if (address := machine.address(kind)) else None


def login_in(*resources):
    """The login of the only machine, on a controller that has no key files."""
    state = parsed(*resources)
    (machine,) = find_machines(state)
    return LoginFinder(
        state, SimpleNamespace(find=lambda public: None, read=lambda path: None, text=lambda path: "")
    ).find(machine)
