"""Where a record lies, and what is sent to S3 and GCS to write it. test_backends.py has each backend's real server."""

import base64
import shutil

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Lease
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import acquire
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.places import NoPlaceForRecord
from support.backends import s3_arguments
from support.records import race, record_of
from support.sources import Log, backend_block, write
from support.terraform import Terraform
from support.web import Reply, forward, serve_web

KEY = base64.b64encode(b"k" * 32).decode()


def note(record):
    return record.change(lambda contents: contents.events.append({}))


def s3_error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode())


def through(url, arguments):
    return {"backend_type": "s3", "backend_config": arguments | {"endpoints": {"s3": url}}}


def test_one_of_twenty_gets_a_local_lease_and_no_workspace_appears(tmp_path):
    write(tmp_path, {"main.tf": ""})
    assert len(race(tmp_path, workspace="new")) == 1
    assert record_of(tmp_path).read().lease is None
    assert Terraform(tmp_path).run("workspace", "list").stdout.split() == ["*", "default"]


def test_every_clone_finds_the_same_record_in_a_folder_and_the_variable_wins(tmp_path):
    write(tmp_path, {"one/infra/main.tf": "", "one/unit/terragrunt.hcl": ""})
    write(tmp_path, {"one/unit/.terragrunt-cache/a/b/terraform.tfstate": ""})
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    (tmp_path / "two/unit/.terragrunt-cache/a").rename(tmp_path / "two/unit/.terragrunt-cache/c")
    for project in ("infra", "unit"):
        note(record_of(tmp_path / "one", project_path=project, record="../shared"))
        assert record_of(tmp_path / "two", tmp_path / "shared", project_path=project, record="no").read().events == [{}]


def test_a_terragrunt_unit_keeps_its_record_beside_its_state(tmp_path, moto):
    cache = {"version": 3, "backend": {"type": "s3", "config": s3_arguments(moto, "record-of-unit")}}
    write(tmp_path, {"terragrunt.hcl": "", ".terragrunt-cache/a/b/.terraform/terraform.tfstate": cache})
    note(record_of(tmp_path))
    record = record_of(tmp_path, backend_type="s3", backend_config=cache["backend"]["config"])
    assert (record.place, record.read().events) == ("s3://record-of-unit/shop/app.tfstate.handoff", [{}])


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ("", "record is empty"),
        (False, "takes the path of a folder"),
        ("s3://bucket/key", "takes the path of a folder"),
        ({"backend_type": "http"}, "cannot be 'http'"),
        ({"backend_type": "s3", "backend_config": {"bucket": "b"}}, "lacks key. Mend record.backend_config"),
        ({"backend_type": "s3", "backend_config": {"bucket": "b", "key": "k", "regoin": "r"}}, "mean 'region'"),
    ],
)
def test_a_wrong_record_option_is_refused(tmp_path, record, words):
    with pytest.raises(HandoffError, match=words):
        record_of(tmp_path, record=record)


@pytest.mark.parametrize(("kind", "arguments"), [("oss", {}), ("s3", {"bucket": "b", "key": "k", "no_proxy": "x"})])
def test_a_state_that_only_the_program_reads_has_no_place(tmp_path, kind, arguments):
    write(tmp_path, {"main.tf": backend_block(kind, arguments)})
    with pytest.raises(NoPlaceForRecord, match="`record: "):
        record_of(tmp_path)


@pytest.mark.parametrize(
    ("settings", "headers"),
    [
        ({"skip_s3_checksum": True}, {}),
        ({"encrypt": True}, {"server-side-encryption": "AES256"}),
        (
            {"encrypt": True, "kms_key_id": "alias/state", "acl": "bucket-owner-full-control"},
            {
                "server-side-encryption": "aws:kms",
                "server-side-encryption-aws-kms-key-id": "alias/state",
                "acl": "bucket-owner-full-control",
            },
        ),
        (
            {"encrypt": True, "sse_customer_key": KEY, "state_tags": {"team": "a b"}},
            {
                "server-side-encryption-customer-algorithm": "AES256",
                "server-side-encryption-customer-key": KEY,
                "tagging": "team=a%20b",
            },
        ),
    ],
)
def test_s3_is_written_with_the_settings_of_the_state(tmp_path, settings, headers):
    sent = []

    def answer(request):
        sent.append({name.lower(): value for name, value in request.headers.items()})
        return Reply() if request.method == "PUT" else s3_error(404, "NoSuchKey")

    with serve_web(answer) as url:
        arguments = {"bucket": "b", "key": "k", "region": "us-east-1", "use_path_style": True}
        note(record_of(tmp_path, **through(url, arguments | settings)))
    amazons = {name[6:]: value for name, value in sent[-1].items() if name.startswith("x-amz-")}
    assert {name: value for name, value in amazons.items() if not name.endswith(("date", "sha256", "md5"))} == headers


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (s3_error(403, "AccessDenied"), "s3:PutObject on arn:aws:s3:::refusing/shop/app.tfstate.handoff"),
        (s3_error(501, "NotImplemented"), "lack conditional writes.*`record: "),
    ],
)
def test_a_refused_write_to_s3_gives_the_fix(tmp_path, moto, refusal, words):
    with (
        serve_web(lambda request: refusal if request.method == "PUT" else forward(request, moto)) as url,
        pytest.raises(NoPlaceForRecord, match=words),
    ):
        acquire(record_of(tmp_path, **through(url, s3_arguments(moto, "refusing"))), Lease("a"), wait=0, log=Log())


def test_a_denied_read_of_s3_counts_as_no_record_only_if_the_listing_shows_none(tmp_path, moto):
    arguments, may_list = s3_arguments(moto, "state-key-only"), True

    def answer(request):
        return forward(request, moto) if may_list and "prefix" in request.query else s3_error(403, "AccessDenied")

    with serve_web(answer) as url:
        record = record_of(tmp_path, **through(url, arguments))
        assert record.read().events == []
        may_list = False
        with pytest.raises(NoPlaceForRecord, match="s3:ListBucket on arn:aws:s3:::state-key-only,"):
            record.read()
        may_list = True
        note(record_of(tmp_path, **through(moto, arguments)))
        with pytest.raises(NoPlaceForRecord, match=r"s3:GetObject .*app\.tfstate\.handoff"):
            record.read()


def test_a_login_that_runs_out_is_renewed_within_the_request(tmp_path, moto):
    expired = []
    with serve_web(lambda request: expired.pop() if expired else forward(request, moto)) as url:
        record = record_of(tmp_path, **through(url, s3_arguments(moto, "expiring")))
        note(record)
        expired.append(s3_error(400, "ExpiredToken"))
        assert (record.read().events, expired) == ([{}], [])


def test_a_write_that_the_sdk_repeats_after_a_lost_answer_counts_once(tmp_path, moto):
    lost = [s3_error(503, "SlowDown")]

    def answer(request):
        reply = forward(request, moto)
        return lost.pop() if lost and request.method == "PUT" else reply

    with serve_web(answer) as url:
        record = record_of(tmp_path, **through(url, s3_arguments(moto, "lost-answer")))
        assert (note(record).events, record.read().events, lost) == ([{}], [{}], [])


def test_gcs_is_written_with_the_key_of_the_state_and_a_denial_gives_the_fix(tmp_path):
    sent = []

    def answer(request):
        sent.append(request)
        return Reply(403 if request.method == "POST" else 404, {})

    with serve_web(answer) as url:
        arguments = {"bucket": "b", "access_token": "gcs-dummy", "storage_custom_endpoint": f"{url}/storage/v1/"}
        for key in ({"encryption_key": KEY}, {"kms_encryption_key": "projects/p/cryptoKeys/k"}):
            with pytest.raises(HandoffError, match=r"storage\.objects\.create"):
                note(record_of(tmp_path, backend_type="gcs", backend_config=arguments | key))
    own, *_, managed = (request for request in sent if request.method == "POST")
    assert (own.headers["X-Goog-Encryption-Key"], managed.query["kmsKeyName"]) == (KEY, "projects/p/cryptoKeys/k")
