"""The record and the lease, on a store in memory that can fail as servers do."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Contents, Lease
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import acquire, new_lease, release
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.record import LeaseLost, Record
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.store import NoAnswer, NoPlaceForRecord, Store
from support.sources import Log

ANN = Lease("a", "ann@one", "2026-01-01T00:00:00Z", "abc123", "job-7")
BOB = Lease("b", "bob@two")


class Memory(Store):
    place = "memory"

    def __init__(self, data=None):
        self.data, self.version, self.faults = data, None if data is None else 0, []

    def read(self):
        return None if self.data is None else (self.data, self.version)

    def honours(self, version):
        return version == self.version

    def write(self, data, version):
        def carry_out():
            if allowed := self.honours(version):
                self.data, self.version = data, (self.version or 0) + 1
            return allowed

        return self.faults.pop(0)(carry_out) if self.faults else carry_out()


class Clock:
    """Time that passes only in sleep. `meanwhile` is what others do then."""

    now = 0

    def meanwhile(self):
        pass

    def sleep(self, seconds):
        self.now += seconds
        self.meanwhile()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("time.sleep", clock.sleep)
    monkeypatch.setattr("time.monotonic", lambda: clock.now)
    return clock


def add(name):
    return lambda contents: contents.events.append({"name": name})


def names(record):
    return [event["name"] for event in record.read().events]


def held_by(lease):
    record = Record(Memory())
    acquire(record, lease, wait=0, log=Log())
    return record


def test_reading_and_an_edit_that_changes_nothing_create_no_record():
    record = Record(store := Memory())
    release(record, "a")
    assert (record.read(), store.data) == (Contents(), None)


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("answer", ["none", "refusal"])
def test_an_edit_is_applied_once_whatever_becomes_of_the_answer(arrives, answer):
    record = Record(store := Memory())

    def fault(carry_out):
        if arrives:
            carry_out()
        record.change(add("theirs"))
        if answer == "none":
            raise NoAnswer("Silence.")
        return False

    store.faults = [fault]
    record.change(add("ours"))
    assert sorted(names(record)) == ["ours", "theirs"]


def test_a_write_whose_fate_cannot_be_told_is_not_repeated():
    record = Record(store := Memory())

    def fault(carry_out):
        carry_out()
        for _ in range(150):
            record.change(add("theirs"))
        raise NoAnswer("Silence.")

    store.faults = [fault]
    with pytest.raises(NoAnswer):
        record.change(add("ours"))
    assert names(record).count("ours") == 1


def test_the_size_does_not_grow_with_the_number_of_deployments():
    record, sizes = Record(store := Memory()), []
    for _ in range(80):
        acquire(record, ANN, wait=0, log=Log())
        release(record, ANN.holder)
        sizes.append(len(store.data))
    assert sizes[-1] == sizes[-20] < 2000


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is damaged"),
        (b'{"version": 1, "lea', "is damaged"),
        (b"[1]", "is damaged"),
        (b'{"version": "1", "lease": null}', "is damaged"),
        (b'{"version": 1, "lease": null, "events": {}}', "is damaged"),
        (b'{"version": 1, "lease": null, "more": 1}', "is damaged"),
        (b'{"version": 1, "lease": {"holder": "a", "term": "long"}}', "is damaged"),
        (b'{"version": 1, "lease": null, "machines": []}', "is damaged"),
        (
            b'{"version": 1, "lease": null, "machines": {"a": {"seen": [], "notes": {"once": {"done": 1}}}}}',
            "damaged",
        ),
        (b'{"version": 2}', "a newer release"),
    ],
)
def test_a_damaged_or_newer_record_is_never_overwritten(data, words):
    store = Memory(data)
    with pytest.raises(HandoffError, match=words):
        acquire(Record(store), ANN, wait=0, log=Log())
    assert store.data == data


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_that_an_editor_saved_opens(encoding):
    text = json.dumps({"version": 1, "lease": None, "events": [{"name": "é"}]}, indent=1).replace("\n", "\r\n")
    assert names(Record(Memory(text.encode(encoding)))) == ["é"]


@pytest.mark.parametrize("ignored", ["if-match", "if-none-match"])
def test_a_store_that_ignores_either_condition_is_refused(ignored):
    record = Record(store := Memory())
    store.honours = lambda version: version == store.version or (version is None) == (ignored == "if-none-match")
    with pytest.raises(NoPlaceForRecord, match=r"ignores the conditions.*`record: "):
        acquire(record, ANN, wait=0, log=Log())
    assert record.read() == Contents()


@pytest.mark.parametrize("wait", [0, 300])
def test_a_living_holder_is_named_once_the_wait_is_over(clock, wait):
    record = held_by(ANN)
    clock.meanwhile = lambda: clock.now % 5 or record.change(lambda _: None, holder="a")
    message = "ann@one, since 2026-01-01T00:00:00Z, commit abc123, job job-7.*handoff_lease_timeout"
    with pytest.raises(HandoffError, match=message):
        acquire(record, BOB, wait=wait, log=Log())
    assert (clock.now, record.read().lease.holder) == (max(wait, 5), "a")


def test_a_released_lease_is_taken_at_once_and_a_holder_may_acquire_again(clock):
    record = held_by(ANN)
    clock.meanwhile = lambda: release(record, "a")
    for _ in range(2):
        assert (acquire(record, BOB, wait=0, log=Log()).lease.holder, clock.now) == ("b", 1)


def test_a_dead_holder_is_waited_out_for_its_own_term_and_changes_nothing_more(clock):
    record = held_by(ANN._replace(term=120))
    assert (acquire(record, BOB, wait=0, log=Log()).lease, clock.now) == (BOB, 120)
    with pytest.raises(LeaseLost, match="bob@two"):
        record.change(add("late"), holder="a")
    release(record, "a")
    assert record.read() == Contents(lease=BOB)


@pytest.mark.parametrize(
    ("variables", "job"),
    [
        (
            {"GITHUB_SERVER_URL": "https://git.test", "GITHUB_REPOSITORY": "a/b", "GITHUB_RUN_ID": "7"},
            "https://git.test/a/b/actions/runs/7",
        ),
        ({"CI_JOB_URL": "https://git.test/{jobs}/7"}, "https://git.test/{jobs}/7"),
        ({"JOB_ID": "7", "AWX_HOST": ""}, "7"),
        ({}, ""),
    ],
)
def test_a_lease_names_the_job(variables, job, tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    lease = new_lease({"CI_COMMIT_SHA": "f" * 40, **variables}, tmp_path)
    assert (lease.job, lease.commit, lease.term) == (job, "f" * 12, 60)
