"""As AWX runs it: under ansible-runner, with credentials from the environment and an install that cannot be written."""

import json
import sys

import boto3

from support.fleet import WEB, Fleet, rolled, site
from support.programs import with_own_mounts
from support.sshd import serve_sshd
from support.states import ec2, state_of

READ_ONLY = 'mount --bind -o ro "$1" "$1" && ! touch "$1/probe" 2>/dev/null && shift && exec "$@"'


def test_the_inventory_and_a_slice_of_after_apply(ansible, installed, moto, tmp_path):
    s3 = boto3.client("s3", "us-east-1", endpoint_url=moto)
    s3.create_bucket(Bucket="runner")
    machines = [ec2("web", number, private_ip="127.0.0.1", tags={"Role": "web"}) for number in range(2)]
    s3.put_object(Bucket="runner", Key="state", Body=json.dumps(state_of(*machines)))
    backend = 'bucket = "runner"\nkey = "state"\nregion = "us-east-1"\nuse_path_style = true'
    ansible.write("job/project/main.tf", f'terraform {{\nbackend "s3" {{\n{backend}\n}}\n}}\n')
    inventory = ansible.configure("job/project/terraform.yml")
    credentials = {"AWS_ACCESS_KEY_ID": "job", "AWS_SECRET_ACCESS_KEY": "marked", "AWS_ENDPOINT_URL": moto}
    ansible.write("job/env/envvars", credentials | {"ANSIBLE_COLLECTIONS_PATH": str(installed)})
    ansible.write("job/project/site.yml", [{"ansible.builtin.import_playbook": "handoff.terraform.after_apply"}])
    task = {"handoff.terraform.remote_exec": {"inline": "echo {{ inventory_hostname }} >> history", "once": "note"}}
    ansible.write("job/project/roles/web/tasks/main.yml", [task])

    def runner(*command):
        return ansible.run(*with_own_mounts(READ_ONLY, installed, *command))

    listing = (
        f"import ansible_runner; ansible_runner.get_inventory('list', [{str(inventory)!r}], private_data_dir='job')"
    )
    listed = runner(sys.executable, "-c", listing).stdout
    assert "tag_Role_web" in listed
    # AWX keeps the listing, and gives each slice of a job its own part of it.
    part = ansible.write(
        "job/inventory/hosts.yml", {"terraform": {"children": {"tag_Role_web": {"hosts": {"web-1": {}}}}}}
    )
    with serve_sshd(tmp_path / "machine") as machine:
        settings = {"handoff_roles": {"tag_Role_web": ["web"]}, "handoff_gather_facts": False}
        ansible.write("job/env/extravars", machine.variables | settings)
        for source in (part, inventory):
            assert (
                "marked"
                not in runner("ansible-runner", "run", "job", "-p", "site.yml", "--inventory", source, "-vvv").output
            )
    assert (machine.home / "history").read_text().split()[0] == "web-1"
    assert set((machine.home / "history").read_text().split()) == {"web-0", "web-1"}


def test_a_plan_as_one_job_and_a_rolling_deploy_as_the_next(core, installed, tmp_path):
    """AWX writes the command line itself, and each job has a new clone and a new home."""
    fleet = Fleet(core, tmp_path).lay_out(WEB, site({"serial": 1})).build(n=2)
    fleet.ansible.write("plan.yml", [{"ansible.builtin.import_playbook": "handoff.terraform.plan"}])
    plan = str(tmp_path / "exposed/shop.tfplan")

    def job(name, playbook, hosts, **variables):
        clone = fleet.other_runner(name)
        clone.ansible.write("../job/inventory/hosts.yml", hosts)
        clone.ansible.write("../job/env/extravars", variables | {"handoff_inventory": "inventory"})
        clone.ansible.write("../job/env/envvars", {"ANSIBLE_COLLECTIONS_PATH": str(installed)})
        return clone.ansible.run(
            "ansible-runner", "run", "../job", "--project-dir", clone.root, "-p", playbook, check=False
        )

    planned = job("one", "plan.yml", {"all": {}}, handoff_save_plan=plan, handoff_variables={"image": "v2", "n": 2})
    assert (planned.code, "replace host web-1" in planned.output) == (0, True), planned.output
    with_copy = job("two", "site.yml", {"terraform": {"hosts": {"web-0": {}}}}, handoff_plan_file=plan)
    assert (with_copy.code, "holds a copy" in with_copy.output, fleet.journal()) == (2, True, [])
    deployed = job("three", "site.yml", {"all": {}}, handoff_plan_file=plan)
    assert (deployed.code, fleet.journal()[:10]) == (0, rolled("web-0") + rolled("web-1")), deployed.output
