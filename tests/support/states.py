"""Sample states, and small ones made to order."""

import json

from support.environment import ROOT

SAMPLES = ROOT / "tests/states"
ESTATE = SAMPLES / "estate.tfstate"


def resource(kind, name, key=None, /, *, module=None, mode="managed", record=None, **attributes):
    """Return a resource with one instance. `record` holds the instance's other members, such as `status`."""
    instance = {"attributes": attributes, **({} if key is None else {"index_key": key}), **(record or {})}
    return {"mode": mode, "type": kind, "name": name, "instances": [instance], **({"module": module} if module else {})}


def ec2(name, key=None, *, tags=None, private_ip="192.0.2.1", **more):
    return resource(
        "aws_instance", name, key, **{"id": f"i-{name}{key or ''}", **more}, private_ip=private_ip, tags=tags
    )


def marked(*paths):
    """Return the `record` argument that marks paths such as `("tags", "Secret")` as sensitive."""
    steps = [
        [{"type": "get_attr", "value": name}, *({"type": "index", "value": {"value": key}} for key in keys)]
        for name, *keys in paths
    ]
    return {"sensitive_attributes": steps}


def state_of(*resources, **outputs):
    values = {name: {"value": value} for name, value in outputs.items()}
    return {"version": 4, "serial": 1, "lineage": "test", "outputs": values, "resources": list(resources)}


def write_state(folder, *resources, **outputs):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "terraform.tfstate").write_text(json.dumps(state_of(*resources, **outputs)))
