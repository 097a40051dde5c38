"""The variables that `handoff_ecs_services` sets, against moto."""

import json
from unittest.mock import Mock

import boto3
import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._desired_count.variables import live_counts
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import read_source_options
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import read_states

REGION = "eu-north-1"
ACCOUNT = f"arn:aws:ecs:{REGION}:123456789012"
LIVE = {"api": 7, "jobs": 0, "deleted": 9}


def recorded(name, keys, module=None):
    """A service in state. `keys` maps each instance's key to its name in ECS."""
    instances = [
        {"index_key": key, "attributes": {"id": f"{ACCOUNT}:service/counts/{service}"}} for key, service in keys.items()
    ]
    return {"module": module, "mode": "managed", "type": "aws_ecs_service", "name": name, "instances": instances}


BOTH = [recorded("svc", {"api": "api", "jobs": "jobs"})]


def project(variable="type = map(number)", for_each='toset(["api", "jobs"])'):
    return f'variable "n" {{\n{variable}\n}}\nresource "aws_ecs_service" "svc" {{\n  for_each = {for_each}\n}}\n'


def write_state(folder, resources):
    folder.mkdir(exist_ok=True)
    (folder / "terraform.tfstate").write_text(json.dumps({"version": 4, "resources": resources}))


@pytest.fixture(scope="module")
def cluster(moto):
    ecs = boto3.client("ecs", REGION, endpoint_url=moto)
    ecs.create_cluster(clusterName="counts")
    ecs.register_task_definition(family="app", containerDefinitions=[{"name": "app", "image": "app", "memory": 128}])
    for name, count in LIVE.items():
        ecs.create_service(cluster="counts", serviceName=name, taskDefinition="app", desiredCount=count)
    ecs.delete_service(cluster="counts", service="deleted", force=True)
    return moto


@pytest.fixture
def count(cluster, tmp_path, monkeypatch):
    """Return the value of the variable `n`. Without resources, it is a first deployment."""
    monkeypatch.setenv("AWS_URL", cluster)

    def count(entry, configuration="", resources=None, given=None, **options):
        (tmp_path / "main.tf").write_text(configuration)
        write_state(tmp_path, resources or [])
        ((source, state),) = read_states(read_source_options({}, tmp_path), Mock())
        variables = {} if given is None else {"n": given}
        values, count.origins = live_counts({"n": entry}, source, state, variables, count.log, **options)
        return values["n"]

    count.log = Mock()
    return count


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (f"{ACCOUNT}:service/counts/api", 7),
        ({"service": "api", "cluster": "counts", "aws_region": REGION, "maximum": "5"}, 5),
        ('aws_ecs_service.svc["jobs"]', 0),
        ({"service": 'aws_ecs_service.svc["new"]', "minimum": 2}, 2),
    ],
)
def test_one_service_gives_a_number(count, entry, expected):
    assert count(entry, project("type = number", 'toset(["api", "jobs", "new"])'), BOTH) == expected


@pytest.mark.parametrize("variable", ["type = number", 'type = "string"', "default = 1", ""])
def test_the_only_instance_of_a_for_each_gives_a_number_unless_a_map_is_wanted(count, variable):
    assert count("aws_ecs_service.svc", project(variable), [recorded("svc", {"api": "api"})]) == 7


def test_an_entry_may_name_another_state(count, tmp_path):
    write_state(tmp_path / "other", [recorded("far", {None: "api"})])
    (tmp_path / "other/main.tf").touch()
    assert count({"service": "aws_ecs_service.far", "project_path": "other"}) == 7


@pytest.mark.parametrize("variable", ["type = map(number)", "type = any", "default = {}", ""])
def test_a_for_each_service_fills_a_map(count, variable):
    assert count("aws_ecs_service.svc", project(variable), BOTH) == {"api": 7, "jobs": 0}


def test_a_first_deployment_keeps_the_counts_that_the_user_wrote(count):
    configuration = project("default = { api = 3, jobs = 1 }", "var.n")
    assert count("aws_ecs_service.svc", configuration) == {"api": 3, "jobs": 1}
    assert count({"service": "aws_ecs_service.svc", "minimum": 2}, configuration) == {"api": 3, "jobs": 2}


def test_a_map_that_drives_for_each_still_adds_and_removes_services(count):
    counts = count("aws_ecs_service.svc", project(for_each="var.n"), BOTH, given={"api": 1, "new": 4})
    assert counts == {"api": 7, "new": 4}


def test_a_service_that_was_deleted_by_hand_starts_anew(count):
    resources = [recorded("svc", {"api": "deleted", "jobs": "deleted"})]
    counts = count({"service": "aws_ecs_service.svc", "default": 2}, project(), resources, given={"api": 3})
    assert counts == {"api": 3, "jobs": 2}


def service(name, *arguments):
    return "\n".join([f'resource "aws_ecs_service" "{name}" {{', *arguments, "}\n"])


def block(kind, **arguments):
    return "\n".join([f"{kind} {{", *(f"{name.rstrip('_')} = {value}" for name, value in arguments.items()), "}\n"])


OLD = [recorded("old", {None: "api"})]
NEW = "aws_ecs_service.new"
PROVIDERS = block('provider "aws"', region='"us-east-1"') + block('provider "aws"', alias='"eu"', region=f'"{REGION}"')


@pytest.mark.parametrize("address", [NEW, "aws_ecs_service.old"])
def test_a_service_is_followed_to_its_new_address(count, address):
    configuration = service("new") + block("moved", from_="aws_ecs_service.old", to=NEW)
    assert count({"service": address, "minimum": 2}, configuration, OLD) == 7


def test_a_map_follows_services_to_their_new_keys(count):
    moves = [
        block("moved", from_="aws_ecs_service.old", to='aws_ecs_service.svc["web"]'),
        block("moved", from_="aws_ecs_service.svc[0]", to='aws_ecs_service.svc["cron"]'),
    ]
    configuration = project(for_each='toset(["web", "cron", "new"])') + "".join(moves)
    counts = count(
        {"service": "aws_ecs_service.svc", "default": 2}, configuration, [*OLD, recorded("svc", {0: "jobs"})]
    )
    assert counts == {"web": 7, "cron": 0, "new": 2}


@pytest.mark.parametrize(
    ("arguments", "source"),
    [
        ([f'region = "{REGION}"'], {"id": '"counts/api"'}),
        (["provider = aws.eu"], {"id": '"${var.cluster}/api"'}),
        ([], {"id": f'"counts/api@{REGION}"'}),
        ([], {"id": f'"{ACCOUNT}:service/counts/api"'}),
        ([], {"identity": f'{{ cluster = "counts", name = "api", region = "{REGION}" }}'}),
    ],
)
def test_an_import_is_followed_in_its_own_region(count, tmp_path, arguments, source):
    (tmp_path / "prod.tfvars").write_text('cluster = "counts"')
    configuration = 'variable "cluster" { default = "test" }\n' + PROVIDERS + service("new", *arguments)
    configuration += block("import", to=NEW, **source) + block("removed", from_="aws_ecs_service.old")
    assert count({"service": NEW, "minimum": 2}, configuration, OLD, variables_files=[tmp_path / "prod.tfvars"]) == 7


def test_imports_with_for_each_fill_a_map_of_modules(count, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.tf").write_text(service("this"))
    keys, address = 'toset(["api", "jobs"])', "module.app.aws_ecs_service.this"
    imports = {
        "for_each": f"${{{keys}}}",
        "to": "module.app[each.key].aws_ecs_service.this",
        "id": "counts/${each.key}",
    }
    (tmp_path / "imports.tf.json").write_text(json.dumps({"import": [imports]}))
    call = block('module "app"', source='"./app"', for_each="var.n", providers="{ aws = aws.eu }")
    counts = count(address, 'variable "n" {}\n' + PROVIDERS + call, given={"api": 1, "jobs": 1, "new": 3})
    assert counts == {"api": 7, "jobs": 0, "new": 3}


def test_a_map_starts_from_the_value_that_terraform_would_read(count, tmp_path):
    (tmp_path / "terraform.tfvars").write_text("n = { api = 1, new = 4 }")
    configuration = project("default = { jobs = 1 }", "local.all") + "locals { all = var.n }"
    assert count("aws_ecs_service.svc", configuration, BOTH) == {"api": 7, "new": 4}


BY_NAME = {"cluster": "counts", "region": REGION, "minimum": 2}
KEPT = service("old", 'name = "api"')


@pytest.mark.parametrize(
    ("entry", "configuration", "message"),
    [
        ({"service": "aws_ecs_service.odl"}, KEPT, "has no aws_ecs_service.odl. Did you mean 'aws_ecs_service.old'"),
        ({"service": "module.app.aws_ecs_service.old"}, KEPT, "has no module.app"),
        ({"service": 'aws_ecs_service.old["a"]'}, KEPT, "has no for_each"),
        ({"service": 'aws_ecs_service.svc["apj"]'}, project("type = number"), "Did you mean 'api'"),
        ({"service": NEW}, service("new", 'name = "api"'), "the state has aws_ecs_service.old .* moved block"),
        ({"service": NEW}, service("new") + block("import", to=NEW, id="var.id") + "variable id {}", "which service"),
        ({"service": NEW}, service("new") + block("import", to=NEW, id='"counts/apj"'), "main.tf.* imports it"),
        ({"service": "apj"}, KEPT, "the state has aws_ecs_service.old"),
        ({"service": "old"}, KEPT, "the state has aws_ecs_service.old"),
        ({"service": "data.aws_ecs_service.old"}, KEPT, "not in the state. Correct the address"),
        ({"service": "api", "cluster": "conuts"}, KEPT, "api in the cluster counts"),
        ({"service": "api", "region": "eu-west-1"}, KEPT, f"in {REGION}"),
    ],
)
def test_a_slip_is_not_a_first_deployment(count, entry, configuration, message):
    with pytest.raises(HandoffError, match=message):
        count(BY_NAME | entry, configuration, OLD)


@pytest.mark.parametrize(
    ("entry", "configuration"),
    [
        ({"service": "api2"}, KEPT + service("new", 'name = "api2"')),
        ({"service": "api", "cluster": "second"}, KEPT + service("new", 'name = "api"')),
        ({"service": NEW}, KEPT + service("new", 'name = "api"')),
        ({"service": NEW}, service("new", 'name = "mail"')),
        ({"service": f"{NEW}[0]"}, KEPT + service("new", "count = 0")),
        ({"service": "module.far.aws_ecs_service.this"}, KEPT + block('module "far"', source='"a/b/aws"')),
        ({"service": "apj", "must_exist": False}, KEPT),
    ],
)
def test_a_new_service_beside_a_similar_one_gets_its_first_count(count, entry, configuration):
    assert count(BY_NAME | entry, configuration, OLD) == 2
    assert list(count.origins.absent) == ["var.n"]


@pytest.mark.parametrize(
    ("entry", "resources", "message"),
    [
        ({"minimum": 2}, BOTH, "handoff_ecs_services.n lacks `service`"),
        ({"service": "aws_ecs_service.svc", "minumum": 2}, BOTH, "handoff_ecs_services.n: .*Did you mean 'minimum'"),
        ({"service": "aws_ecs_service.scv", "minimum": 2}, BOTH, "has no aws_ecs_service.scv"),
        ({"service": "aws_ecs_service.svc", "must_exist": True}, None, r'svc\["api"\] is not in the state'),
        ({"service": "aws_ecs_service.svc", "endpoint_url": "http://127.0.0.1:9"}, BOTH, "Could not connect"),
        ("aws_ecs_service.svc", [recorded("svc", {0: "api", 1: "jobs"})], "one for_each key"),
    ],
)
def test_a_failure_is_never_a_count(count, monkeypatch, entry, resources, message):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(HandoffError, match=message):
        count(entry, project(), resources, given={"api": 1})
