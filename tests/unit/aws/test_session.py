"""A task's `environment`, as the SDK gets it."""

import os

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._aws.session import settings_from


def test_a_tasks_settings_are_gone_after_a_failure_too(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    before, seen = dict(os.environ), {}

    @settings_from({"AWS_REGION": "us-east-2", "AWS_PROFILE": "other"})
    def fail():
        seen.update(os.environ)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        fail()
    assert seen == before | {"AWS_REGION": "us-east-2", "AWS_PROFILE": "other"}
    assert dict(os.environ) == before
