"""Servers that misbehave, and credentials that must go nowhere else."""

import base64
import gzip
import re
import threading
import tracemalloc

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends import deadline
from ansible_collections.handoff.terraform.plugins.plugin_utils._state import formats
from support.hcp import TOKEN, Hcp
from support.sources import labels, refusal, state, write
from support.web import Reply, serve_web

pytestmark = pytest.mark.usefixtures("no_pauses")


def options(kind, url):
    arguments = {
        "consul": {"address": url, "path": "app", "access_token": "canary"},
        "gcs": {"storage_custom_endpoint": f"{url}/storage/v1/", "bucket": "b", "access_token": "canary"},
        "http": {"address": url, "username": "me", "password": "canary"},
        "s3": {"endpoint": url, "force_path_style": "true", "bucket": "b", "key": "k", "region": "us-east-1"},
    }[kind]
    return {"backend_type": kind, "backend_config": arguments, "request_timeout": "200ms", "missing_state": "empty"}


@pytest.mark.parametrize("kind", ["consul", "gcs", "http", "s3"])
@pytest.mark.parametrize("status", [403, 429, 503, None])
def test_a_failing_or_silent_server_is_one_error_after_few_requests(tmp_path, kind, status):
    requests, over = [], threading.Event()

    def answer(request):
        requests.append(request)
        return Reply(status) if status else over.wait()

    with serve_web(answer) as url:
        message = refusal(tmp_path, **options(kind, url))
        over.set()
    # Google's client also asks about the bucket, in the background.
    assert sum(request.path != "/storage/v1/b/b" for request in requests) == (1 if status == 403 else 3)
    assert message.startswith("Cannot read the state")
    assert "canary" not in message


def test_a_passing_failure_is_retried(tmp_path):
    replies = iter([Reply(429), Reply(502), Reply(body=state("third"))])
    with serve_web(lambda request: next(replies)) as url:
        assert labels(tmp_path, **options("http", url)) == ["third"]


@pytest.mark.parametrize("kind", ["http", "s3"])
def test_a_body_that_stalls_gets_three_tries_and_the_message_names_the_server(tmp_path, kind):
    requests, over = [], threading.Event()

    def stall():
        yield b"{"
        over.wait()

    def answer(request):
        requests.append(request)
        return Reply(body=stall(), headers=(("Content-Length", 1000),))

    with serve_web(answer) as url:
        message = refusal(tmp_path, **options(kind, url))
        over.set()
    assert len(requests) == 3
    assert re.search(r"127\.0\.0\.1 (was|fell) silent .* raise request_timeout", message)


@pytest.mark.parametrize("kind", ["consul", "gcs", "http", "s3"])
def test_a_server_that_sends_a_byte_now_and_then_is_given_up(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(deadline, "patience_for", lambda timeout: 1)
    over = threading.Event()

    def trickle():
        while not over.wait(0.05):
            yield b" "

    with serve_web(lambda request: Reply(body=trickle())) as url:
        message = refusal(tmp_path, **options(kind, url) | {"request_timeout": "10s"})
        over.set()
    assert "The server is too slow" in message


def test_an_answer_without_a_length_takes_only_the_memory_that_it_needs(tmp_path):
    with serve_web(lambda request: Reply(body=iter([state("small")]))) as url:
        tracemalloc.start()
        try:
            assert labels(tmp_path, **options("http", url)) == ["small"]
            assert tracemalloc.get_traced_memory()[1] < 20 << 20
        finally:
            tracemalloc.stop()


def test_http_in_consuls_address_does_not_turn_tls_off(tmp_path, monkeypatch):
    in_clear = []
    with serve_web(lambda request: in_clear.append(request) or Reply(body=state("consul"))) as url:
        monkeypatch.setenv("CONSUL_HTTP_ADDR", url)
        config = {"scheme": "https", "path": "app", "access_token": "canary"}
        assert "127.0.0.1" in refusal(tmp_path, backend_type="consul", backend_config=config, request_timeout="200ms")
    assert in_clear == []


def test_the_api_of_hcp_may_be_on_another_origin(tmp_path, monkeypatch, certificate):
    (server := Hcp()).add("app", state=state("app"))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.file))
    with (
        serve_web(server, certificate) as api,
        serve_web(lambda request: Reply(body={"tfe.v2": f"{api}/api/v2/"}), certificate) as url,
    ):
        place = {"hostname": url.removeprefix("https://"), "organization": "acme", "workspaces": {"name": "app"}}
        assert labels(tmp_path, backend_type="cloud", backend_config=place | {"token": TOKEN}) == ["app"]


def test_a_gzip_that_inflates_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 100_000)
    bomb = gzip.compress(b" " * 10_000_000)

    def answer(request):
        return Reply(body=bomb if "raw" in request.query else [{"Value": base64.b64encode(bomb).decode()}])

    with serve_web(answer) as url:
        assert "the limit for a state" in refusal(tmp_path, **options("consul", url))


@pytest.mark.parametrize("place", ["variable", "file"])
def test_the_hcp_token_is_found_and_goes_to_no_other_host(tmp_path, monkeypatch, certificate, place):
    server, seen = Hcp(), []
    server.add("app", state=state("app"))
    with (
        serve_web(server, certificate) as url,
        serve_web(lambda request: seen.append(request) or Reply(body=state("app")), certificate) as server.download_url,
    ):
        host = url.removeprefix("https://")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.file))
        monkeypatch.setenv("HOME", str(tmp_path))
        config = {"hostname": host, "organization": "acme", "workspaces": {"name": "app"}}
        assert "There is no token" in refusal(tmp_path, backend_type="cloud", backend_config=config)
        if place == "file":
            write(tmp_path, {".terraform.d/credentials.tfrc.json": {"credentials": {host: {"token": TOKEN}}}})
        else:
            monkeypatch.setenv(f"TF_TOKEN_{host.replace('.', '_')}", TOKEN)
        assert labels(tmp_path, backend_type="cloud", backend_config=config) == ["app"]
    assert [request.headers["Authorization"] for request in seen] == [None]
