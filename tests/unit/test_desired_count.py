"""What moto does not do as AWS does, with botocore's Stubber; and options that must be refused."""

from pathlib import Path
from unittest.mock import Mock

import pytest
from botocore.stub import Stubber

from ansible_collections.handoff.terraform.plugins.plugin_utils._aws.session import Login, Session
from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._desired_count.counts import desired_counts
from ansible_collections.handoff.terraform.plugins.plugin_utils._desired_count.options import read_options


@pytest.fixture(scope="module")
def clients():
    session = Session(Login(region="eu-west-1"))
    return {name: session.client(name) for name in ("ecs", "application-autoscaling")}


@pytest.fixture
def ecs(clients, monkeypatch):
    monkeypatch.setattr(Session, "client", lambda self, name, **_: clients[name])
    with Stubber(clients["ecs"]) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


def counts(*terms, **options):
    checked = read_options({"cluster": "shop", "minimum": 2, **options})
    return [count.desired_count for count in desired_counts(terms, checked, Path(), Mock())]


def service(name="api", status="ACTIVE", count=7, **more):
    return {"serviceName": name, "status": status, "desiredCount": count, **more}


def test_batches_of_ten_come_back_in_order(ecs):
    names = [str(number) for number in range(10, 33)]
    for batch in (names[:10], names[10:20], names[20:]):
        answer = {"services": [service(name, count=int(name)) for name in reversed(batch)]}
        ecs.add_response("describe_services", answer, {"cluster": "shop", "services": batch})
    assert counts(*names, "10") == [*range(10, 33), 10]


@pytest.mark.parametrize(
    ("services", "expected"),
    [([service(status="DRAINING")], 2), ([service(count=5), service(status="INACTIVE")], 5)],
)
def test_only_an_active_service_has_a_count(ecs, services, expected):
    ecs.add_response("describe_services", {"services": services})
    assert counts("api") == [expected]


def test_a_purged_service_does_not_take_its_batch_with_it(ecs):
    ecs.add_client_error("describe_services", "ServiceNotFoundException")
    ecs.add_client_error("describe_services", "ServiceNotFoundException")
    ecs.add_response("describe_services", {"services": [service()]}, {"cluster": "shop", "services": ["api"]})
    assert counts("gone", "api") == [2, 7]


@pytest.mark.parametrize(
    "code", ["AccessDeniedException", "ExpiredTokenException", "ThrottlingException", "ServerException"]
)
def test_a_refusal_is_never_a_number(ecs, code):
    ecs.add_client_error("describe_services", code)
    with pytest.raises(HandoffError, match=f"api in the ECS cluster shop.*{code}"):
        counts("api", default=1)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"services": [service(schedulingStrategy="DAEMON")]}, "is a DAEMON"),
        ({"failures": [{"arn": "arn:aws:ecs:eu-west-1:1:service/api", "reason": "INTERNAL"}]}, "reason INTERNAL"),
        ({"services": [service(status="PAUSED")]}, "neither a count"),
        ({"services": [{"serviceName": "api", "status": "ACTIVE"}]}, "neither a count"),
        ({}, "neither a count"),
    ],
)
def test_an_odd_answer_is_never_a_number(ecs, answer, message):
    ecs.add_response("describe_services", answer)
    with pytest.raises(HandoffError, match=message):
        counts("api", default=1)


def test_bounds_that_cannot_be_read_are_an_error(ecs, clients):
    ecs.add_response("describe_services", {"services": [service()]})
    with Stubber(clients["application-autoscaling"]) as scaling:
        scaling.add_client_error("describe_scalable_targets", "AccessDeniedException")
        with pytest.raises(HandoffError, match=r"autoscaling bounds.*denied"):
            counts("api", autoscaling_bounds="true")


@pytest.mark.parametrize(
    ("term", "options", "message"),
    [
        ("api", {"minimum": -1}, "whole number"),
        ("api", {"default": 2.5}, "whole number"),
        ("api", {"default": True}, "whole number"),
        ("api", {"maximum": 1}, "above maximum"),
        ("api", {"must_exist": "ture"}, "true or false"),
        ("api", {"profile": "p", "access_key": "a", "secret_key": "s"}, "either profile"),
        ("api", {"region": "a", "aws_region": "b"}, "given twice"),
        ("api", {"cluster": "shop\n"}, "name or the ARN"),
        ("api,worker", {}, "not an ECS service"),
        ("aws_instance.api", {}, "not an ECS service"),
        ("", {}, "not an ECS service"),
    ],
)
def test_bad_input_is_refused_before_any_call(ecs, term, options, message):
    with pytest.raises(HandoffError, match=message):
        counts(term, **options)
