"""The last guard of the ECS count, on plans in the form that the AWS provider gives them."""

from functools import partial

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._desired_count.counts import Count
from ansible_collections.handoff.terraform.plugins.plugin_utils._desired_count.origins import (
    CountOrigins,
    count_inputs,
    remember_lookup,
)
from ansible_collections.handoff.terraform.plugins.plugin_utils._desired_count.plan_check import check_counts_kept
from support.sources import write

ABSENT = Count(2, None, "MISSING", "minimum", "mail", "shop", "eu-west-1")
LIVE = Count(2, 7, "ACTIVE", "maximum", "api", "shop", "eu-west-1")
FILES = {
    "main.tf": """
locals {
  twice = { api = var.n * 2 }
  other = var.m
}
resource "aws_ecs_service" "api" { desired_count = var.n }
resource "aws_ecs_service" "asked" { desired_count = data.external.n.result.desired_count }
resource "aws_ecs_service" "unrelated" {
  desired_count = local.other
  tags          = { n = var.n }
}
module "app" {
  source   = "./app"
  for_each = local.twice
  size     = each.value
}
module "far" { source = "a/b/aws" }
""",
    "app/main.tf": 'resource "aws_ecs_service" "this" { desired_count = var.size }',
}


def change(before, after, address="aws_ecs_service.api", name="api", **more):
    def side(count):
        return count and {"name": name, "cluster": "arn:aws:ecs:eu-west-1:1:cluster/shop", "desired_count": count}

    sides = {"before": side(before), "after": side(after), **more}
    return {"address": address, "mode": "managed", "type": "aws_ecs_service", "change": sides}


@pytest.fixture
def origins(tmp_path):
    write(tmp_path, FILES)
    return CountOrigins(partial(count_inputs, tmp_path, None))


def is_refused(origins, *changes, **plan):
    try:
        check_counts_kept({"resource_changes": changes, **plan}, origins)
    except HandoffError as error:
        return "from 7 tasks" in str(error)
    return False


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([change(7, 2)], True),
        ([change(7, 7, after_unknown={"desired_count": True})], True),
        ([change(7, 4, 'module.app["api"].aws_ecs_service.this')], True),
        ([change(7, 2, "module.far.aws_ecs_service.this")], True),
        ([change(7, None, "aws_ecs_service.old"), change(None, 2)], True),
        ([change(7, None, "aws_ecs_service.old", name="jobs"), change(None, 2)], False),
        ([change(7, 2, "aws_ecs_service.unrelated")], False),
        ([change(7, 8)], False),
    ],
)
def test_a_first_count_lowers_no_service_that_it_reaches(origins, changes, expected):
    origins.note("var.n", ABSENT)
    assert is_refused(origins, *changes) == expected


def test_a_services_own_count_may_be_cut_beside_a_new_service(origins):
    origins.note("var.n", ABSENT)
    origins.note("var.n", LIVE)
    assert not is_refused(origins, change(7, 2))


def test_an_import_is_not_lowered_to_the_count_of_another_service(origins):
    origins.note("var.n", LIVE._replace(cluster="staging"))
    assert is_refused(origins, change(7, 2, importing={"id": "shop/api"}))
    assert not is_refused(origins, change(7, 2))


@pytest.mark.parametrize(("value", "expected"), [(2, True), ("2", True), ({"api": 2}, True), (3, False)])
def test_a_variable_is_matched_with_the_lookup_by_its_value(origins, tmp_path, value, expected):
    remember_lookup(tmp_path, [ABSENT])
    origins.note_lookups(tmp_path)
    assert is_refused(origins, change(7, 2), variables={"n": {"value": value}}) == expected


@pytest.mark.parametrize(("count", "expected"), [(ABSENT, True), (LIVE, False)])
def test_the_plan_itself_holds_the_commands_answer(origins, count, expected):
    result = {name: str(value or "") for name, value in count._asdict().items()}
    asked = {
        "address": "data.external.n",
        "mode": "data",
        "type": "external",
        "name": "n",
        "values": {"result": result},
    }
    prior = {"values": {"root_module": {"resources": [asked]}}}
    assert is_refused(origins, change(7, 2, "aws_ecs_service.asked"), prior_state=prior) == expected
