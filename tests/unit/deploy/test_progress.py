"""The progress files of earlier releases, as they wrote them."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ledger import Ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Phase, Way
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.progress import read_progress
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.identity import Identity
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Resource

RESOURCES = {f"vm.{name}": Resource("", True, "vm", name, None, {"id": name}) for name in "abc"}
A, B, C = (Identity.of(one.attributes, (), False) for one in RESOURCES.values())
GONE = Identity.of({"id": "gone", "image": "1"}, [("image",)], False)
EMPTY = {"version": 2, "lineage": "one", "plan": "", "begun": {}, "forced": {}} | {
    name: [] for name in ("addresses", "updated", "on_trial", "in_place", "passed", "requested", "spent")
}


@pytest.fixture
def take_over(tmp_path):
    def read(*files, lineage="one"):
        paths = [tmp_path / f"{number}.json" for number in range(len(files))]
        for path, content in zip(paths, files, strict=True):
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        return Ledger(json.loads(json.dumps(read_progress(paths, lineage, RESOURCES))))

    return read


def flags(life):
    return {name for name, value in life._asdict().items() if value is True}


def test_version_1_lists_the_machines_that_are_not_configured(take_over):
    lives = take_over({"version": 1, "addresses": ["vm.a", "vm.gone"]}).lives
    assert {address: (life.phase, flags(life), life.old) for address, life in lives.items()} == {
        "vm.a": (Phase.UNCONFIGURED, {"is_new"}, A),
        "vm.gone": (Phase.UNCONFIGURED, {"is_new"}, None),
    }


@pytest.mark.parametrize(
    ("sets", "phase", "way", "expected"),
    [
        ("addresses", Phase.UNCONFIGURED, Way.REPLACE, {"is_new"}),
        ("updated", Phase.UNCONFIGURED, Way.UPDATE, {"is_updated"}),
        ("addresses updated", Phase.UNCONFIGURED, Way.REPLACE, {"is_new"}),
        ("on_trial", Phase.DRAINING, Way.REPLACE, {"in_batch", "drained"}),
        ("on_trial in_place", Phase.DRAINING, Way.UPDATE, {"in_batch", "drained"}),
        ("on_trial addresses", Phase.UNCONFIGURED, Way.REPLACE, {"in_batch", "is_new"}),
        ("on_trial in_place updated", Phase.UNCONFIGURED, Way.UPDATE, {"in_batch", "is_updated"}),
        ("on_trial addresses passed", Phase.UNCONFIGURED, Way.REPLACE, {"in_batch", "is_new"}),
        ("addresses passed", Phase.PASSED, Way.REPLACE, {"is_new"}),
        ("updated passed", Phase.PASSED, Way.UPDATE, {"is_updated"}),
    ],
)
def test_the_sets_of_version_2_become_a_phase(take_over, sets, phase, way, expected):
    (life,) = take_over(EMPTY | {name: ["vm.a"] for name in sets.split()}).lives.values()
    assert (life.phase, life.way, flags(life), life.old) == (phase, way, expected, A)


def test_a_change_that_was_begun_keeps_the_object_that_was_there_before(take_over):
    lives = take_over(EMPTY | {"begun": {"vm.a": GONE, "vm.b": None}, "on_trial": ["vm.a"]}).lives
    assert {address: (life.phase, life.old, life.in_batch) for address, life in lives.items()} == {
        "vm.a": (Phase.CHANGING, GONE, True),
        "vm.b": (Phase.CHANGING, None, False),
    }


def test_an_approved_plan_stays_begun(take_over):
    record = take_over(EMPTY | {"plan": "p1", "spent": ["vm.a", "bucket.logs"]})
    assert (record.plan, record.has_ended, record.spent, record.lives) == ("p1", False, {"vm.a", "bucket.logs"}, {})


def test_only_the_replacements_that_are_left_are_made(take_over):
    requested = list(RESOURCES)
    record = take_over(EMPTY | {"requested": requested, "spent": ["vm.a"], "begun": {"vm.b": GONE}})
    assert record.to_replace(requested, RESOURCES) == ["vm.c"]
    assert take_over(EMPTY | {"forced": {"vm.a": GONE, "vm.b": B}}).to_replace([], RESOURCES) == ["vm.b"]


def test_files_of_both_versions_add_up(take_over):
    newer = EMPTY | {"plan": "p1", "on_trial": ["vm.b"], "updated": ["vm.c"]}
    record = take_over({"version": 1, "addresses": ["vm.a", "vm.c"]}, newer)
    assert record.plan == "p1"
    assert {address: flags(life) for address, life in record.lives.items()} == {
        "vm.a": {"is_new"},
        "vm.b": {"in_batch", "drained"},
        "vm.c": {"is_new"},
    }


def test_the_progress_of_another_state_is_never_used(take_over):
    unfinished = EMPTY | {"addresses": ["vm.a"]}
    with pytest.raises(HandoffError, match="another state"):
        take_over(unfinished, lineage="two")
    assert take_over(unfinished, lineage="").events == []
    assert take_over(EMPTY | {"plan": "p1", "spent": ["vm.a"]}, lineage="two").events == []


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        "{}",
        '{"version": 3}',
        '{"version": 2, "unknown": 1}',
        '{"version": 1, "addresses": 1}',
        '{"version": 2, "begun": {"vm.a": ["d1"]}}',
    ],
)
def test_a_damaged_file_is_an_error(take_over, content):
    with pytest.raises(HandoffError, match=r"0\.json is damaged"):
        take_over(content)


def test_a_file_that_cannot_be_read_is_an_error(tmp_path):
    with pytest.raises(HandoffError, match=r"Cannot read .*: Is a directory"):
        read_progress([tmp_path], "one", RESOURCES)
