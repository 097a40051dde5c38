"""The `ecs_desired_count` lookup and command, against moto."""

import json
import os
import subprocess

import boto3
import pytest

from support.command import handoff_terraform
from support.expressions import evaluate
from support.front_door import Ansible

REGION = "eu-west-3"
ACCOUNT = f"arn:aws:ecs:{REGION}:123456789012"
MANY = {f"s{number}": number for number in range(12, 0, -1)}
STATE = {
    "version": 4,
    "resources": [
        {
            "mode": "managed",
            "type": "aws_ecs_service",
            "name": name,
            "instances": [{"index_key": key, "attributes": attributes} for key, attributes in instances.items()],
        }
        for name, instances in {
            "api": {0: {"id": f"{ACCOUNT}:service/shop/api", "cluster": f"{ACCOUNT}:cluster/shop"}},
            "old": {key: {"id": f"{ACCOUNT}:service/{key}", "cluster": "shop"} for key in ("s2", "s3")},
        }.items()
    ],
}

COUNTS = {
    "'api', HERE": [7],
    "'api', 'idle', 's12', HERE, minimum=2, maximum='10'": [7, 2, 10],
    "'idle', HERE, default=3": [0],
    "'new', 'deleted', HERE, default=0, minimum=2": [0, 0],
    f"'api', cluster='none', aws_region='{REGION}', minimum=2, must_exist=false": [2],
    f"{list(MANY)}, 'new', 's12', HERE, default=99": [*MANY.values(), 99, 12],
    f"'{ACCOUNT}:service/shop/api', cluster='other', region='us-east-1'": [7],
    f"'api', cluster='{ACCOUNT}:cluster/shop'": [7],
    """'aws_ecs_service.api', 'aws_ecs_service.old["s3"]', 'aws_ecs_service.new', minimum=2""": [7, 3, 2],
    "'s1', 's12', 'api', HERE, autoscaling_bounds=true": [4, 9, 7],
    "'api', HERE, assume_role_arn='arn:aws:iam::123456789012:role/deploy'": [7],
    "'api', HERE, maximum=5, details=true": [
        {
            "desired_count": 5,
            "live_count": 7,
            "status": "ACTIVE",
            "reason": "maximum",
            "service": "api",
            "cluster": "shop",
            "region": REGION,
        }
    ],
}
ERRORS = {
    "'new', HERE": f"service new is not deployed in the cluster shop in {REGION} .MISSING",
    "'deleted', HERE, minimum=2, must_exist=true": "INACTIVE",
    # Moto keeps each account's services apart, so this shows that the role's keys were used.
    "'api', HERE, assume_role_arn='arn:aws:iam::210987654321:role/deploy'": "NO_CLUSTER",
    f"'api', region='{REGION}', minimum=2": "Name its cluster",
    "'api', cluster='shop', minimum=2": "No AWS region is set",
    "'api', HERE, minimum=2, profile='absent'": "absent",
    "'api', HERE, minimum=2, endpoint_url='http://127.0.0.1:9'": "Could not connect",
    "'api', HERE, minumum=2": "Did you mean 'minimum'",
    "'aws_ecs_service.old', minimum=2": "several services",
    "'aws_ecs_service.apj', minimum=2": "the state has aws_ecs_service.api",
    "'apj', HERE, minimum=2": "the state has aws_ecs_service.api",
    f"'api', cluster='shpo', region='{REGION}', minimum=2": f"api in the cluster shop in {REGION}",
    "'api', cluster='shop', region='eu-west-2', minimum=2": f"api in the cluster shop in {REGION}",
}


def spelt(arguments):
    arguments = arguments.replace("HERE", f"cluster='shop', region='{REGION}'")
    return f"query('handoff.terraform.ecs_desired_count', {arguments})"


@pytest.fixture(scope="module")
def aws(moto):
    """The environment that leads to a cluster of services."""
    ecs, scaling = (boto3.client(name, REGION, endpoint_url=moto) for name in ("ecs", "application-autoscaling"))
    ecs.create_cluster(clusterName="shop")
    ecs.register_task_definition(family="app", containerDefinitions=[{"name": "app", "image": "app", "memory": 128}])
    for name, count in {"api": 7, "idle": 0, "deleted": 7, **MANY}.items():
        ecs.create_service(cluster="shop", serviceName=name, taskDefinition="app", desiredCount=count)
    ecs.delete_service(cluster="shop", service="deleted", force=True)
    for name in ("s1", "s12"):
        scaling.register_scalable_target(
            ServiceNamespace="ecs",
            ScalableDimension="ecs:service:DesiredCount",
            ResourceId=f"service/shop/{name}",
            MinCapacity=4,
            MaxCapacity=9,
        )
    return {"AWS_URL": moto}


@pytest.fixture(scope="module")
def results(aws, core, tmp_path_factory):
    ansible = Ansible(core, tmp_path_factory.mktemp("ecs"))
    ansible.write("terraform.tfstate", json.dumps(STATE))
    return evaluate(ansible, list(map(spelt, COUNTS | ERRORS)), env=aws)


@pytest.mark.parametrize("arguments", COUNTS)
def test_count(results, arguments):
    assert results[spelt(arguments)] == COUNTS[arguments]


def test_an_address_is_looked_up_in_the_inventorys_state(aws, ansible):
    ansible.write("terraform/terraform.tfstate.d/prod/terraform.tfstate", json.dumps(STATE))
    sources = [
        {"name": "shop", "project_path": "../terraform", "workspace": "prod"},
        {"name": "later", "state_file": "later.tfstate", "missing_state": "empty"},
    ]
    config = ansible.configure("inventory/terraform.yml", sources=sources)
    lookups = [spelt(f"'aws_ecs_service.api', minimum=2, source='{name}'") for name in ("shop", "later")]
    assert list(evaluate(ansible, lookups, inventory=config, env=aws).values()) == [[7], [2]]


@pytest.mark.parametrize("arguments", ERRORS)
def test_error(results, arguments):
    with pytest.raises(ValueError, match=ERRORS[arguments]):
        raise results[spelt(arguments)]


def test_command_answers_in_strings_and_flags_win(aws):
    query = {
        "service": "new",
        "cluster": "shop",
        "region": REGION,
        "minimum": "2",
        "must_exist": "false",
        "profile": "",
    }
    assert handoff_terraform("ecs-desired-count", "--minimum", 3, query=query, env=aws).json == {
        "desired_count": "3",
        "live_count": "",
        "status": "MISSING",
        "reason": "minimum",
        "service": "new",
        "cluster": "shop",
        "region": REGION,
    }


def test_command_with_flags_needs_no_query(aws, tmp_path):
    (tmp_path / "terraform.tfstate").write_text(json.dumps(STATE))
    command = ["handoff-terraform", "ecs-desired-count", "aws_ecs_service.api"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | aws, **pipes) as process:
        assert process.wait(60) == 0
        assert json.load(process.stdout)["desired_count"] == "7"


def test_command_without_a_service_gives_no_number():
    run = handoff_terraform("ecs-desired-count", query={"minimum": "2"})
    assert (run.code, run.stdout) == (1, "")
    assert "No service is named" in run.stderr


def test_the_lookup_and_the_command_follow_moved_and_import_blocks(aws, ansible):
    configuration = {
        "provider": {"aws": {"region": REGION}},
        "resource": {"aws_ecs_service": {"renamed": {"name": "api"}, "adopted": {"name": "s5"}}},
        "moved": [{"from": "aws_ecs_service.api[0]", "to": "aws_ecs_service.renamed"}],
        "import": [{"to": "aws_ecs_service.adopted", "id": "shop/s5"}],
    }
    ansible.write("main.tf.json", json.dumps(configuration))
    ansible.write("terraform.tfstate", json.dumps(STATE))
    lookup = spelt("'aws_ecs_service.renamed', 'aws_ecs_service.adopted', minimum=2")
    assert evaluate(ansible, [lookup], inventory=ansible.configure(), env=aws)[lookup] == [7, 5]

    def command(name):
        query = {"service": f"aws_ecs_service.{name}", "minimum": "2"}
        return handoff_terraform("ecs-desired-count", query=query, env=aws, cwd=ansible.folder)

    assert [command(name).json["desired_count"] for name in ("renamed", "adopted")] == ["7", "5"]
    assert "The configuration has no aws_ecs_service.renamde" in command("renamde").stderr
