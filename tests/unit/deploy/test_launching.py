"""What a launch sets aside, holds and refuses, for resources as the AWS provider plans them."""

from dataclasses import replace

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.changes import Change, ChangeKind
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.holding import Holding, matches
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.launching import Launching
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ownership import Ownership
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.aside import (
    FAILED,
    OLD,
    aside_address,
    home_address,
)

WEB = "aws_instance.web[0]"


def instance(key=0, *, needs=(), kind=ChangeKind.REPLACE, **values):
    return Change(
        f"aws_instance.web[{key}]",
        kind,
        before={"id": f"i-{key}", "private_ip": f"10.0.0.{key}", **values} if kind is not ChangeKind.CREATE else {},
        after=values,
        unknown={name: True for name in ("id", "private_ip") if name not in values},
        creates_first=True,
        depends_on=frozenset(needs),
    )


def follower(address, kind=ChangeKind.REPLACE, *, of="i-0", needs=(), **values):
    before = {"id": f"id-of-{address}", "of": of, **values}
    return Change(address, kind, before, values, {"of": True}, depends_on=frozenset(["aws_instance.web", *needs]))


def rules(*changes, hold=()):
    changes = {change.address: change for change in changes}
    ownership = Ownership(changes, [address for address in changes if address.startswith("aws_instance.")])
    holding = Holding(ownership, hold)
    return holding, Launching(ownership, holding, changes)


MEMBER = follower("aws_lb_target_group_attachment.web[0]")
ADDRESS = follower("aws_eip_association.web[0]")
OWN_RECORD = follower("aws_route53_record.own[0]", ChangeKind.UPDATE, of="10.0.0.0")
SHARED_RECORD = follower("aws_route53_record.all", ChangeKind.UPDATE, of=["10.0.0.0", "10.0.0.1"])
ALARM = follower("aws_cloudwatch_metric_alarm.web[0]", ChangeKind.UPDATE)
FILE = follower("local_file.notes[0]")
ALL = (instance(0), instance(1), MEMBER, ADDRESS, OWN_RECORD, SHARED_RECORD, ALARM, FILE)


def addresses(*changes):
    return {change.address for change in changes}


def test_a_machine_s_own_record_and_address_are_held_only_while_the_old_one_can_serve():
    holding, _ = rules(*ALL)
    assert set(holding.held(WEB, beside_old=True)) == addresses(MEMBER, ADDRESS, OWN_RECORD, SHARED_RECORD)
    assert set(holding.held(WEB, beside_old=False)) == addresses(MEMBER, SHARED_RECORD)


def test_the_last_pattern_counts_and_what_depends_on_a_held_resource_waits_too():
    after = follower("aws_ssm_parameter.ready[0]", needs=["aws_cloudwatch_metric_alarm.web"])
    holding, _ = rules(*ALL, after, hold=["aws_cloudwatch_*", "!aws_route53_record.*", "aws_route53_record.own"])
    assert set(holding.held(WEB, beside_old=False)) == addresses(MEMBER, OWN_RECORD, ALARM, after)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("module.app", True),
        ('module.app["a"].x_y.z', True),
        ("!module.app.x_y.z", True),
        ("*.z", True),
        ("module.ap", False),
        ('module.app["b"]', False),
        ("x_y.z", False),
    ],
)
def test_a_pattern_may_leave_out_keys_or_name_a_module(pattern, expected):
    assert matches(pattern, 'module.app["a"].x_y.z[0]') is expected


def test_only_what_can_exist_twice_is_set_aside():
    parts = rules(*ALL)[1].parts(WEB, {})
    assert (parts.aside, parts.traffic) == ({WEB: 0, MEMBER.address: 1}, (MEMBER.address,))
    assert set(parts.followers) == addresses(ADDRESS, OWN_RECORD, SHARED_RECORD, ALARM, FILE)
    assert list(rules(*ALL)[1].obstacles(WEB)) == []


def test_what_only_a_trigger_replaces_would_have_the_same_name_and_so_is_not_set_aside():
    named = replace(follower("aws_ssm_parameter.note[0]", of="nothing"), reason="replace_by_triggers")
    member = replace(MEMBER, reason="replace_by_triggers", replace_paths=(("target_id",),))
    parts = rules(instance(), named, member)[1].parts(WEB, {})
    assert (set(parts.aside), parts.followers) == ({WEB, member.address}, {})


@pytest.mark.parametrize(
    ("changes", "claim"),
    [
        ([instance(private_ip="10.0.0.9")], "private_ip"),
        (
            [instance(network_interface=[{"network_interface_id": "eni-1"}])],
            "network_interface[0].network_interface_id",
        ),
        (
            [instance(), follower("aws_volume_attachment.data", volume_id="vol-1")],
            "volume_id of aws_volume_attachment.data",
        ),
    ],
)
def test_a_fixed_address_or_disk_is_refused(changes, claim):
    (obstacle,) = rules(*changes)[1].obstacles(WEB)
    assert obstacle.startswith(f"{WEB} has what only one machine can have: {claim}. Let each machine get its own")


def test_a_new_machine_cannot_come_first_if_it_needs_the_address_of_one_that_goes():
    new = instance(1, kind=ChangeKind.CREATE, private_ip="10.0.0.9")
    leaving = instance(0, kind=ChangeKind.DESTROY, private_ip="10.0.0.9")
    assert list(rules(new, leaving)[1].creation_obstacles(new.address, [leaving])) == [
        f"{new.address} needs the private_ip of {WEB}. Remove that machine first"
    ]


@pytest.mark.parametrize(
    ("address", "aside"),
    [
        ("a.b", "a.b%s"),
        ("module.m[0].a.b[1]", "module.m[0].a.b%s[1]"),
        ('module.m["x"].a.b', 'module.m["x"].a.b%s'),
        (r'a.b["x\"[0]_handoff_old"]', r'a.b%s["x\"[0]_handoff_old"]'),
    ],
)
@pytest.mark.parametrize("suffix", [OLD, FAILED])
def test_an_object_is_set_aside_by_its_name_whatever_its_keys(address, aside, suffix):
    assert (aside_address(address, suffix), home_address(aside % suffix)) == (aside % suffix, address)
    assert home_address(address) == address
