import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.expressions import (
    Undecided,
    parse_expression,
)

SCOPE = {"tags": {"Role": "web", "List": "[1]", "items": "x"}, "disks": [7]}


def test_what_an_expression_mentions():
    expression = parse_expression("tags.Role ~ tags['Site'] if size else 1", "compose")
    assert (expression.names, expression.words, expression.path) == ({"tags", "size"}, {"Role", "Site"}, ())


@pytest.mark.parametrize(("text", "value"), [("tags.Role", "web"), ("tags['List']", "[1]"), ("disks[0]", 7)])
def test_a_plain_path_is_followed(text, value):
    assert parse_expression(text, "compose").follow(SCOPE, keeps_types=True) == value


@pytest.mark.parametrize("text", ["tags.items", "tags.Role | upper", "other.a", "disks.a", "tags.List", "disks[0]"])
def test_what_an_older_ansible_might_read_otherwise_is_left_to_it(text):
    with pytest.raises(Undecided):
        parse_expression(text, "compose").follow(SCOPE, keeps_types=False)
