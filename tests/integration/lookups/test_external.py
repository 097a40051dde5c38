"""`handoff-terraform external`, and what the command shares."""

import json
import stat

import pytest
import yaml

from support.command import handoff_terraform
from support.environment import ROOT


def external(script, *flags, **options):
    return handoff_terraform("external", *flags, "--", "sh", "-c", script, **options)


def test_version_is_the_collection_s():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert handoff_terraform("--version").stdout == f"handoff-terraform {version}\n"


@pytest.mark.parametrize("arguments", [["--help"], ["external", "--help"], ["ecs-desired-count", "--help"]])
def test_starts_without_ansible_or_an_sdk(arguments):
    run = handoff_terraform(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.stdout.startswith("usage: handoff-terraform")
    assert "argparse" in imported
    assert not imported & {"ansible", "boto3", "hcl2"}


@pytest.mark.parametrize("text", ["", "\n\n", 'a > b && "c"\r\n\t\\n é \U0001f600 ${x} $(id)\n', "\ufeffmarked"])
def test_text_comes_back_exactly(text):
    assert external('printf %s "$TF_QUERY_THE_TEXT"', query={"the-text": text}).json == {"stdout": text}


def test_query_is_on_stdin_as_it_was_sent():
    assert external("cat", query=b'{"a":"\\u003e"}').json == {"stdout": '{"a":"\\u003e"}'}
    assert external("cat", query=b"").json == {"stdout": "{}"}


@pytest.mark.parametrize("value", ["x" * 200_000, "a\0b"], ids=["long", "nul"])
def test_value_that_no_variable_can_hold_is_still_on_stdin(value):
    run = external("cat", "--json", query={"odd": value})
    assert run.json == {"odd": value}
    assert "'odd' is on stdin only" in run.stderr


def test_variables_of_an_outer_query_are_dropped():
    assert external('printf %s "${TF_QUERY_OLD-unset}"', env={"TF_QUERY_OLD": "1"}).json == {"stdout": "unset"}


def test_arguments_reach_the_command_untouched():
    run = handoff_terraform("external", "--", "printf", "%s|", "--json", "--", "a b", "")
    assert run.json == {"stdout": "--json|--|a b||"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_spells_values_as_strings(tmp_path, encoding):
    text = '{"n": 7, "f": 1.10, "big": 12345678901234567890123, "t": true, "no": false, "null": null, "s": "é"}\r\n'
    (tmp_path / "out").write_bytes(text.encode(encoding))
    assert external("cat out", "--json", cwd=tmp_path).json == {
        "n": "7",
        "f": "1.10",
        "big": "12345678901234567890123",
        "t": "true",
        "no": "false",
        "null": "",
        "s": "é",
    }


@pytest.mark.parametrize(
    ("script", "flags", "query", "message"),
    [
        ("""echo '{"ok": 1, "ips": []}'""", ["--json"], {}, "a list at the key 'ips'"),
        ("""echo '{"tags": {}}'""", ["--json"], {}, "an object at the key 'tags'"),
        ("echo starting; echo {}", ["--json"], {}, "It printed: starting {}"),
        ("echo {}{}", ["--json"], {}, "It printed: {}{}"),
        ("echo []", ["--json"], {}, "it is a list"),
        ("true", ["--json"], {}, "It printed: nothing"),
        (r"printf 'ab\377'", [], {}, "not UTF-8 at byte 2"),
        ("echo half; echo why >&2; exit 3", [], {}, "why handoff-terraform: sh exited with status 3"),
        ("kill $$", [], {}, "ended by signal 15"),
        ("true", [], b"name=x", "The query on stdin is not a JSON object"),
        ("true", [], {"a-b": "1", "a_b": "2"}, "would both be TF_QUERY_A_B"),
        ("true", ["--log", "/"], {}, "Cannot write the log /"),
    ],
)
def test_failure_is_explained_and_gives_no_result(script, flags, query, message):
    run = external(script, *flags, query=query)
    assert (run.code, run.stdout) == (1, "")
    assert message in run.output
    assert "Traceback" not in run.stderr


def test_log_records_every_outcome_for_its_owner_alone(tmp_path):
    log = tmp_path / "external.log"
    log.touch(0o644)
    external("echo out; echo err >&2", "--log", log, query={"k": "v"})
    external("echo half; exit 3", "--log", log)
    handoff_terraform("external", "--log", log, "--", "sh script.sh")
    good, failed, absent = map(json.loads, log.read_text().splitlines())
    assert [good[key] for key in ("stdin", "stdout", "stderr", "status")] == ['{"k": "v"}', "out\n", "err\n", 0]
    assert (failed["stdout"], failed["status"]) == ("half\n", 3)
    assert "Cannot start 'sh script.sh'" in absent["error"]
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
