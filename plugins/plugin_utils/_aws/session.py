# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one way to make an AWS client, and to word its failures."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from .._common.errors import HandoffError, require_library
from .._common.options import as_list

_ATTEMPTS = 3
_RENEW = "The credentials have expired: renew them."
_WRONG = "AWS does not accept the credentials: check the keys or the profile."
_DENIED = "Access is denied: check which credentials are in use, and their permissions."
# AWS's own text for the codes in this table can quote the key or the token, so it is left out.
_CREDENTIAL_FAULTS = {
    "AuthFailure": _WRONG,
    "AuthorizationHeaderMalformed": "Check the region and the keys.",
    "ExpiredToken": _RENEW,
    "ExpiredTokenException": _RENEW,
    "IncompleteSignature": _WRONG,
    "IncompleteSignatureException": _WRONG,
    "InvalidAccessKeyId": _WRONG,
    "InvalidClientTokenId": _WRONG,
    "InvalidSignatureException": _WRONG,
    "InvalidToken": _WRONG,
    "RequestExpired": _RENEW,
    "SignatureDoesNotMatch": _WRONG,
    "UnrecognizedClientException": _WRONG,
}
_CLIENT_FAULTS = {
    "CredentialRetrievalError": "The profile's credential process or source failed. Try the profile with the AWS CLI.",
    "HTTPClientError": "The request could not be sent. Check the credentials for stray characters, such as a newline.",
    "NoCredentialsError": "No AWS credentials were found. Set AWS_PROFILE, or the access key variables.",
    "NoRegionError": "No AWS region is set. Give region, or set AWS_REGION.",
    "ProxyConnectionError": "The proxy cannot be reached. Check the proxy settings.",
}


class Login(NamedTuple):
    """Who calls AWS, and how. What is left out comes from the SDK's usual variables and files."""

    region: str | None = None
    profile: str | None = None
    access_key: str | None = None
    secret_key: str | None = None
    session_token: str | None = None
    config_file: str | None = None
    credentials_file: str | None = None
    instance_role: bool = True
    """Whether the EC2 metadata service may be asked for credentials."""
    web_identity: Mapping[str, Any] | None = None
    """Parameters of STS AssumeRoleWithWebIdentity."""
    roles: tuple[Mapping[str, Any], ...] = ()
    """Parameters of STS AssumeRole, for each role to assume in turn. `RoleSessionName` may be left out."""
    sts_endpoint: str | None = None
    sts_region: str | None = None
    verify: bool | str | None = None
    """False, or the path of a CA bundle."""
    proxies: Mapping[str, str] | None = None
    timeout: float = 10


class Session:
    """Clients that share one login. Make and use them inside `aws_errors`."""

    def __init__(self, login: Login) -> None:
        boto3 = require_library("boto3", "boto3", "Calling AWS")
        core = _core_session(login)
        self._session = boto3.Session(
            login.access_key, login.secret_key, login.session_token, botocore_session=core, profile_name=login.profile
        )
        if not login.instance_role:
            core.get_component("credential_provider").remove("iam-role")
        self.region = login.region or os.environ.get("AWS_REGION") or self._session.region_name
        self.assumed_keys: dict[str, str] = {}
        """The keys of the last role that was assumed, under the names that boto3 takes."""
        if login.web_identity:
            self._assume("assume_role_with_web_identity", login.web_identity)
        for role in login.roles:
            self._assume("assume_role", role)

    def client(self, service: str, *, endpoint: str | None = None, region: str | None = None, **config: Any) -> Any:
        """Return a boto3 client with time-outs and bounded retries. `config` goes to botocore's `Config`."""
        from botocore.config import Config

        return self._session.client(
            service,
            region_name=region or self.region,
            endpoint_url=endpoint,
            config=Config(**config),
            **self.assumed_keys,
        )

    def sts(self) -> Any:
        return self.client("sts")

    def _assume(self, operation: str, parameters: Mapping[str, Any]) -> None:
        keys = getattr(self.sts(), operation)(**{"RoleSessionName": "handoff-terraform", **parameters})["Credentials"]
        self.assumed_keys = {
            "aws_access_key_id": keys["AccessKeyId"],
            "aws_secret_access_key": keys["SecretAccessKey"],
            "aws_session_token": keys["SessionToken"],
        }


def _core_session(login: Login) -> Any:
    """Return a botocore session in which the login's settings hold for every client.

    That includes the clients that botocore makes by itself, to assume the role of a profile.
    """
    from botocore.config import Config
    from botocore.session import Session as CoreSession

    core = CoreSession(dict(_as_terraform_reads(CoreSession.SESSION_VARIABLES)))
    core.register_component("data_loader", _loader())
    for name in ("config_file", "credentials_file"):
        if path := getattr(login, name):
            core.set_config_variable(name, path)
    retries = {"mode": "standard", "total_max_attempts": _ATTEMPTS}
    core.set_default_client_config(
        Config(connect_timeout=login.timeout, read_timeout=login.timeout, retries=retries, proxies=login.proxies)
    )
    create = core.create_client

    def create_client(service_name: str, **options: Any) -> Any:
        options["verify"] = login.verify
        if service_name == "sts":
            options["endpoint_url"] = login.sts_endpoint
            options["region_name"] = login.sts_region or options.get("region_name")
        return create(service_name, **options)

    core.create_client = create_client
    return core


def _as_terraform_reads(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield botocore's settings whose environment variables Terraform reads differently, mended.

    For Terraform an empty variable is not set, and AWS_PROFILE wins over AWS_DEFAULT_PROFILE.
    """
    for name, (key, variables, default, convert) in settings.items():
        ordered = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"] if name == "profile" else as_list(variables)
        if name == "profile" or "" in map(os.environ.get, ordered):
            yield name, (key, list(filter(os.environ.get, ordered)), default, convert)


@functools.cache
def _loader() -> Any:
    """Return one loader for all sessions, each of which would otherwise parse the service descriptions again."""
    from botocore.loaders import create_loader

    return create_loader()


def error_code(error: BaseException) -> str:
    """Return a code such as `NoSuchKey`, or empty text if AWS did not answer."""
    response = getattr(error, "response", None)
    return str(response.get("Error", {}).get("Code", "")) if isinstance(response, dict) else ""


def explain(error: Exception) -> str:
    """Say what went wrong in a call to AWS, with no credential in it."""
    code = error_code(error)
    if code in _CREDENTIAL_FAULTS:
        return f"{_CREDENTIAL_FAULTS[code]} ({code})"
    text = _CLIENT_FAULTS.get(type(error).__name__) or str(error).rstrip(".") + "."
    return f"{text} {_DENIED}" if code.startswith(("AccessDenied", "Unauthorized", "403")) else text


@contextmanager
def aws_errors(attempt: str) -> Iterator[None]:
    """Turn the SDK's errors into ours. `attempt` completes "Cannot ...", as in "describe the service api"."""
    faults = require_library("botocore.exceptions", "boto3", "Calling AWS")
    try:
        yield
    except (faults.BotoCoreError, faults.ClientError, ValueError) as error:
        raise HandoffError(f"Cannot {attempt}: {explain(error)}") from None


@contextmanager
def settings_from(environment: Mapping[str, str]) -> Iterator[None]:
    """Add a task's variables to the environment of this process for a while, since the SDK reads its settings there."""
    before = {name: os.environ[name] for name in environment if name in os.environ}
    os.environ.update(environment)
    try:
        yield
    finally:
        for name in environment:
            del os.environ[name]
        os.environ.update(before)
