"""Which notes on machines a record keeps."""

from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Contents, decode, encode
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.machines import (
    UNLISTED_KEPT,
    Census,
    Swap,
    drop_gone,
    find_note,
    make_swap,
)

DONE = {"done": "x"}


def finish(contents, machine, census):
    make_swap(contents, Swap(machine, "once/step", {}, DONE), census)
    drop_gone(contents, census)


def test_ten_thousand_replacements_leave_only_the_machines_that_exist():
    contents = Contents()
    finish(contents, "db", Census("a", 0, {"db"}, ()))
    for serial in range(1, 10_001):
        finish(contents, f"web{serial}", Census("a", serial, {"db", f"web{serial}"}, ()))
    assert list(decode(encode(contents), "").machines) == ["db", "web10000"]


def test_a_writer_with_an_older_or_an_empty_state_drops_nothing_but_a_new_lineage_does():
    contents = Contents()
    finish(contents, "new", Census("a", 5, {"new"}, ()))
    for census in (Census("a", 4, (), ()), Census("a", 5, (), ()), Census("", 0, (), ())):
        drop_gone(contents, census)
        assert find_note(contents, "new", "once/step") == DONE
    drop_gone(contents, Census("b", 1, (), ()))
    assert contents.machines == {}


def test_of_machines_that_no_state_holds_the_listed_and_the_latest_stay():
    contents, names = Contents(), [f"member{number}" for number in range(UNLISTED_KEPT + 50)]
    for name in names:
        finish(contents, name, Census("a", 1, (), {names[0], name}))
    drop_gone(contents, Census("a", 2, (), {names[0]}))
    assert list(contents.machines) == [names[0], *names[-UNLISTED_KEPT:]]


def test_a_swap_loses_to_an_earlier_one_and_an_empty_note_leaves_no_trace():
    contents, census = Contents(), Census("a", 1, {"web"}, ())
    finish(contents, "web", census)
    make_swap(contents, Swap("web", "once/step", {}, {"holder": "late"}), census)
    assert find_note(contents, "web", "once/step") == DONE
    make_swap(contents, Swap("web", "once/step", DONE, {}), census)
    assert contents.machines == {}
