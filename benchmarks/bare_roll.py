# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The floor of a deployment: a playbook that runs only Terraform's commands for a checked roll, and checks nothing.

To be checked, a plan must be saved before it is applied, and the first must be shown. A roll ends with a whole plan.
"""

PLAN = "{{ terraform }} plan -out=saved -var=image={{ handoff_variables.image }} -var=n={{ handoff_variables.n }}"
TARGETS = "{% for host in ansible_play_batch %} '-target={{ hostvars[host].tf_address }}'{% endfor %}"
SHOW, APPLY = "{{ terraform }} show -json saved", "{{ terraform }} apply saved"
REFRESH = {"ansible.builtin.meta": "refresh_inventory"}


def write_floors(fleet, *, serial, drain=(), roles=()):
    """Write `floor_at_once.yml` and `floor_roll.yml`. The latter has the user's roles before and after each apply."""
    common = {"gather_facts": False, "vars": {"terraform": f"{fleet.terraform.binary} -chdir=terraform"}}

    def on_localhost(*tasks):
        return common | {"hosts": "localhost", "tasks": list(tasks)}

    def imports(names):
        return [{"ansible.builtin.import_role": {"name": name}} for name in names]

    batch = [*imports(drain), _run(PLAN + TARGETS, APPLY), REFRESH, *imports(roles)]
    roll = common | {"hosts": "terraform", "serial": serial, "tasks": batch}
    fleet.ansible.write("floor_at_once.yml", [on_localhost(_run(PLAN, SHOW, APPLY), REFRESH)])
    fleet.ansible.write("floor_roll.yml", [on_localhost(_run(PLAN, SHOW)), roll, on_localhost(_run(PLAN))])


def _run(*commands):
    return {"ansible.builtin.raw": " && ".join(f"{command} >/dev/null" for command in commands), "run_once": True}
