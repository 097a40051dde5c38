import uuid

import pytest

from support.balancer import aws_client, serve_balancer
from support.states import resource

REGION = "eu-west-1"


class Estate:
    """Makes things in the stand-in, and returns each as a state's resource."""

    def __init__(self, url):
        self.ec2, self.elb, self.elbv2 = (aws_client(name, url, REGION) for name in ("ec2", "elb", "elbv2"))
        self._subnets = self.ec2.describe_subnets()["Subnets"][:2]

    def instance(self, name):
        subnet = self._subnets[0]["SubnetId"]
        (made,) = self.ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, SubnetId=subnet)["Instances"]
        return resource(
            "aws_instance",
            name,
            id=made["InstanceId"],
            arn=f"arn:aws:ec2:{REGION}:123456789012:instance/{made['InstanceId']}",
            private_ip=made["PrivateIpAddress"],
            tags={"Name": name},
        )

    def group(self, name, *, listener=True, **settings):
        unique = f"{name}-{uuid.uuid4().hex[:8]}"
        vpc = self._subnets[0]["VpcId"]
        made = self.elbv2.create_target_group(Name=unique, Protocol="HTTP", Port=80, VpcId=vpc, **settings)
        arn = made["TargetGroups"][0]["TargetGroupArn"]
        if listener:
            front = self.elbv2.create_load_balancer(Name=unique, Subnets=[one["SubnetId"] for one in self._subnets])
            self.elbv2.create_listener(
                LoadBalancerArn=front["LoadBalancers"][0]["LoadBalancerArn"],
                Protocol="HTTP",
                Port=80,
                DefaultActions=[{"Type": "forward", "TargetGroupArn": arn}],
            )
        return resource("aws_lb_target_group", name, id=arn, arn=arn)

    def attach(self, group, machine, by="id", port=None):
        arn, member = self.value(group), self.value(machine, by)
        self.elbv2.register_targets(TargetGroupArn=arn, Targets=[{"Id": member, **({"Port": port} if port else {})}])
        return self.attachment(group, machine, by, port)

    def attachment(self, group, machine, by="id", port=None):
        """Return the resource alone, and register nothing."""
        arn, member = self.value(group), self.value(machine, by)
        name = f"{machine['name']}_{group['name']}_{port}"
        return resource("aws_lb_target_group_attachment", name, target_group_arn=arn, target_id=member, port=port)

    def classic(self, machine):
        name, member = f"old-{uuid.uuid4().hex[:8]}", self.value(machine)
        listener = {"Protocol": "HTTP", "LoadBalancerPort": 80, "InstancePort": 80}
        self.elb.create_load_balancer(LoadBalancerName=name, Listeners=[listener], AvailabilityZones=[f"{REGION}a"])
        self.elb.register_instances_with_load_balancer(LoadBalancerName=name, Instances=[{"InstanceId": member}])
        arn = f"arn:aws:elasticloadbalancing:{REGION}:123456789012:loadbalancer/{name}"
        return resource("aws_elb", "old", id=name, name=name, arn=arn, instances=[member])

    @staticmethod
    def value(made, name="id"):
        return made["instances"][0]["attributes"][name]


@pytest.fixture
def aws(moto, monkeypatch):
    with serve_balancer(moto, seconds_to_turn_healthy=0, seconds_to_drain=0) as stand_in:
        monkeypatch.setenv("AWS_ENDPOINT_URL", stand_in.url)
        yield stand_in


@pytest.fixture
def estate(aws):
    return Estate(aws.url)
