"""The examples that call `handoff-terraform`, applied by real Terraform against moto."""

import base64
import json
import shutil

import boto3
import pytest

from support.environment import ROOT
from support.terraform import Terraform

REGION = "eu-central-1"


def example(name, folder, moto, **variables):
    shutil.copytree(ROOT / "examples" / name, folder, dirs_exist_ok=True)
    (folder / "terraform.tfvars.json").write_text(json.dumps(variables))
    terraform = Terraform(folder, providers=["aws", "external"], env={"AWS_ENDPOINT_URL": moto})
    terraform.init()
    return terraform


@pytest.mark.slow
def test_a_deployment_keeps_the_scaled_count(moto, tmp_path):
    ec2, ecs = (boto3.client(name, REGION, endpoint_url=moto) for name in ("ec2", "ecs"))
    subnet = ec2.describe_subnets()["Subnets"][0]
    group = ec2.create_security_group(GroupName="ecs-example", Description="api", VpcId=subnet["VpcId"])["GroupId"]
    terraform = example("ecs", tmp_path, moto, cluster="example", subnets=[subnet["SubnetId"]], security_groups=[group])

    def service():
        return ecs.describe_services(cluster="example", services=["api"])["services"][0]

    terraform.apply()
    first = service()
    assert first["desiredCount"] == 2

    ecs.update_service(cluster="example", service="api", desiredCount=7)
    terraform.apply("-var", "image=nginx:next")
    assert service()["taskDefinition"] != first["taskDefinition"]
    assert service()["desiredCount"] == 7

    # Without a refresh the provider leaves ECS alone, so the failure can only be ours.
    unreachable = {"AWS_ENDPOINT_URL_ECS": "http://127.0.0.1:9"}
    plan = terraform.run("plan", "-no-color", "-refresh=false", env=unreachable, check=False)
    assert plan.returncode == 1
    assert "handoff-terraform: " in plan.stderr
    assert "127.0.0.1:9" in plan.stderr


def test_a_script_s_output_reaches_user_data_intact(moto, tmp_path):
    ec2 = boto3.client("ec2", REGION, endpoint_url=moto)
    terraform = example("user_data", tmp_path, moto, ami=ec2.describe_images()["Images"][0]["ImageId"])
    terraform.apply()
    found = ec2.describe_instance_attribute(InstanceId=terraform.outputs()["instance_id"], Attribute="userData")
    assert base64.b64decode(found["UserData"]["Value"]).decode() == (
        '#cloud-config\nhostname: web-1\nruncmd:\n  - echo "web" > /etc/role && chmod 644 /etc/role\n'
    )
