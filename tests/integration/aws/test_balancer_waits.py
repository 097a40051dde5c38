"""The waits for health and draining, against the stand-in for AWS's balancers."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._aws import balancers
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.log import Silent
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.formats import read_document
from support.states import state_of


class Clock:
    """Time that passes only in the pauses of a wait, and then a hundred times as far."""

    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds * 100


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(balancers, "time", clock := Clock())
    return clock


def wait(until, machine, *resources, lines=None, timeout=None):
    state = read_document(state_of(machine, *resources), "test")
    targets = balancers.targets_of(state, next(one for one in state.resources if one.type == "aws_instance"))
    assert targets
    lines = [] if lines is None else lines
    getattr(balancers, f"wait_until_{until}")(targets, state, Silent(), lines.append, timeout)
    return " ".join(lines)


def test_what_each_report_of_a_target_group_means(aws, estate, clock):
    web = estate.instance("web")
    attachment = estate.attach(estate.group("web"), web)

    def outcome(until, report):
        aws.reports[estate.value(web)], clock.now = report, 0
        try:
            wait(until, web, attachment, timeout=900)
        except HandoffError as error:
            assert all(part in str(error) for part in (estate.value(web), "target group web-", *filter(None, report)))
            return "waits" if clock.now >= 900 or until == "unused" else "fails"
        return "passes"

    zone = "Target is in an Availability Zone that is not enabled for the load balancer"
    aws_says = {
        ("healthy", None, None): ("passes", "waits"),
        ("initial", "Elb.InitialHealthChecking", "Initial health checks in progress"): ("waits", "waits"),
        ("unhealthy", "Target.Timeout", "Request timed out"): ("waits", "waits"),
        ("unhealthy.draining", "Target.FailedHealthChecks", "Health checks failed"): ("waits", "waits"),
        ("draining", "Target.DeregistrationInProgress", "In progress"): ("waits", "waits"),
        ("unavailable", "Elb.InternalError", "Internal error"): ("waits", "waits"),
        ("unavailable", "Target.HealthCheckDisabled", "Health checks are disabled"): ("passes", "waits"),
        ("unused", "Target.NotInUse", zone): ("fails", "passes"),
        ("unused", "Target.InvalidState", "Target is in the stopped state"): ("fails", "passes"),
        ("unused", "Target.IpUnusable", "The address is in use by a load balancer"): ("fails", "passes"),
        ("unused", "Target.NotRegistered", "Target is not registered"): ("fails", "passes"),
    }
    assert {report: (outcome("healthy", report), outcome("unused", report)) for report in aws_says} == aws_says


def test_a_group_without_a_listener_passes_only_a_running_machine(estate):
    web = estate.instance("web")
    attachment = estate.attach(estate.group("first", listener=False), web)
    assert "Not waiting for" in wait("healthy", web, attachment)
    estate.ec2.stop_instances(InstanceIds=[estate.value(web)])
    with pytest.raises(HandoffError, match="the instance is not running"):
        wait("healthy", web, attachment)


def test_the_default_timeouts_follow_each_balancers_settings(aws, estate):
    web = estate.instance("web")
    group = estate.group("web", HealthCheckIntervalSeconds=20, HealthCheckTimeoutSeconds=10, HealthyThresholdCount=4)
    settings = {"slow_start.duration_seconds": "60", "deregistration_delay.timeout_seconds": "900"}
    estate.elbv2.modify_target_group_attributes(
        TargetGroupArn=estate.value(group), Attributes=[{"Key": key, "Value": value} for key, value in settings.items()]
    )
    attachment, classic = estate.attach(group, web), estate.classic(web)
    check = {"Target": "TCP:80", "Interval": 10, "Timeout": 5, "HealthyThreshold": 2, "UnhealthyThreshold": 2}
    estate.elb.configure_health_check(LoadBalancerName=estate.value(classic), HealthCheck=check)
    estate.elb.modify_load_balancer_attributes(
        LoadBalancerName=estate.value(classic),
        LoadBalancerAttributes={"ConnectionDraining": {"Enabled": True, "Timeout": 77}},
    )
    aws.is_sick = lambda _id: True
    for until, of_group, of_classic in [("healthy", 480, 330), ("unused", 1200, 377)]:
        with pytest.raises(HandoffError, match=r"classic load balancer .* did not .*UnhealthyThreshold"):
            wait(until, web, attachment, classic, lines=(lines := []))
        assert f"of {of_group}s" in lines[0] and f"of {of_classic}s" in lines[1]


def test_a_classic_balancer_calls_a_draining_instance_in_service(aws, estate):
    web = estate.instance("web")
    classic, aws.seconds_to_drain = estate.classic(web), 3600
    estate.elb.deregister_instances_from_load_balancer(
        LoadBalancerName=estate.value(classic), Instances=[{"InstanceId": estate.value(web)}]
    )
    for until in ("healthy", "unused"):
        with pytest.raises(HandoffError, match=r"InService \(Instance deregistration currently in progress\)"):
            wait(until, web, classic, timeout=0)


def test_a_balancer_that_is_gone_is_drained_unless_the_account_is_wrong(estate):
    web, group = estate.instance("web"), estate.group("gone", listener=False)
    attachment, classic = estate.attach(group, web), estate.classic(web)
    estate.elbv2.delete_target_group(TargetGroupArn=estate.value(group))
    estate.elb.delete_load_balancer(LoadBalancerName=estate.value(classic))
    for membership in (attachment, classic):
        assert wait("unused", web, membership) == ""
        with pytest.raises(HandoffError, match="does not exist in eu-west-1"):
            wait("healthy", web, membership)
        foreign = json.loads(json.dumps([web, membership]).replace("123456789012", "210987654321"))
        with pytest.raises(HandoffError, match="account 210987654321, but the AWS credentials are for 123456789012"):
            wait("unused", *foreign)


def test_a_wait_outlasts_throttling(aws, estate, monkeypatch):
    web = estate.instance("web")
    attachment = estate.attach(estate.group("web"), web)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    aws.throttled = 8
    assert (wait("healthy", web, attachment), aws.throttled) == ("", 0)
