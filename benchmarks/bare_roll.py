# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The floor of a deployment: a playbook that runs only Terraform's commands for a checked roll, and checks nothing.

To be checked, a plan must be saved before it is applied, and the first must be shown. A roll ends with a whole plan.
It has the four plays of the user's playbook, and runs the handlers of a drain before the machine goes.
"""

PLAN = "{{ terraform }} plan -out=saved -var=image={{ handoff_variables.image }} -var=n={{ handoff_variables.n }}"
PLAN_BATCH = PLAN + "{% for host in ansible_play_batch %} '-target={{ hostvars[host].tf_address }}'{% endfor %}"
SHOW, APPLY = "{{ terraform }} show -json saved", "{{ terraform }} apply saved"
REFRESH, FLUSH, NOTHING = ({"ansible.builtin.meta": name} for name in ("refresh_inventory", "flush_handlers", "noop"))
# Ansible loads a task's action even if the task is skipped.
LOAD_OUR_CODE = {"handoff.terraform._deploy": {"step": "plan"}, "when": False}


def write_floors(fleet, *, serial, drain=(), roles=(), task_seconds=0):
    """Write the playbooks `floor_NAME.yml`.

    at_once  One apply.
    roll     An apply for each batch, between the user's roles `drain` and `roles`.
    loaded   The same, in a run that loads the code of a deployment and never calls it.
    launch   Two applies for each batch. The second is planned during the user's tasks, which take `task_seconds`.
    """
    common = {"gather_facts": False, "vars": {"terraform": f"{fleet.terraform.binary} -chdir=terraform"}}

    def on_localhost(*tasks):
        return common | {"hosts": "localhost", "tasks": list(tasks)}

    def imports(names):
        return [{"ansible.builtin.import_role": {"name": name}} for name in names]

    def roll(batch, *first):
        batches = common | {"hosts": "terraform", "serial": serial, "tasks": batch}
        return [on_localhost(*first, _run(PLAN, SHOW)), batches, on_localhost(_run(PLAN)), on_localhost(NOTHING)]

    replace = [*imports(drain), FLUSH, _run(PLAN_BATCH, APPLY), REFRESH, *imports(roles)]
    # The order of the two applies costs nothing, and this one needs no second address.
    launch = [_run(f"{PLAN_BATCH} -destroy", APPLY, f"{{ {PLAN_BATCH} & sleep {task_seconds}; wait $!; }}", APPLY)]
    playbooks = {
        "at_once": [on_localhost(_run(PLAN, SHOW, APPLY), REFRESH)],
        "roll": roll(replace),
        "loaded": roll(replace, LOAD_OUR_CODE),
        "launch": roll([*launch, REFRESH]),
    }
    for name, plays in playbooks.items():
        fleet.ansible.write(f"floor_{name}.yml", plays)


def _run(*commands):
    return {"ansible.builtin.raw": " && ".join(f"{command} >/dev/null" for command in commands), "run_once": True}
