"""examples/deploy from nothing to nothing, on this machine: moto plays AWS, and one sshd plays each instance.

`make demo-deploy` shows it, and a test runs it.
"""

import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import boto3

from support.environment import ROOT, close_environment
from support.front_door import Ansible
from support.moto import serve_moto
from support.programs import free_port
from support.sshd import serve_sshd
from support.terraform import Terraform

REGION = "eu-central-1"


def tell(folder, say=lambda text: None):
    """Asserts each step, and returns the output of each."""
    project = Terraform(shutil.copytree(ROOT / "examples/deploy", folder / "shop"), providers=["aws"])
    with ExitStack() as servers:
        moto, port = servers.enter_context(serve_moto(folder)), free_port()
        machines = {
            address: servers.enter_context(serve_sshd(folder / address, address=address, port=port, key=folder / "key"))
            for address in (f"127.20.1.{n}" for n in range(4, 15))
        }
        s3, ec2, ecs = (boto3.client(name, REGION, endpoint_url=moto) for name in ("s3", "ec2", "ecs"))
        s3.create_bucket(Bucket="shop-states", CreateBucketConfiguration={"LocationConstraint": REGION})
        ansible = Ansible("default", project.folder)
        ansible.env |= project.env | {"AWS_ENDPOINT_URL": moto, "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null"}
        ansible.env["ANSIBLE_DISPLAY_SKIPPED_HOSTS"] = "false"
        ansible.write("group_vars/terraform.yml", machines["127.20.1.4"].login | {"handoff_gather_facts": False})
        settings = {"ami": ec2.describe_images()["Images"][0]["ImageId"], "handoff_binary_path": str(project.binary)}

        def run(title, playbook="deploy", **variables):
            say(f"\n=== {title} ===")
            extra = ansible.write("settings.yml", settings | variables)
            # Terraform's progress is on standard error, and belongs between Ansible's lines.
            command = f"ansible-playbook -i terraform.yml handoff.terraform.{playbook} -e @{extra.name} 2>&1"
            say(output := ansible.run("/bin/sh", "-c", command).stdout)
            return output

        def instances():
            """The id and address of each running instance, by its number."""
            groups = ec2.describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
            found = [item for group in groups["Reservations"] for item in group["Instances"]]
            found.sort(key=lambda item: next(tag["Value"] for tag in item["Tags"] if tag["Key"] == "Number"))
            return {item["InstanceId"]: item["PrivateIpAddress"] for item in found}

        def history():
            paths = [machine.home / "history" for machine in machines.values()]
            return Counter(line for path in paths if path.exists() for line in path.read_text().splitlines())

        def service():
            return ecs.describe_services(cluster="shop", services=["api"])["services"][0]

        first = run("Two web machines and an ECS service are created and configured")
        a, b = addresses = instances()
        assert history() == (expected := Counter([f"joined {a}", f"joined {b}"]))
        assert (machines[addresses[b]].home / "www/index.html").read_text() == f"This is web-1 at {addresses[b]}.\n"
        assert service()["desiredCount"] == 2

        second = run("A second run changes nothing")
        assert ("changed: [" in second, history()) == (False, expected)

        ecs.update_service(cluster="shop", service="api", desiredCount=7)
        third = run("The service was scaled to 7, and count is raised to 3", web_count=3)
        _, _, c = instances()
        assert history() == (expected := expected + Counter([f"joined {c}"]))
        assert service()["desiredCount"] == 7

        fourth = run("One machine is replaced, after it has left", web_count=3, handoff_replace="aws_instance.web[1]")
        _, new, _ = instances()
        assert history() == (expected := expected + Counter([f"left {b}", f"joined {new}"]))
        assert new != b
        assert fourth.index("Leave the cluster") < fourth.index("aws_instance.web[1]: Destroying")

        last = run("Everything is destroyed", "destroy", web_count=3, handoff_confirm_destroy=True)
        assert history() == expected + Counter([f"left {a}", f"left {new}", f"left {c}"])
        assert (instances(), ecs.list_clusters()["clusterArns"] and service()["status"]) in (({}, []), ({}, "INACTIVE"))
    return first, second, third, fourth, last


if __name__ == "__main__":
    close_environment()
    with tempfile.TemporaryDirectory() as scratch:
        tell(Path(scratch), lambda text: print(text, flush=True))
