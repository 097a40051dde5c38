"""A server for each backend. Each function starts one and yields a `Served`."""

import base64
import copy
import json
import os
import pwd
import shutil
import ssl
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import Request, urlopen

from support.certificates import AZURITE_HOST
from support.hcp import TOKEN, Hcp
from support.programs import free_port, listening, require, serve
from support.web import Reply, serve_tunnel, serve_web

AZURE_KEY = base64.b64encode(b"azure-key-dummy").decode()


class Served(NamedTuple):
    type: str
    arguments: dict
    contents: Callable
    """Everything that the server holds, to compare before and after."""
    env: dict = {}  # noqa: RUF012
    workspaces: tuple = ("default", "blue")
    server: object = None


def _get(url, certificate=None, **headers):
    tls = ssl.create_default_context(cafile=certificate and certificate.file)
    with urlopen(Request(url, headers=headers), context=tls, timeout=30) as response:
        return json.load(response)


def _answers(*request, **headers):
    with suppress(OSError):
        return _get(*request, **headers)
    return False


def s3_client(url, service="s3"):
    import boto3

    return boto3.client(service, endpoint_url=url, region_name="us-east-1")


def s3_arguments(url, bucket, **more):
    """Of a new bucket."""
    s3_client(url).create_bucket(Bucket=bucket)
    return {
        "bucket": bucket,
        "key": "shop/app.tfstate",
        "region": "us-east-1",
        "endpoints": dict.fromkeys(("s3", "sts", "iam", "dynamodb"), url),
        "use_path_style": True,
        "skip_credentials_validation": True,
        "skip_requesting_account_id": True,
        "skip_metadata_api_check": True,
        **more,
    }


@contextmanager
def s3(url):
    arguments = s3_arguments(url, "every-backend", use_lockfile=True)
    client = s3_client(url)
    yield Served("s3", arguments, lambda: client.list_objects_v2(Bucket="every-backend")["Contents"])


@contextmanager
def gcs(folder, certificate):
    port = free_port()
    url = f"http://127.0.0.1:{port}/storage/v1/"
    command = [require("gcp-storage-emulator"), "start", "--host", "127.0.0.1", "--port", str(port), "--in-memory"]
    with serve([*command, "--default-bucket", "states"], ready=lambda: listening(port), log=folder / "log", cwd=folder):
        arguments = {"bucket": "states", "prefix": "shop", "access_token": "gcs-dummy", "storage_custom_endpoint": url}
        yield Served("gcs", arguments, lambda: _get(f"{url}b/states/o"))


def _azure_cloud(request):
    """The metadata service, the sign-in service and Resource Manager, which Azurite lacks."""
    url = f"https://{request.headers['Host']}"
    if request.path == "/metadata/endpoints":
        login = {"loginEndpoint": url, "audiences": [url], "tenant": "common", "identityProvider": "AAD"}
        suffixes = {"storage": AZURITE_HOST.split(".blob.")[1], "keyVaultDns": "vault.test"}
        names = {"name": "test", "resourceManager": url, "microsoftGraphResourceId": url}
        return Reply(body={**names, "authentication": login, "suffixes": suffixes})
    if request.path == "/tenant/v2.0/.well-known/openid-configuration":
        endpoints = {f"{name}_endpoint": f"{url}/tenant/{name}" for name in ("authorization", "token")}
        return Reply(body={"issuer": f"{url}/tenant/v2.0", **endpoints})
    if request.path == "/github" and request.headers["Authorization"] == "Bearer job-token":
        return Reply(body={"value": "right-proof"})
    if request.path.endswith("/token") and b"=right-proof" in request.body:
        now = int(time.time())
        claims = {"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/x/", "iat": now, "nbf": now - 60}
        parts = [base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({}, {**claims, "exp": now + 3600})]
        token = ".".join(part.decode().rstrip("=") for part in parts) + ".x"
        return Reply(body={"access_token": token, "token_type": "Bearer", "expires_in": 3600})
    if request.path.startswith("/subscriptions/sub/resourceGroups/group/") and request.path.endswith("/acct/listKeys"):
        return Reply(body={"keys": [{"keyName": "key1", "value": AZURE_KEY, "permissions": "Full"}]})
    return Reply(401, {"error": "invalid_client", "error_description": "The client is not known."})


@contextmanager
def azurerm(folder, certificate):
    from azure.storage.blob import ContainerClient

    port = free_port()
    command = [require("azurite-blob", "install npm and run `make test` again"), "--blobHost", "127.0.0.1"]
    command += ["--blobPort", str(port), "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
    command += ["--oauth", "basic", "--cert", certificate.file, "--key", certificate.key]
    env = {**os.environ, "AZURITE_ACCOUNTS": f"acct:{AZURE_KEY}"}
    with (
        serve(command, ready=lambda: listening(port), log=folder / "log", env=env, cwd=folder),
        serve_web(_azure_cloud, certificate) as cloud,
        serve_tunnel({AZURITE_HOST: port}) as proxy,
    ):
        key = {"account_name": "acct", "account_key": AZURE_KEY}
        client = ContainerClient(
            f"https://127.0.0.1:{port}/acct", "states", key, connection_verify=str(certificate.file)
        )
        client.create_container()
        arguments = {"storage_account_name": "acct", "container_name": "states", "key": "shop.tfstate"}
        arguments |= {"access_key": AZURE_KEY, "metadata_host": cloud.removeprefix("https://"), "use_cli": False}
        trust = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(certificate.file))
        env = {"HTTPS_PROXY": proxy, "NO_PROXY": "127.0.0.1", **trust}
        yield Served("azurerm", arguments, lambda: [(blob.name, blob.etag) for blob in client.list_blobs()], env)


@contextmanager
def consul(folder, certificate):
    port = free_port()
    ports = {"http": port, "server": free_port(), "serf_lan": free_port(), "dns": -1, "grpc": -1, "serf_wan": -1}
    acl = {"enabled": True, "default_policy": "deny", "tokens": {"master": "consul-dummy", "agent": "consul-dummy"}}
    (folder / "agent.json").write_text(json.dumps({"disable_update_check": True, "ports": ports, "acl": acl}))
    command = [require("consul"), "agent", "-dev", "-bind", "127.0.0.1", "-client", "127.0.0.1"]
    url, token = f"http://127.0.0.1:{port}/v1", {"X-Consul-Token": "consul-dummy"}
    with serve(
        [*command, "-config-file", folder / "agent.json"],
        ready=lambda: _answers(f"{url}/health/state/passing", **token),
        log=folder / "log",
    ):
        arguments = {"address": f"127.0.0.1:{port}", "path": "shop/app", "gzip": True, "access_token": "consul-dummy"}
        yield Served("consul", arguments, lambda: _get(f"{url}/kv/?recurse", **token))


def _without_root(program):
    """The command that starts one of PostgreSQL's programs, which refuse to run as root."""
    path = require(program)
    if os.getuid() != 0:
        return [path]
    command = ["setpriv", "--reuid=nobody", f"--regid={pwd.getpwnam('nobody').pw_gid}", "--clear-groups"]
    if not all(folder.stat().st_mode & stat.S_IXOTH for folder in Path(path).parents):
        # The checkout is in a private folder such as /root, so the program needs the right to read its own files.
        command += ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return [*command, path]


@contextmanager
def pg(folder, certificate):
    import psycopg

    port = free_port()
    url = f"postgres://tf:pg-dummy@127.0.0.1:{port}/postgres?sslmode=disable"

    def rows():
        with psycopg.connect(url) as connection:
            return connection.execute("SELECT xmin::text, * FROM shop.states ORDER BY id").fetchall()

    def ready():
        return subprocess.run([require("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 0

    # Another user cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as home:
        if os.getuid() == 0:
            shutil.chown(home, "nobody")
        Path(home, "password").write_text("pg-dummy")
        create = [*_without_root("initdb"), "-D", "data", "-U", "tf", "-A", "scram-sha-256", "--pwfile=password", "-N"]
        subprocess.run(create, cwd=home, check=True, capture_output=True)
        command = [*_without_root("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with serve(command, ready=ready, log=folder / "log", cwd=home):
            yield Served("pg", {"conn_str": url, "schema_name": "shop"}, rows)


@contextmanager
def kubernetes(folder, certificate):
    store, peer, port = (free_port() for _ in range(3))
    url, login = f"https://127.0.0.1:{port}", {"Authorization": "Bearer kube-dummy"}
    (folder / "tokens.csv").write_text("kube-dummy,tester,1,system:masters\nkube-weak,visitor,2\n")
    kubeconfig = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(certificate.file)}}],
        "users": [{"name": "test", "user": {"token": "kube-dummy"}}],
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    etcd = [require("etcd"), f"--listen-peer-urls=http://127.0.0.1:{peer}"]
    etcd += [f"--{role}-client-urls=http://127.0.0.1:{store}" for role in ("listen", "advertise")]
    flags = {
        "etcd-servers": f"http://127.0.0.1:{store}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": certificate.file,
        "tls-private-key-file": certificate.key,
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "192.0.2.0/24",
        "service-account-key-file": certificate.key,
        "service-account-signing-key-file": certificate.key,
        "service-account-issuer": url,
    }
    namespace = f"{url}/api/v1/namespaces/default"
    with (
        serve(etcd, ready=lambda: listening(store), log=folder / "etcd.log", cwd=folder),
        serve(
            [require("kube-apiserver"), *(f"--{name}={value}" for name, value in flags.items())],
            ready=lambda: listening(port) and _answers(namespace, certificate, **login),
            log=folder / "log",
            cwd=folder,
        ) as process,
    ):
        arguments = {"secret_suffix": "shop", "config_path": str(folder / "kubeconfig")}
        yield Served("kubernetes", arguments, lambda: _get(f"{namespace}/secrets", certificate, **login)["items"])
        process.kill()  # It takes seconds to stop gracefully.


@contextmanager
def http(folder, certificate):
    held = {}

    def answer(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"me:http-dummy").decode():
            return Reply(401)
        if request.method == "POST":
            held[request.path] = request.body
        return Reply(body=held[request.path]) if request.path in held else Reply(404)

    with serve_web(answer, certificate, mutual=True) as url:
        arguments = {"address": f"{url}/state/shop", "username": "me", "password": "http-dummy"}
        arguments |= dict.fromkeys(
            ("client_ca_certificate_pem", "client_certificate_pem"), certificate.file.read_text()
        )
        arguments["client_private_key_pem"] = certificate.key.read_text()
        yield Served("http", arguments, held.copy, workspaces=("default",))


@contextmanager
def _hcp(kind, certificate, selector, prefix):
    server = Hcp()
    server.add("unrelated-shop-")
    for name in ("green", "blue", "red"):
        server.add(prefix + name, ["shop"])
    with serve_web(server, certificate) as url:
        arguments = {"hostname": url.removeprefix("https://"), "organization": "acme", "token": TOKEN}
        yield Served(
            kind,
            {**arguments, "workspaces": selector},
            lambda: copy.deepcopy(vars(server)),
            {"SSL_CERT_FILE": str(certificate.file)},
            ("red", "blue"),
            server,
        )


def remote(folder, certificate):
    return _hcp("remote", certificate, {"prefix": "shop-"}, "shop-")


def cloud(folder, certificate):
    return _hcp("cloud", certificate, {"tags": ["shop"]}, "")
