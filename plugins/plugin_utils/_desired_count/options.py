# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the `ecs_desired_count` lookup and command, checked."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._aws.session import Login
from .._common.errors import HandoffError
from .._common.options import Spec, check_options
from .._sources.options import SOURCE_OPTIONS

_COUNT = {"type": "count", "empty": "unset"}
_SWITCH = {"type": "bool", "default": False, "empty": "unset"}
_TEXT = {"type": "str", "empty": "unset"}
SPEC: Spec = {
    "cluster": _TEXT,
    "minimum": _COUNT,
    "maximum": _COUNT,
    "default": _COUNT,
    "must_exist": {"type": "bool", "empty": "unset"},
    "autoscaling_bounds": _SWITCH,
    "details": _SWITCH,
    "region": {**_TEXT, "aliases": ["aws_region"]},
    "profile": {**_TEXT, "aliases": ["aws_profile"]},
    "endpoint_url": {**_TEXT, "aliases": ["aws_endpoint_url"]},
    "access_key": {**_TEXT, "aliases": ["aws_access_key", "aws_access_key_id"]},
    "secret_key": {**_TEXT, "aliases": ["aws_secret_access_key", "aws_secret_key"]},
    "session_token": {**_TEXT, "aliases": ["aws_session_token"]},
    "assume_role_arn": {**_TEXT, "aliases": ["iam_role_arn"]},
    "assume_role_external_id": _TEXT,
    # These are checked when a state is read, which only an address or a missing service calls for.
    **{name: {"type": "raw"} for name in SOURCE_OPTIONS},
}
"""Empty text counts as not given, since the query of Terraform's `external` data source cannot hold null."""


class Options(NamedTuple):
    minimum: int | None
    maximum: int | None
    default: int | None
    must_exist: bool | None
    """None leaves it to the state: a service must exist if one like it is recorded."""
    autoscaling_bounds: bool
    details: bool
    cluster: str | None
    login: Login
    endpoint: str | None
    source: dict[str, Any]


def read_options(given: Mapping[str, Any]) -> Options:
    checked = check_options(given, SPEC)
    minimum, maximum = checked["minimum"], checked["maximum"]
    if minimum is not None and maximum is not None and minimum > maximum:
        raise HandoffError(f"minimum ({minimum}) is above maximum ({maximum}). Change one of them.")
    endpoint = checked["endpoint_url"] or os.environ.get("AWS_URL") or None
    return Options(
        minimum=minimum,
        maximum=maximum,
        default=checked["default"],
        must_exist=checked["must_exist"],
        autoscaling_bounds=checked["autoscaling_bounds"],
        details=checked["details"],
        cluster=checked["cluster"],
        login=_login({name: value for name, value in checked.items() if value is not None}, endpoint),
        endpoint=endpoint,
        source={name: checked[name] for name in SOURCE_OPTIONS},
    )


def _login(texts: Mapping[str, str], endpoint: str | None) -> Login:
    access_key, secret_key, token = map(texts.get, ("access_key", "secret_key", "session_token"))
    if access_key or secret_key or token:
        if "profile" in texts or not (access_key and secret_key):
            raise HandoffError("Give either profile, or both access_key and secret_key.")
    elif "profile" not in texts and not os.environ.keys() & {"AWS_ACCESS_KEY_ID", "AWS_PROFILE"}:
        # Spellings that amazon.aws reads and the SDK does not.
        access_key, secret_key = map(os.environ.get, ("AWS_ACCESS_KEY", "AWS_SECRET_KEY"))
        token = os.environ.get("AWS_SESSION_TOKEN") if access_key else None
    role = {
        parameter: texts[name]
        for parameter, name in (("RoleArn", "assume_role_arn"), ("ExternalId", "assume_role_external_id"))
        if name in texts
    }
    if role and "RoleArn" not in role:
        raise HandoffError("assume_role_external_id needs assume_role_arn.")
    return Login(
        region=texts.get("region"),
        profile=texts.get("profile"),
        access_key=access_key,
        secret_key=secret_key,
        session_token=token,
        roles=(role,) if role else (),
        sts_endpoint=endpoint,
    )
