"""Hosts that are no machine resources: declared ones, those in outputs, and members of Auto Scaling groups."""

import boto3

from support.states import SAMPLES, ec2, marked, resource, write_state


def declared(label, kind="ansible_host", **attributes):
    return resource(kind, label, **attributes)


def test_the_provider_of_ansible(listed):
    variables = {"ansible_port": "2222", "peers": '["a"]', "pin": "1234"}
    run = listed(
        declared("h", name="www.example.com", groups=["web"], variables=variables, record=marked(("variables", "pin"))),
        declared("g", "ansible_group", name="prod", children=["web", "idle"], variables={"tier": "1"}),
        declared("all", "ansible_group", name="all", children=None, variables={"site": "a"}),
    )
    host = run.hosts["www.example.com"]
    assert host.items() >= (variables | {"tier": "1", "site": "a", "ansible_host": "www.example.com"}).items()
    assert (run.json["prod"]["children"], run.stderr) == (["web", "idle"], "")


def test_the_provider_of_nbering_merges_by_priority(listed):
    run = listed(
        declared("v", "ansible_host_var", inventory_hostname="db", key="a", value="high"),
        declared("h", inventory_hostname="db", groups=["x"], vars={"a": "low", "b": "low"}),
        declared("i", inventory_hostname="db", groups=["y"], vars={"b": "high"}, variable_priority="70"),
        declared("g", "ansible_group_var", inventory_group_name="x", key="c", value="group"),
    )
    assert run.hosts["db"].items() >= {"a": "high", "b": "high", "c": "group"}.items()
    assert run.groups["x"] == run.groups["y"] == ["db"]


def test_a_declared_host_is_its_machine_and_never_another(listed):
    run = listed(
        ec2("a", public_ip="192.0.2.7"),
        resource("aws_eip", "a", instance="i-a", public_ip="192.0.2.8"),
        declared("same", name="app", groups=["apps"], variables={"ansible_host": "192.0.2.7"}),
        declared("behind", name="inner", variables={"ansible_host": "192.0.2.8", "ansible_port": "2201"}),
        declared("one", name="twin", variables={"ansible_host": "192.0.2.11"}),
        declared("two", name="twin", variables={"ansible_host": "192.0.2.12"}),
    )
    assert {name: (host["ansible_host"], host.get("tf_id")) for name, host in run.hosts.items()} == {
        "app": ("192.0.2.8", "i-a"),
        "inner": ("192.0.2.8", None),
        "twin-one": ("192.0.2.11", None),
        "twin-two": ("192.0.2.12", None),
    }


def test_groups_that_hold_each_other_are_an_error(listed):
    groups = (declared(name, "ansible_group", name=name, children=[child]) for name, child in ("ab", "ba"))
    assert "These groups hold each other" in listed(*groups, check=False).output


def test_an_output_address_of_a_known_machine_makes_no_twin(estate):
    run = estate(hosts_from_outputs=["web_ips", "k8s_nodes"])
    assert (len(run.hosts), run.stderr) == (11, "")
    assert run.groups["web_ips"] == ["web-0", "web-1", "web-2"]
    assert run.hosts["web-0"]["ansible_host"] == "203.0.113.197"
    assert run.hosts["k8s-master"]["id"] == run.hosts["k8s-master"]["tf_id"]


def test_every_shape_of_output(listed):
    outputs = {
        "one": "192.0.2.1",
        "many": ["192.0.2.1", "2001:db8::1", None],
        "named": {"db": "db.example.com"},
        "objects": [{"label": "app", "at": "192.0.2.3", "roles": ["a", "b-c"], "user": "ops", "tags": {"x": 1}}],
        "forwarded": {name: {"ip": "192.0.2.4", "port": port} for name, port in (("p", 2201), ("q", 2202))},
    }
    entries = [
        *outputs.keys() - {"objects"},
        {"output": "objects", "name": "label", "address": "at", "groups": "roles"},
    ]
    run = listed(state_outputs=outputs, hosts_from_outputs=entries)
    assert {name: host["ansible_host"] for name, host in run.hosts.items()} == {
        "192.0.2.1": "192.0.2.1",
        "2001_db8_1": "2001:db8::1",
        "db": "db.example.com",
        "app": "192.0.2.3",
        "p": "192.0.2.4",
        "q": "192.0.2.4",
    }
    assert run.groups["many"] == sorted(run.groups["many"]) == ["192.0.2.1", "2001_db8_1"]
    assert run.groups["a"] == run.groups["b_c"] == ["app"]
    assert run.hosts["app"].items() >= {"ansible_user": "ops", "output_tags": {"x": 1}}.items()
    assert run.stderr.count("WARNING") == 1
    assert "output.many[2]" in run.stderr


def test_saved_outputs_alone(ansible):
    options = {"state_file": str(SAMPLES / "estate.outputs.json")}
    assert "Name those that hold hosts in hosts_from_outputs" in ansible.inventory(ansible.configure(**options)).output
    run = ansible.inventory(ansible.configure(hosts_from_outputs="k8s_nodes", **options))
    assert run.groups["k8s_nodes"] == ["master", "worker.eu-1"]


def test_a_private_address_in_another_state_is_another_machine(ansible):
    write_state(ansible.folder / "a", ec2("a", private_ip="192.0.2.1"))
    write_state(ansible.folder / "b", ec2("b", private_ip="192.0.2.2"), extra="192.0.2.1")
    run = ansible.inventory(ansible.configure(project_path=["a", "b"], hosts_from_outputs="extra"))
    assert run.groups["extra"] == ["192.0.2.1"]


def test_members_of_auto_scaling_groups_in_their_own_regions(listed, ansible, moto):
    groups, expected = [], {}
    for region, size in (("eu-north-1", 2), ("sa-east-1", 1)):
        compute, scaling = (boto3.client(name, region, endpoint_url=moto) for name in ("ec2", "autoscaling"))
        compute.create_launch_template(LaunchTemplateName="members", LaunchTemplateData={"ImageId": "ami-12c6146b"})
        scaling.create_auto_scaling_group(
            AutoScalingGroupName="members",
            LaunchTemplate={"LaunchTemplateName": "members", "Version": "1"},
            MinSize=0,
            MaxSize=5,
            DesiredCapacity=size + 1,
            AvailabilityZones=[f"{region}a"],
            Tags=[{"Key": "Role", "Value": "worker", "PropagateAtLaunch": True}],
        )
        (live,) = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=["members"])["AutoScalingGroups"]
        resting, *serving = (instance["InstanceId"] for instance in live["Instances"])
        scaling.enter_standby(
            InstanceIds=[resting], AutoScalingGroupName="members", ShouldDecrementDesiredCapacity=True
        )
        groups.append(declared(region[:2], "aws_autoscaling_group", name="members", arn=live["AutoScalingGroupARN"]))
        expected |= {f"{region[:2]}-{instance}": f"{region}a" for instance in serving}

    ansible.env["AWS_ENDPOINT_URL"] = moto
    run = listed(*groups, autoscaling=True)
    assert {name: host["tf_zone"] for name, host in run.hosts.items()} == expected
    assert sorted(run.groups["tag_Role_worker"]) == sorted(expected)
    assert "Set `autoscaling: true`" in listed(*groups).output
