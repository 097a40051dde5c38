"""The least that a plugin can do to list the machines of estate.py with our default variables and groups.

It checks nothing and knows one resource type, so its time is Ansible's own cost plus one JSON parse.
"""

import json
from pathlib import Path

from ansible.plugins.inventory import BaseInventoryPlugin

DOCUMENTATION = """
name: floor
short_description: Benchmark baseline
description: Lists the aws_instance resources of a state made by estate.py.
options:
  plugin:
    description: Always bench.floor.floor.
    required: true
  state_file:
    description: Absolute path of the state.
    required: true
"""


class InventoryModule(BaseInventoryPlugin):
    NAME = "bench.floor.floor"

    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path)
        self._read_config_data(path)
        state = json.loads(Path(self.get_option("state_file")).read_bytes())
        inventory.add_group("terraform")
        inventory.set_variable("terraform", "tf_workspace", "default")
        inventory.set_variable("terraform", "tf_source", "floor")
        for resource in state["resources"]:
            if resource["type"] == "aws_instance":
                for instance in resource["instances"]:
                    self.add(resource, instance["index_key"], instance["attributes"])

    def add(self, resource, index, attributes):
        host = self.inventory.add_host(attributes["tags"]["Name"], "terraform")
        variables = {
            "ansible_host": attributes["public_ip"],
            "tf_address": f"{resource['module']}.aws_instance.{resource['name']}[{index}]",
            "tf_type": resource["type"],
            "tf_module": resource["module"],
            "tf_index": index,
            "tf_id": attributes["id"],
            "tf_zone": attributes["availability_zone"],
            "tf_public_ip": attributes["public_ip"],
            "tf_private_ip": attributes["private_ip"],
            "tf_tags": attributes["tags"],
        }
        for name, value in variables.items():
            self.inventory.set_variable(host, name, value)
        for key, value in attributes["tags"].items():
            self.inventory.add_child(self.inventory.add_group(f"tag_{key}_{value}".replace("-", "_")), host)
