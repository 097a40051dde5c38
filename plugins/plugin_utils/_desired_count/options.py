# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options, checked. Terraform sends every value as a string, so Ansible's own conversion cannot be used."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._aws.session import Login
from .._common.errors import HandoffError, suggest
from .._sources.options import SOURCE_OPTIONS

COUNTS = ("minimum", "maximum", "default")
SWITCHES = ("must_exist", "autoscaling_bounds")
TEXTS = ("cluster", "region", "profile", "endpoint_url", "assume_role_arn", "assume_role_external_id")
KEYS = ("access_key", "secret_key", "session_token")
ALIASES = {
    "aws_access_key": "access_key",
    "aws_access_key_id": "access_key",
    "aws_endpoint_url": "endpoint_url",
    "aws_profile": "profile",
    "aws_region": "region",
    "aws_secret_access_key": "secret_key",
    "aws_secret_key": "secret_key",
    "aws_session_token": "session_token",
    "iam_role_arn": "assume_role_arn",
}
NAMES = (*COUNTS, *SWITCHES, *TEXTS, *KEYS, *SOURCE_OPTIONS, "details")

_SWITCH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Options(NamedTuple):
    minimum: int | None
    maximum: int | None
    default: int | None
    must_exist: bool
    autoscaling_bounds: bool
    details: bool
    cluster: str | None
    login: Login
    endpoint: str | None
    source: dict[str, Any]


def read_options(given: Mapping[str, Any]) -> Options:
    texts: dict[str, str] = {}
    for spelling, value in given.items():
        if (name := ALIASES.get(spelling, spelling)) not in NAMES:
            raise HandoffError(f"{spelling!r} is not an option. {suggest(spelling, NAMES)}")
        if value is not None and (text := str(value)) and texts.setdefault(name, text) != text:
            raise HandoffError(f"{name} is given twice, under two of its names. Remove one.")
    minimum, maximum, default = (_count(name, texts.get(name)) for name in COUNTS)
    if minimum is not None and maximum is not None and minimum > maximum:
        raise HandoffError(f"minimum ({minimum}) is above maximum ({maximum}). Change one of them.")
    must_exist, bounds, details = (_switch(name, texts.get(name, "false")) for name in (*SWITCHES, "details"))
    endpoint = texts.get("endpoint_url") or os.environ.get("AWS_URL") or None
    return Options(
        minimum=minimum,
        maximum=maximum,
        default=default,
        must_exist=must_exist,
        autoscaling_bounds=bounds,
        details=details,
        cluster=texts.get("cluster"),
        login=_login(texts, endpoint),
        endpoint=endpoint,
        source={name: given.get(name) for name in SOURCE_OPTIONS},
    )


def _count(name: str, text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"\s*[0-9]{1,9}(\.0*)?\s*", text):
        raise HandoffError(f"{name} is {text!r}, but must be a whole number, 0 or more.")
    return None if text is None else int(float(text))


def _switch(name: str, text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise HandoffError(f"{name} is {text!r}, but must be true or false.")
    return _SWITCH[text.lower()]


def _login(texts: Mapping[str, str], endpoint: str | None) -> Login:
    access_key, secret_key, token = map(texts.get, KEYS)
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
