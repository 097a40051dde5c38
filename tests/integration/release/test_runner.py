"""As AWX runs it: under ansible-runner, with credentials from the environment and an install that cannot be written."""

import json
import shutil
import sys

import boto3

from support.fleet import CREATES_FIRST, Fleet, launching, machine, site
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
    with serve_sshd(tmp_path / "machine") as server:
        settings = {"handoff_roles": {"tag_Role_web": ["web"]}, "handoff_gather_facts": False}
        ansible.write("job/env/extravars", server.variables | settings)
        for source in (part, inventory):
            assert (
                "marked"
                not in runner("ansible-runner", "run", "job", "-p", "site.yml", "--inventory", source, "-vvv").output
            )
    assert (server.home / "history").read_text().split()[0] == "web-1"
    assert set((server.home / "history").read_text().split()) == {"web-0", "web-1"}


def test_a_plan_as_one_job_and_a_deployment_that_a_later_job_finishes(core, installed, tmp_path):
    """AWX writes the command line itself, and each job has a new clone and a new home."""
    web = machine("web", "count = var.n", more=CREATES_FIRST)
    fleet = Fleet(core, tmp_path).lay_out(web, site(launching())).build(n=2)
    plan = str(tmp_path / "exposed/shop.tfplan")

    def job(name, hosts=None, fail_at="", **variables):
        (tmp_path / "fail_at").write_text(fail_at)
        clone = fleet.other_runner(name)
        clone.ansible.write("../job/inventory/hosts.yml", hosts or {"all": {}})
        clone.ansible.write("../job/env/extravars", variables | {"handoff_inventory": "inventory"})
        clone.ansible.write("../job/env/envvars", {"ANSIBLE_COLLECTIONS_PATH": str(installed)})
        run = clone.ansible.run(
            "ansible-runner", "run", "../job", "--project-dir", clone.root, "-p", "site.yml", check=False
        )
        for folder in (clone.root, tmp_path / f"{name}-home", tmp_path / "job"):
            shutil.rmtree(folder)
        return run

    def launched(name):
        return [f"{word} {name} v2" for word in ("create", "web", "check")]

    values = {"image": "v2", "n": 2}
    planned = job("one", handoff_plan_only=True, handoff_save_plan=plan, handoff_variables=values)
    assert (planned.code, "batch 2: web-1 (launched" in planned.output) == (0, True), planned.output
    with_copy = job("two", {"terraform": {"hosts": {"web-0": {}}}}, handoff_plan_file=plan)
    assert (with_copy.code, "holds a copy" in with_copy.output, fleet.journal()) == (2, True, [])
    failed = job("three", fail_at="web web-1 v2\n", handoff_plan_file=plan)
    assert (failed.code, fleet.journal()) == (2, [*launched("web-0"), "create web-1 v2", "FAILED web web-1 v2"])
    finished = job("four", handoff_plan_file=plan)
    assert (finished.code, fleet.journal()[:3]) == (0, launched("web-1")), finished.output
    assert (fleet.is_settled(**values), fleet.phases()) == (True, {})
