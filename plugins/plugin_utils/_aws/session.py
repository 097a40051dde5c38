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
        self._login = login
        boto3 = require_library("boto3", "boto3", "Calling AWS")
        core = require_library("botocore.session", "boto3", "Calling AWS").Session()
        core.register_component("data_loader", _loader())
        for name in ("config_file", "credentials_file"):
            if path := getattr(login, name):
                core.set_config_variable(name, path)
        self._session = boto3.Session(
            login.access_key, login.secret_key, login.session_token, botocore_session=core, profile_name=login.profile
        )
        if not login.instance_role:
            core.get_component("credential_provider").remove("iam-role")
        self.region = login.region or os.environ.get("AWS_REGION") or self._session.region_name
        self._assumed: dict[str, str] = {}
        if login.web_identity:
            self._assume("assume_role_with_web_identity", login.web_identity)
        for role in login.roles:
            self._assume("assume_role", role)

    def client(self, service: str, *, endpoint: str | None = None, region: str | None = None, **config: Any) -> Any:
        """A boto3 client with time-outs and bounded retries. `config` goes to botocore's `Config`."""
        from botocore.config import Config

        login = self._login
        return self._session.client(
            service,
            region_name=region or self.region,
            endpoint_url=endpoint,
            verify=login.verify,
            config=Config(
                connect_timeout=login.timeout,
                read_timeout=login.timeout,
                retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
                proxies=login.proxies,
                **config,
            ),
            **self._assumed,
        )

    def sts(self) -> Any:
        return self.client("sts", endpoint=self._login.sts_endpoint, region=self._login.sts_region)

    def _assume(self, operation: str, parameters: Mapping[str, Any]) -> None:
        keys = getattr(self.sts(), operation)(**{"RoleSessionName": "handoff-terraform", **parameters})["Credentials"]
        self._assumed = {
            "aws_access_key_id": keys["AccessKeyId"],
            "aws_secret_access_key": keys["SecretAccessKey"],
            "aws_session_token": keys["SessionToken"],
        }


@functools.cache
def _loader() -> Any:
    """Each session would otherwise parse the service descriptions again."""
    from botocore.loaders import create_loader

    return create_loader()


def error_code(error: BaseException) -> str:
    """Such as `NoSuchKey`; empty unless AWS answered."""
    response = getattr(error, "response", None)
    return str(response.get("Error", {}).get("Code", "")) if isinstance(response, dict) else ""


def explain(error: Exception) -> str:
    """What went wrong in a call to AWS, with no credential in it."""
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
